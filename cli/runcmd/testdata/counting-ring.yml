about: numbered messages circle a ring, and each node checks that it gets every number once, in order

templates:
  peer:
    variables: {sent: 0, received: 0, in_order: true}
    durable: [sent, received, in_order]
    functions: |
      def pass_on():
        self.sent += 1
        send(self.next, n=self.sent)
    init:
      do: |
        for _ in range(3 - min(self.sent, 3)):
          pass_on()
    rules:
      relay:
        do: |
          self.received += 1
          self.in_order = self.in_order and message.n == self.received
          pass_on()

matrix:
  peer: {template: peer, count: 3, links: ring}

properties:
  each-once-in-order:
    always: all(n.in_order for n in nodes)
