# yaml-language-server: $schema=../docs/protocol.schema.json
# With --crash 1 the workers still agree, but one that has voted to commit can be left blocked.
about: two-phase commit by a coordinator and N workers

parameters:
  patience: {default: 50, min: 1, about: ticks that the coordinator waits for the votes}

templates:
  coordinator:
    variables: {ready: 0, decision: null}
    functions: |
      def decide(decision):
        self.decision = decision
        stop_timer("votes")
        send(worker, kind="decision", decision=decision)
    init:
      do: |
        send(worker, kind="prepare")
        set_timer("votes", patience)
    rules:
      count_vote:
        if: message.kind == "vote"
        do: |
          if self.decision is not None:
            return
          self.ready += message.ready
          if not message.ready:
            decide("abort")
          elif self.ready == N:
            decide("commit")
      give_up:
        timer: votes
        do: decide("abort")

  worker:
    variables: {prepared: false, decision: null}
    rules:
      vote:
        if: message.kind == "prepare"
        do: |
          self.prepared = choose([True, False])
          if not self.prepared:
            self.decision = "abort"
          send(coordinator, kind="vote", ready=self.prepared)
      obey:
        if: message.kind == "decision"
        set: {decision: message.decision}

matrix:
  coordinator: {template: coordinator}
  worker: {template: worker, count: N}

properties:
  agreement:
    always: len({n.decision for n in nodes} - {None}) <= 1
  commit-needs-every-vote:
    always: coordinator.decision != "commit" or all(w.prepared for w in worker)
  nobody-is-blocked:
    finally: all(w.crashed or w.decision is not None for w in worker)
  it-can-commit:
    sometimes: all(w.decision == "commit" for w in worker)
