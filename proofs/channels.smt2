; Each ordered pair of hosts has a channel of any length, which loses, duplicates
; and invents nothing. The one from i to j holds (slot i j 0), the oldest message,
; up to (slot i j (- (length i j) 1)).

(define-sort Position () Int)
(declare-fun length (Host Host) Int)
(declare-fun slot (Host Host Position) Msg)
(define-fun initial.length ((i Host) (j Host)) Int 0)

(define-fun in-flight ((i Host) (j Host) (k Position)) Bool
  (and (<= 0 k) (< k (length i j))))

; A step may take one message: the one at `position` in the channel from `from`.
; It says so by defining S.takes.
(declare-const from Host)
(declare-const position Position)
(define-fun takes () Bool false)
(define-fun incoming () Msg (slot from me position))

; A step may send one message to each host. It says so by defining S.outgoing.
(define-fun outgoing ((to Host)) Msg Nothing)

(define-fun taken ((i Host) (j Host)) Bool (and takes (= i from) (= j me)))
(define-fun sent ((i Host) (j Host)) Bool (and (= i me) (distinct (outgoing j) Nothing)))
(define-fun remaining ((i Host) (j Host)) Int (- (length i j) (ite (taken i j) 1 0)))

(define-fun next.length ((i Host) (j Host)) Int
  (+ (remaining i j) (ite (sent i j) 1 0)))

; What was sent joins the end, and the messages behind the one taken move up.
(define-fun next.slot ((i Host) (j Host) (k Position)) Msg
  (ite (and (sent i j) (= k (remaining i j)))
       (outgoing j)
       (ite (and (taken i j) (>= k position))
            (slot i j (+ k 1))
            (slot i j k))))

(define-fun lemma.lengths-are-not-negative ((i Host) (j Host)) Bool
  (>= (length i j) 0))
