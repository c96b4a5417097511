; What every proof shares: any number of hosts, and what is to be proved of them.
;
; The state is the declared functions that take a host first. Names say the rest:
;
;   initial.v    variable v in the first state; without one, v starts as anything
;   S.guard      when host `me` may take step S
;   S.v          me's own v after S; without one, S leaves v alone
;   S.outgoing   the message that S sends to each host (see channels.smt2)
;   next.v       v after any step, where v is not one host's own
;   ghost.v      a variable that only lemmas read
;   assume.A     what is taken for granted of the first state
;   lemma.L      what holds in every reachable state, for all hosts and positions
;   theorem      what the lemmas imply

(declare-const N Int)
(define-sort Host () Int)
(define-fun host ((i Host)) Bool (and (<= 0 i) (< i N)))

; The host that takes the step.
(declare-const me Host)

(declare-datatype Phase ((Idle) (Waiting) (Transmitting)))
(declare-fun phase (Host) Phase)
(define-fun initial.phase ((i Host)) Phase Idle)
(define-fun active ((i Host)) Bool (distinct (phase i) Idle))

; Requests are served in order of number, and then of host.
(define-fun before ((s Int) (i Host) (t Int) (j Host)) Bool
  (or (< s t) (and (= s t) (< i j))))

(define-fun max ((a Int) (b Int)) Int (ite (< a b) b a))

; Mutual exclusion.
(define-fun theorem ((i Host) (j Host)) Bool
  (=> (and (= (phase i) Transmitting) (= (phase j) Transmitting))
      (= i j)))
