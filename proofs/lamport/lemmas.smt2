; Why protocols/lamport keeps mutual exclusion, at either grain.

; The request of an active host.
(define-fun own ((i Host)) Msg (msgq i i))

; Where i's latest request is in its channel to j; negative once j has received it.
(declare-fun ghost.place (Host Host) Int)
(define-fun initial.ghost.place ((i Host) (j Host)) Int (- 1))
(define-fun next.ghost.place ((i Host) (j Host)) Int
  (ite (and (sent i j) (= (kind (outgoing j)) Request))
       (remaining i j)
       (ite (and (taken i j) (<= position (ghost.place i j)))
            (- (ghost.place i j) 1)
            (ghost.place i j))))

(define-fun lemma.own-entry-is-the-request ((i Host)) Bool
  (=> (active i)
      (and (= (kind (own i)) Request) (= (sender (own i)) i))))

; A message names its sender, which is another host, and is not ahead of its ticket.
(define-fun lemma.messages-are-honest ((i Host) (j Host) (k Position)) Bool
  (=> (in-flight i j k)
      (and (distinct i j)
           (= (sender (slot i j k)) i)
           (<= (stamp (slot i j k)) (ticket i)))))

; Nor is an entry. Its sender is only at most i, because every entry starts as host 0's.
(define-fun lemma.entries-are-honest ((i Host) (j Host)) Bool
  (and (<= (stamp (msgq j i)) (ticket i))
       (<= (sender (msgq j i)) i)))

; Nothing ahead of a request in its channel has a greater stamp, and only acks follow it.
(define-fun lemma.channel-around-a-request ((i Host) (j Host) (k Position)) Bool
  (=> (and (active i) (in-flight i j k))
      (and (=> (< k (ghost.place i j)) (<= (stamp (slot i j k)) (stamp (own i))))
           (=> (= k (ghost.place i j)) (= (slot i j k) (own i)))
           (=> (> k (ghost.place i j)) (= (kind (slot i j k)) Ack)))))

(define-fun lemma.request-is-in-flight-or-queued ((i Host) (j Host)) Bool
  (=> (and (active i) (distinct i j))
      (or (in-flight i j (ghost.place i j))
          (and (< (ghost.place i j) 0) (= (kind (msgq j i)) Request)))))

; So j's entry for i is never later than i's request, and blocks any request that is.
(define-fun lemma.entry-does-not-pass-the-request ((i Host) (j Host)) Bool
  (=> (active i)
      (<= (stamp (msgq j i)) (stamp (own i)))))

; Once i has cleared j, any request that j makes later comes after i's,
(define-fun lemma.cleared-host-will-ask-later ((i Host) (j Host)) Bool
  (=> (and (distinct i j) (cleared i j))
      (before (stamp (own i)) i (ticket j) j)))

; and so does any that j has now. Two transmitters would each come before the other.
(define-fun lemma.cleared-host-asked-later ((i Host) (j Host)) Bool
  (=> (and (distinct i j) (cleared i j) (active j))
      (less (own i) (own j))))
