# yaml-language-server: $schema=../docs/protocol.schema.json
# With 3 hosts and --reduce=false this has 724,274 states, as the TLA+ examples' lamport_mutex does.
about: Lamport's lock as the TLA+ examples formulate it, with unlimited requests and bounded clocks

parameters:
  max_clock: {default: 6, min: 1, about: the search leaves out states with a later clock}

templates:
  process:
    variables: {id: NODE_ID, clock: 1, req: [], acks: [], inside: false}
    functions: |
      def first():
        own = (self.req[self.id], self.id)
        return all(self.req[q] == 0 or own < (self.req[q], q) for q in self.peers)
    init:
      do: self.req, self.acks = [0] * N, set()
    rules:
      request:
        on: event                   # it may happen, and need not
        when: self.req[self.id] == 0
        do: |
          self.req[self.id] = self.clock
          self.acks = {self.id}
          broadcast(kind="request", clock=self.clock)
      on_request:
        if: message.kind == "request"
        do: |
          self.req[message.sender] = message.clock
          self.clock = max(self.clock, message.clock) + 1
          send(message.sender, kind="ack")
      on_ack:
        if: message.kind == "ack"
        do: self.acks.add(message.sender)
      on_release:
        if: message.kind == "release"
        do: self.req[message.sender] = 0
      enter:
        when: not self.inside and len(self.acks) == N and first()
        set: {inside: true}
      exit:
        when: self.inside
        do: |
          self.inside = False
          self.req[self.id] = 0
          self.acks = set()
          broadcast(kind="release")

matrix:
  process: {template: process, count: N}

properties:
  one-inside:
    always: sum(n.inside for n in nodes) <= 1

constraint:
  clock-bound: all(n.clock <= max_clock for n in nodes)
