; Why protocols/ricart keeps mutual exclusion.

; Host i lacks j's reply.
(define-fun lacks ((i Host) (j Host)) Bool (distinct (answered i j) (asked i)))

; Position k holds i's request to j, or j's reply to i.
(define-fun request-at ((i Host) (j Host) (k Position)) Bool
  (and (in-flight i j k) (is-request (slot i j k))))
(define-fun reply-at ((i Host) (j Host) (k Position)) Bool
  (and (in-flight j i k) (= (slot j i k) Reply)))

(define-fun lemma.only-a-waiting-host-lacks-a-reply ((i Host) (j Host)) Bool
  (=> (and (distinct i j) (lacks i j))
      (and (= (phase i) Waiting) (= (+ (answered i j) 1) (asked i)))))

; The reply that i lacks from j is at one stage at most: asked for, deferred, or on its way.
(define-fun lemma.request-is-current ((i Host) (j Host) (k Position)) Bool
  (=> (request-at i j k)
      (and (distinct i j) (lacks i j) (= (number (slot i j k)) (mine i)) (not (deferred j i)))))

(define-fun lemma.deferred-reply-is-lacked ((i Host) (j Host)) Bool
  (=> (deferred j i)
      (and (distinct i j) (lacks i j) (<= (mine i) (highest j)))))

(define-fun lemma.reply-is-lacked ((i Host) (j Host) (k Position)) Bool
  (=> (reply-at i j k)
      (and (distinct i j) (lacks i j) (not (deferred j i)))))

(define-fun lemma.request-in-flight-is-unanswered ((i Host) (j Host) (k Position) (l Position)) Bool
  (not (and (request-at i j k) (reply-at i j l))))

(define-fun lemma.one-request ((i Host) (j Host) (k Position) (l Position)) Bool
  (=> (and (request-at i j k) (request-at i j l)) (= k l)))

(define-fun lemma.one-reply ((i Host) (j Host) (k Position) (l Position)) Bool
  (=> (and (reply-at i j k) (reply-at i j l)) (= k l)))

; Any request that j has now, or makes later, comes after i's.
(define-fun yields ((j Host) (i Host)) Bool
  (and (<= (mine i) (highest j))
       (=> (active j) (before (mine i) i (mine j) j))))

; A host yields from the moment that it replies,
(define-fun lemma.sender-of-a-reply-yields ((i Host) (j Host) (k Position)) Bool
  (=> (reply-at i j k) (yields j i)))

; until the request is released. Two transmitters would each yield to the other.
(define-fun lemma.host-that-replied-yields ((i Host) (j Host)) Bool
  (=> (and (distinct i j) (active i) (not (lacks i j)))
      (yields j i)))
