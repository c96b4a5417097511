; A host still counts a vote that it has given back.
(define-fun give-back.votes ((a Host)) Bool (votes me a))
