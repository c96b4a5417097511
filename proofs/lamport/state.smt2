; The state of protocols/lamport. Tickets have no bound.

(declare-datatype Kind ((Ack) (Request) (Release)))
(declare-datatype Msg ((Nothing) (Message (kind Kind) (sender Host) (stamp Int))))

(declare-fun ticket (Host) Int)
(define-fun initial.ticket ((i Host)) Int 0)

; (msgq i j) is host i's entry for host j.
(declare-fun msgq (Host Host) Msg)
(define-fun initial.msgq ((i Host) (j Host)) Msg (Message Ack 0 0))

(define-fun less ((a Msg) (b Msg)) Bool
  (before (stamp a) (sender a) (stamp b) (sender b)))
