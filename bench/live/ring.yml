about: a token circles a ring, under a property that reads every node after every step

parameters:
  hops: {default: 500000, min: 1}

templates:
  peer:
    variables: {last: 0}
    init:
      do: |
        if self.number == 0:
          send(self.next, hop=1)
    rules:
      pass_on:
        do: |
          self.last = message.hop
          if message.hop < hops:
            send(self.next, hop=message.hop + 1)

matrix:
  peer: {template: peer, count: N, links: ring}

properties:
  nobody-is-lapped:
    always: max(n.last for n in nodes) - min(n.last for n in nodes) <= N
