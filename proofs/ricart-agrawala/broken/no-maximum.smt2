; A host takes no note of the sequence numbers that it sees.
(define-fun receive-request.highest () Int (highest me))
