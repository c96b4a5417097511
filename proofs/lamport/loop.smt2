; The wait loop at statement grain, as in internal/engine/loop.go. Any step of any host, a
; handler of this one included, may come between two statements.
;
;   do
;     waiting = false                          AtReset
;     for j = 0; j < N and not waiting; j++    AtFor
;       if j != id                             AtIf
;         waiting = msgq[j] < msgq[id]         AtCompare
;   while waiting                              AtWhile
;
; `index` is j. It and `waiting` are zero wherever the loop will not read them again.

(declare-datatype Statement ((Outside) (AtReset) (AtFor) (AtIf) (AtCompare) (AtWhile)))
(declare-fun at (Host) Statement)
(declare-fun index (Host) Int)
(declare-fun waiting (Host) Bool)
(define-fun initial.at ((i Host)) Statement Outside)
(define-fun initial.index ((i Host)) Int 0)
(define-fun initial.waiting ((i Host)) Bool false)

; A request begins the loop.
(define-fun request.at () Statement AtReset)
(define-fun request.index () Int 0)
(define-fun request.waiting () Bool false)

;; waiting = false
(define-fun loop-reset.guard () Bool (= (at me) AtReset))
(define-fun loop-reset.at () Statement AtFor)

;; the test of the for
(define-fun goes-on () Bool (and (< (index me) N) (not (waiting me))))
(define-fun loop-for.guard () Bool (= (at me) AtFor))
(define-fun loop-for.at () Statement (ite goes-on AtIf AtWhile))
(define-fun loop-for.index () Int (ite goes-on (index me) 0))

;; if j != id
(define-fun loop-if.guard () Bool (= (at me) AtIf))
(define-fun loop-if.at () Statement (ite (= (index me) me) AtFor AtCompare))
(define-fun loop-if.index () Int (ite (= (index me) me) (+ (index me) 1) (index me)))

;; waiting = msgq[j] < msgq[id]
(define-fun loop-compare.guard () Bool (= (at me) AtCompare))
(define-fun loop-compare.at () Statement AtFor)
(define-fun loop-compare.waiting () Bool (blocks (index me)))
(define-fun loop-compare.index () Int (ite (blocks (index me)) 0 (+ (index me) 1)))

;; while waiting, going round again
(define-fun loop-again.guard () Bool (and (= (at me) AtWhile) (waiting me)))
(define-fun loop-again.at () Statement AtReset)
(define-fun loop-again.waiting () Bool false)

;; while waiting, falling through
(define-fun enter.guard () Bool (and (= (at me) AtWhile) (not (waiting me))))
(define-fun enter.at () Statement Outside)
(define-fun enter.phase () Phase Transmitting)

; Host i has found that j does not block its request: it transmits, or its current
; pass has gone by j and met no blocker.
(define-fun cleared ((i Host) (j Host)) Bool
  (or (= (phase i) Transmitting)
      (and (= (phase i) Waiting)
           (not (waiting i))
           (or (= (at i) AtWhile) (< j (index i))))))

(define-fun lemma.waiting-hosts-poll ((i Host)) Bool
  (= (= (phase i) Waiting) (distinct (at i) Outside)))

(define-fun lemma.loop-variables ((i Host)) Bool
  (and (<= 0 (index i))
       (=> (= (at i) AtWhile) (= (index i) 0))
       (=> (or (= (at i) AtIf) (= (at i) AtCompare))
           (and (host (index i)) (not (waiting i))))))
