; An ack replaces any entry, even a request.
(define-fun stored () Bool true)
