; The steps of protocols/lamport, all but the wait loop, which is enter.smt2 at step
; grain and loop.smt2 at statement grain.

; The wait loop's test.
(define-fun blocks ((j Host)) Bool (less (msgq me j) (msgq me me)))

; broadcast(mt) stamps a message, keeps it as the host's own entry, and sends it to the others.
(define-fun stamped ((mt Kind)) Msg (Message mt me (ticket me)))
(define-fun keep ((mt Kind) (j Host)) Msg (ite (= j me) (stamped mt) (msgq me j)))
(define-fun broadcast ((mt Kind) (to Host)) Msg (ite (= to me) Nothing (stamped mt)))

;; request: an idle host may ask at any time, and any number of times.
(define-fun request.guard () Bool (= (phase me) Idle))
(define-fun request.phase () Phase Waiting)
(define-fun request.msgq ((j Host)) Msg (keep Request j))
(define-fun request.ticket () Int (+ (ticket me) 1))
(define-fun request.outgoing ((to Host)) Msg (broadcast Request to))

;; release
(define-fun release.guard () Bool (= (phase me) Transmitting))
(define-fun release.phase () Phase Idle)
(define-fun release.msgq ((j Host)) Msg (keep Release j))
(define-fun release.ticket () Int (+ (ticket me) 1))
(define-fun release.outgoing ((to Host)) Msg (broadcast Release to))

;; receive: the whole handler, on the oldest message of a channel.
(define-fun in-order () Bool (= position 0))

; An ack does not replace a request.
(define-fun stored () Bool
  (or (distinct (kind incoming) Ack)
      (distinct (kind (msgq me (sender incoming))) Request)))

(define-fun receive.guard () Bool (and (in-flight from me position) in-order))
(define-fun receive.takes () Bool true)
(define-fun receive.ticket () Int (+ (max (ticket me) (stamp incoming)) 1))
(define-fun receive.msgq ((j Host)) Msg
  (ite (and (= j (sender incoming)) stored) incoming (msgq me j)))
(define-fun receive.outgoing ((to Host)) Msg
  (ite (and (= (kind incoming) Request) (= to (sender incoming)))
       (Message Ack me receive.ticket)
       Nothing))
