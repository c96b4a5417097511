; The state of protocols/maekawa's deadlock-free form. Sequence numbers have no bound.

(declare-datatype Msg
  ((Nothing) (Request (number Int)) (Grant) (Release) (Failed) (Inquire) (Relinquish)))
(define-fun is-request ((m Msg)) Bool ((_ is Request) m))

; (member i a): a is in i's quorum. The quorums may be any at all that intersect.
(declare-fun member (Host Host) Bool)
(define-fun assume.quorums-intersect ((i Host) (j Host)) Bool
  (exists ((a Host)) (and (host a) (member i a) (member j a))))

; The quorums of the small instance in which each step is shown possible.
(define-fun example.member ((i Host) (a Host)) Bool true)

(declare-fun highest (Host) Int)
(define-fun initial.highest ((i Host)) Int 0)

; As a requester, host i has three sets of arbiters: those whose votes it holds, those
; at which a better request is ahead of it, and those that want their votes back.
(declare-fun votes (Host Host) Bool)
(declare-fun failed (Host Host) Bool)
(declare-fun inquirers (Host Host) Bool)
(define-fun initial.votes ((i Host) (a Host)) Bool false)
(define-fun initial.failed ((i Host) (a Host)) Bool false)
(define-fun initial.inquirers ((i Host) (a Host)) Bool false)

; As an arbiter, host a has given its vote to the request (holder-number, holder), or
; to none if that number is 0. It may have asked for the vote back.
(declare-fun holder (Host) Host)
(declare-fun holder-number (Host) Int)
(declare-fun inquired (Host) Bool)
(define-fun initial.holder ((a Host)) Host 0)
(define-fun initial.holder-number ((a Host)) Int 0)
(define-fun initial.inquired ((a Host)) Bool false)
(define-fun free ((a Host)) Bool (= (holder-number a) 0))

; (queue a i) is the number of i's request in a's queue, or 0.
(declare-fun queue (Host Host) Int)
(define-fun initial.queue ((a Host) (i Host)) Int 0)
(define-fun queued ((a Host) (i Host)) Bool (distinct (queue a i) 0))
