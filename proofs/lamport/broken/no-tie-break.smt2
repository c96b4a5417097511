; The wait loop compares stamps alone.
(define-fun blocks ((j Host)) Bool (< (stamp (msgq me j)) (stamp (msgq me me))))
