; Requests are compared by sequence number alone.
(define-fun mine-is-earlier () Bool (< (mine me) (number incoming)))
