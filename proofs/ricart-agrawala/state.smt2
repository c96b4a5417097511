; The state of protocols/ricart, with k = 1. Sequence numbers have no bound.

(declare-datatype Msg ((Nothing) (Request (number Int)) (Reply)))
(define-fun is-request ((m Msg)) Bool ((_ is Request) m))

; The highest sequence number that a host has used or seen, and that of its latest request.
(declare-fun highest (Host) Int)
(declare-fun mine (Host) Int)
(define-fun initial.highest ((i Host)) Int 0)
(define-fun initial.mine ((i Host)) Int 0)

; How many requests i has made, and how many replies it has had from j.
(declare-fun asked (Host) Int)
(declare-fun answered (Host Host) Int)
(define-fun initial.asked ((i Host)) Int 0)
(define-fun initial.answered ((i Host) (j Host)) Int 0)

; (deferred i j): i will reply to j when it releases.
(declare-fun deferred (Host Host) Bool)
(define-fun initial.deferred ((i Host) (j Host)) Bool false)
