; The steps of protocols/ricart. Any message in a channel may be received next, so the
; proof covers an unordered network, and FIFO channels with it.

;; request: an idle host may ask at any time, and any number of times.
(define-fun request.guard () Bool (= (phase me) Idle))
(define-fun request.phase () Phase (ite (= N 1) Transmitting Waiting))
(define-fun request.highest () Int (+ (highest me) 1))
(define-fun request.mine () Int request.highest)
(define-fun request.asked () Int (+ (asked me) 1))
(define-fun request.outgoing ((to Host)) Msg (ite (= to me) Nothing (Request request.mine)))

;; release: send the deferred replies.
(define-fun release.guard () Bool (= (phase me) Transmitting))
(define-fun release.phase () Phase Idle)
(define-fun release.deferred ((j Host)) Bool false)
(define-fun release.outgoing ((to Host)) Msg (ite (deferred me to) Reply Nothing))

;; receive a request: reply at once, unless this host goes first.
(define-fun mine-is-earlier () Bool (before (mine me) me (number incoming) from))
(define-fun defers () Bool
  (or (= (phase me) Transmitting)
      (and (= (phase me) Waiting) mine-is-earlier)))

(define-fun receive-request.guard () Bool (and (in-flight from me position) (is-request incoming)))
(define-fun receive-request.takes () Bool true)
(define-fun receive-request.highest () Int (max (highest me) (number incoming)))
(define-fun receive-request.deferred ((j Host)) Bool (or (deferred me j) (and (= j from) defers)))
(define-fun receive-request.outgoing ((to Host)) Msg (ite (and (= to from) (not defers)) Reply Nothing))

;; receive a reply: enter if no host now owes one.
(define-fun receive-reply.guard () Bool (and (in-flight from me position) (= incoming Reply)))
(define-fun receive-reply.takes () Bool true)
(define-fun receive-reply.answered ((j Host)) Int (+ (answered me j) (ite (= j from) 1 0)))

(define-fun all-have-replied () Bool
  (forall ((j Host)) (=> (and (host j) (distinct j me)) (= (receive-reply.answered j) (asked me)))))
(define-fun receive-reply.phase () Phase
  (ite (and (= (phase me) Waiting) all-have-replied) Transmitting (phase me)))
