# yaml-language-server: $schema=../docs/protocol.schema.json
about: Chang and Roberts's election on a ring; the lowest id wins

templates:
  voter:
    variables: {id: NODE_ID, won: false, leader: null}
    init:
      do: send(self.next, kind="candidate", id=self.id)
    rules:
      pass_on:
        if: message.kind == "candidate" and message.id < self.id
        do: send(self.next, message)
      swallow:
        if: message.kind == "candidate" and message.id > self.id
      win:                            # its own id has been all the way round
        if: message.kind == "candidate" and message.id == self.id
        do: |
          self.won = True
          send(self.next, kind="elected", id=self.id)
      learn:
        if: message.kind == "elected"
        do: |
          self.leader = message.id
          if not self.won:
            send(self.next, message)

matrix:
  voter: {template: voter, count: N, links: ring}

properties:
  one-winner:
    always: sum(n.won for n in nodes) <= 1
  all-know-the-lowest:
    finally: all(n.leader == 0 for n in nodes)
