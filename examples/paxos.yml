# yaml-language-server: $schema=../docs/protocol.schema.json
# dq-check examples/paxos.yml 3 --network any   holds, and with --set stubborn=true two values are decided.
about: single-decree Paxos among N acceptors; each proposer has one ballot, which is also its own value

parameters:
  proposers: {default: 2, min: 1, max: 9, about: how many nodes propose a value}
  stubborn: {default: false, about: a proposer ignores the values that acceptors report; unsafe}

templates:
  acceptor:
    variables: {promised: 0, ballot: 0, value: 0}  # ballot and value are the last accepted
    durable: [promised, ballot, value]
    rules:
      prepare:
        if: message.kind == "prepare"
        do: |
          if message.ballot > self.promised:
            self.promised = message.ballot
            send(message.sender, kind="promise", ballot=self.ballot, value=self.value)
      accept:
        if: message.kind == "accept"
        do: |
          if message.ballot >= self.promised:
            self.promised, self.ballot, self.value = message.ballot, message.ballot, message.value
            send(message.sender, kind="accepted")

  proposer:
    variables: {stage: idle, votes: set(), best: 0, value: 0}
    durable: [stage, votes, best, value]  # or it could use its ballot twice
    functions: |
      def mine():
        return self.number - N + 1
    rules:
      begin:
        on: event
        when: self.stage == "idle"
        do: |
          self.stage = "preparing"
          send(acceptor, kind="prepare", ballot=mine())
      promise:
        if: message.kind == "promise"
        do: |
          if self.stage != "preparing" or message.sender in self.votes:
            return
          self.votes.add(message.sender)
          if message.ballot > self.best and not stubborn:
            self.best, self.value = message.ballot, message.value
          if 2 * len(self.votes) > N:
            self.stage, self.votes, self.best, self.value = "proposing", set(), 0, self.value or mine()
            send(acceptor, kind="accept", ballot=mine(), value=self.value)
      accepted:
        if: message.kind == "accepted"
        do: |
          if self.stage == "proposing":
            self.votes.add(message.sender)
            if 2 * len(self.votes) > N:
              self.stage, self.votes = "decided", set()

matrix:
  acceptor: {template: acceptor, count: N}
  proposer: {template: proposer, count: proposers}

properties:
  agreement:
    always: len({p.value for p in proposer if p.stage == "decided"}) <= 1
  it-can-decide:
    sometimes: any(p.stage == "decided" for p in proposer)
