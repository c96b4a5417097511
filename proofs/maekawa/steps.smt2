; The steps of protocols/maekawa, on FIFO channels.
;
; The code handles a host's message to itself at once, and gives votes back in a loop
; within a handler. Here the message goes through the host's own channel and each turn
; of the loop is a step, so one step of the code is one or more of these in a row.

(define-fun only ((to Host) (receiver Host) (m Msg)) Msg (ite (= to receiver) m Nothing))
(define-fun arrives () Bool (and (in-flight from me position) (= position 0)))

;;; The requester

;; request: an idle host may ask at any time, and any number of times.
(define-fun request.guard () Bool (= (phase me) Idle))
(define-fun request.phase () Phase Waiting)
(define-fun request.highest () Int (+ (highest me) 1))
(define-fun request.outgoing ((to Host)) Msg (ite (member me to) (Request request.highest) Nothing))

;; release
(define-fun release.guard () Bool (= (phase me) Transmitting))
(define-fun release.phase () Phase Idle)
(define-fun release.votes ((a Host)) Bool false)
(define-fun release.inquirers ((a Host)) Bool false)
(define-fun release.outgoing ((to Host)) Msg (ite (member me to) Release Nothing))

;; receive a grant: enter with the votes of the whole quorum.
(define-fun receive-grant.guard () Bool (and arrives (= incoming Grant)))
(define-fun receive-grant.takes () Bool true)
(define-fun receive-grant.failed ((a Host)) Bool (and (failed me a) (distinct a from)))
(define-fun receive-grant.votes ((a Host)) Bool (or (votes me a) (= a from)))

(define-fun elected () Bool
  (forall ((a Host)) (=> (host a) (= (receive-grant.votes a) (member me a)))))
(define-fun receive-grant.phase () Phase
  (ite (and (= (phase me) Waiting) elected) Transmitting (phase me)))

;; receive FAILED
(define-fun receive-failed.guard () Bool (and arrives (= incoming Failed)))
(define-fun receive-failed.takes () Bool true)
(define-fun receive-failed.failed ((a Host)) Bool (or (failed me a) (= a from)))

;; receive INQUIRE: remember it, if it is about a vote that this waiting host holds.
(define-fun receive-inquire.guard () Bool (and arrives (= incoming Inquire)))
(define-fun receive-inquire.takes () Bool true)
(define-fun receive-inquire.inquirers ((a Host)) Bool
  (or (inquirers me a)
      (and (= a from) (= (phase me) Waiting) (votes me a))))

;; give a vote back: a host that has failed somewhere answers its last inquirer.
(declare-const inquirer Host)
(define-fun give-back.guard () Bool
  (and (inquirers me inquirer)
       (forall ((a Host)) (=> (and (host a) (inquirers me a)) (<= a inquirer)))
       (exists ((a Host)) (and (host a) (failed me a)))))
(define-fun give-back.inquirers ((a Host)) Bool (and (inquirers me a) (distinct a inquirer)))
(define-fun give-back.votes ((a Host)) Bool (and (votes me a) (distinct a inquirer)))
(define-fun give-back.failed ((a Host)) Bool (or (failed me a) (= a inquirer)))
(define-fun give-back.outgoing ((to Host)) Msg (only to inquirer Relinquish))

;;; The arbiter

; `best` is the host of the best request in the queue before the step. It is any host
; if the queue is empty, and so `queue-is-empty` can tell.
(declare-const best Host)
(define-fun queue-is-empty () Bool (not (queued me best)))
(define-fun best-is-chosen () Bool
  (forall ((j Host))
    (=> (and (host j) (queued me j))
        (and (queued me best) (not (before (queue me j) j (queue me best) best))))))
(define-fun heads-the-queue ((s Int) (i Host)) Bool
  (or queue-is-empty (before s i (queue me best) best)))

;; receive a request: grant it if the vote is free, and otherwise queue it.
(define-fun outranked () Bool
  (or (before (holder-number me) (holder me) (number incoming) from)
      (not (heads-the-queue (number incoming) from))))

(define-fun receive-request.guard () Bool (and arrives (is-request incoming) best-is-chosen))
(define-fun receive-request.takes () Bool true)
(define-fun receive-request.highest () Int (max (highest me) (number incoming)))
(define-fun receive-request.holder () Host (ite (free me) from (holder me)))
(define-fun receive-request.holder-number () Int (ite (free me) (number incoming) (holder-number me)))
(define-fun receive-request.queue ((j Host)) Int
  (ite (and (= j from) (not (free me))) (number incoming) (queue me j)))
(define-fun receive-request.inquired () Bool
  (or (inquired me) (and (not (free me)) (not outranked))))
(define-fun receive-request.outgoing ((to Host)) Msg
  (ite (free me)           (only to from Grant)
  (ite outranked           (only to from Failed)
  (ite (not (inquired me)) (only to (holder me) Inquire)
                           (only to best Failed))))) ; the request that it displaces

;; receive a release: the vote goes to the best queued request, if there is one.
(define-fun receive-release.guard () Bool (and arrives (= incoming Release) best-is-chosen))
(define-fun receive-release.takes () Bool true)
(define-fun receive-release.inquired () Bool false)
(define-fun receive-release.holder () Host (ite queue-is-empty 0 best))
(define-fun receive-release.holder-number () Int (queue me best))
(define-fun receive-release.queue ((j Host)) Int (ite (= j best) 0 (queue me j)))
(define-fun receive-release.outgoing ((to Host)) Msg (ite queue-is-empty Nothing (only to best Grant)))

;; receive RELINQUISH: the holder's request joins the queue, and the best there gets the vote.
(define-fun requeued ((j Host)) Int (ite (= j (holder me)) (holder-number me) (queue me j)))
(define-fun winner () Host (ite (heads-the-queue (holder-number me) (holder me)) (holder me) best))

(define-fun receive-relinquish.guard () Bool (and arrives (= incoming Relinquish) best-is-chosen))
(define-fun receive-relinquish.takes () Bool true)
(define-fun receive-relinquish.inquired () Bool false)
(define-fun receive-relinquish.holder () Host winner)
(define-fun receive-relinquish.holder-number () Int (requeued winner))
(define-fun receive-relinquish.queue ((j Host)) Int (ite (= j winner) 0 (requeued j)))
(define-fun receive-relinquish.outgoing ((to Host)) Msg (only to winner Grant))
