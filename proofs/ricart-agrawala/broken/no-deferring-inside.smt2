; A host replies while it transmits.
(define-fun defers () Bool (and (= (phase me) Waiting) mine-is-earlier))
