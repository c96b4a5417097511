; Each host is its own quorum.
(define-fun assume.quorums-intersect ((i Host) (j Host)) Bool true)
(define-fun example.member ((i Host) (a Host)) Bool (= i a))
