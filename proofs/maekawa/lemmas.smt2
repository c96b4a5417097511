; Why protocols/maekawa keeps mutual exclusion. Throughout, i is a requester and a an arbiter.

; Position k of the channel from i to a, or from a to i, holds such a message.
(define-fun request-at ((i Host) (a Host) (k Position)) Bool
  (and (in-flight i a k) (is-request (slot i a k))))
(define-fun release-at ((i Host) (a Host) (k Position)) Bool
  (and (in-flight i a k) (= (slot i a k) Release)))
(define-fun relinquish-at ((i Host) (a Host) (k Position)) Bool
  (and (in-flight i a k) (= (slot i a k) Relinquish)))
(define-fun returning-at ((i Host) (a Host) (k Position)) Bool
  (or (release-at i a k) (relinquish-at i a k)))
(define-fun grant-at ((i Host) (a Host) (k Position)) Bool
  (and (in-flight a i k) (= (slot a i k) Grant)))
(define-fun failed-at ((i Host) (a Host) (k Position)) Bool
  (and (in-flight a i k) (= (slot a i k) Failed)))

;;; An arbiter has one vote.

(define-fun holds ((i Host) (a Host)) Bool (and (not (free a)) (= (holder a) i)))

; Whoever has the vote, or is at the other end of a message that carries it, is the holder.
(define-fun lemma.voter-names-the-holder ((i Host) (a Host)) Bool
  (=> (votes i a) (holds i a)))

(define-fun lemma.grant-goes-to-the-holder ((i Host) (a Host) (k Position)) Bool
  (=> (grant-at i a k) (and (holds i a) (not (votes i a)))))

(define-fun lemma.return-comes-from-the-holder ((i Host) (a Host) (k Position)) Bool
  (=> (returning-at i a k) (and (holds i a) (not (votes i a)))))

; It is in one message at most.
(define-fun lemma.vote-goes-one-way ((i Host) (a Host) (k Position) (l Position)) Bool
  (not (and (grant-at i a k) (returning-at i a l))))

(define-fun lemma.one-grant ((i Host) (a Host) (k Position) (l Position)) Bool
  (=> (and (grant-at i a k) (grant-at i a l)) (= k l)))

(define-fun lemma.one-return ((i Host) (a Host) (k Position) (l Position)) Bool
  (=> (and (returning-at i a k) (returning-at i a l)) (= k l)))

;;; A request is at one stage at each arbiter: sent, queued, granted, held or given back.

(define-fun wants ((i Host) (a Host)) Bool
  (and (= (phase i) Waiting) (member i a) (not (votes i a))))

(define-fun lemma.queued-request-is-wanted ((i Host) (a Host)) Bool
  (=> (queued a i) (wants i a)))

(define-fun lemma.request-in-flight-is-wanted ((i Host) (a Host) (k Position)) Bool
  (=> (or (request-at i a k) (relinquish-at i a k))
      (and (wants i a) (not (queued a i)))))

(define-fun lemma.grant-is-wanted ((i Host) (a Host) (k Position)) Bool
  (=> (grant-at i a k)
      (and (wants i a) (not (queued a i)))))

(define-fun lemma.request-in-flight-is-not-granted ((i Host) (a Host) (k Position) (l Position)) Bool
  (not (and (request-at i a k) (grant-at i a l))))

(define-fun lemma.one-request ((i Host) (a Host) (k Position) (l Position)) Bool
  (=> (and (request-at i a k) (or (request-at i a l) (relinquish-at i a l)))
      (= k l)))

; So that 0 can stand for no request.
(define-fun lemma.numbers-are-positive ((i Host) (a Host) (k Position)) Bool
  (=> (request-at i a k) (> (number (slot i a k)) 0)))

(define-fun lemma.highest-is-not-negative ((i Host)) Bool (>= (highest i) 0))

; So that a request which displaces another finds one in the queue.
(define-fun lemma.inquiry-has-a-cause ((a Host)) Bool
  (=> (inquired a) (exists ((i Host)) (and (host i) (queued a i)))))

;;; A transmitter gives no vote back, because it has failed nowhere. This needs FIFO channels.

(define-fun lemma.failed-in-flight-is-true ((i Host) (a Host) (k Position)) Bool
  (=> (failed-at i a k) (wants i a)))

(define-fun lemma.failed-comes-before-the-grant ((i Host) (a Host) (k Position) (l Position)) Bool
  (=> (and (failed-at i a k) (grant-at i a l)) (< k l)))

(define-fun lemma.failed-host-lacks-that-vote ((i Host) (a Host)) Bool
  (=> (failed i a) (wants i a)))

(define-fun lemma.inquirer-gave-its-vote ((i Host) (a Host)) Bool
  (=> (inquirers i a) (votes i a)))

(define-fun lemma.votes-were-asked-for ((i Host) (a Host)) Bool
  (=> (votes i a) (and (active i) (member i a))))

;;; Two transmitters would both hold the vote of an arbiter that their quorums share.

(define-fun lemma.transmitter-holds-its-quorum ((i Host) (a Host)) Bool
  (=> (and (= (phase i) Transmitting) (member i a))
      (votes i a)))
