# yaml-language-server: $schema=../docs/protocol.schema.json
about: the beeper protocol, which is Lamport's lock; it has the same states as -p lamport

templates:
  beeper:
    # msgq has the last (ticket, sender, kind) heard from each host.
    variables: {id: NODE_ID, ticket: 0, msgq: []}
    functions: |
      def announce(kind):
        self.msgq[self.id] = (self.ticket, self.id, kind)
        broadcast(kind=kind, ticket=self.ticket)
        self.ticket += 1

      def update(ticket):
        self.ticket = max(self.ticket, ticket) + 1

      def store(m):
        self.msgq[m.sender] = (m.ticket, m.sender, m.kind)

      def blocked():
        own = self.msgq[self.id][:2]
        return any(self.msgq[j][:2] < own for j in self.peers)
    init:
      do: self.msgq = [(0, 0, "ack")] * N
    rules:
      request:
        on: request
        do: announce("request")
      transmit:
        when: self.waiting and not blocked()
        do: enter()
      release:
        on: release
        do: announce("release")
      on_request:
        if: message.kind == "request"
        do: |
          update(message.ticket)
          store(message)
          send(message.sender, kind="ack", ticket=self.ticket)
      on_release:
        if: message.kind == "release"
        do: |
          update(message.ticket)
          store(message)
      on_ack:
        if: message.kind == "ack"
        do: |
          update(message.ticket)
          if self.msgq[message.sender][2] != "request":
            store(message)

matrix:
  beeper: {template: beeper, count: N}

properties:
  one-transmitter:
    always: sum(n.transmitting for n in nodes) <= 1
