# yaml-language-server: $schema=../docs/protocol.schema.json
about: buyers race for the last seat; it is sold twice unless the office checks again

parameters:
  recheck: {default: false, about: the office looks at its seats again before it sells}

templates:
  buyer:
    variables: {has_seat: false}
    init:
      do: send(office, kind="ask")
    rules:
      decide:
        if: message.kind == "seats"
        do: |
          if message.left > 0:
            send(office, kind="buy")
      collect:
        if: message.kind == "ticket"
        set: {has_seat: true}

  office:
    variables: {seats: 1}
    rules:
      tell:
        if: message.kind == "ask"
        do: send(message.sender, kind="seats", left=self.seats)
      sell:
        if: message.kind == "buy"
        do: |
          if self.seats > 0 or not recheck:
            self.seats -= 1
            send(message.sender, kind="ticket")

matrix:
  buyer: {template: buyer, count: N}
  office: {template: office}

properties:
  never-oversold:
    always: office.seats >= 0
  seat-is-sold:
    finally: sum(b.has_seat for b in buyer) == 1
