; Any message in a channel may be received next.
(define-fun in-order () Bool true)
