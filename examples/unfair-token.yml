# yaml-language-server: $schema=../docs/protocol.schema.json
# A waiting host can pass the token on each time that it comes round, and so starves.
# With --set fair=true it must use it.
about: a token goes round a ring, and its holder may transmit or pass it on

parameters:
  fair: {default: false, about: whether a waiting host keeps the token}

templates:
  peer:
    variables: {id: NODE_ID, token: false, wants: false}
    init:
      do: self.token = self.id == 0
    rules:
      ask:
        on: request
        set: {wants: true}
      take:
        if: message.kind == "token"
        set: {token: true}
      use:
        when: self.token and self.wants
        do: |
          self.token = False
          enter()
      pass_on:
        when: self.token and not (fair and self.wants)
        do: |
          self.token = False
          send((self.id + 1) % N, kind="token")
      leave:
        on: release
        do: |
          self.wants = False
          send((self.id + 1) % N, kind="token")

matrix:
  peer: {template: peer, count: N}
