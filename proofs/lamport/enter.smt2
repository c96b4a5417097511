; The wait loop at step grain.

;; enter: a waiting host that no other blocks begins to transmit.
(define-fun enter.guard () Bool
  (and (= (phase me) Waiting)
       (forall ((j Host)) (=> (and (host j) (distinct j me)) (not (blocks j))))))
(define-fun enter.phase () Phase Transmitting)

; Host i has found that j does not block its request.
(define-fun cleared ((i Host) (j Host)) Bool (= (phase i) Transmitting))
