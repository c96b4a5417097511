# yaml-language-server: $schema=../docs/protocol.schema.json
about: two players return a ball; whoever takes the whistle serves

parameters:
  strokes: {default: 4, min: 1, about: how often the ball is hit}

templates:
  player:
    variables: {hits: 0, served: false}
    in_pipes: [whistle, incoming]
    out_pipes: [outgoing]
    rules:
      serve:
        pipe: whistle
        actions:
          send:
            pipe: outgoing
            message: {kind: ball, stroke: 1}
          set: {hits: 1, served: true}
      hit:
        pipe: incoming
        if: message.stroke < strokes
        do: |
          self.hits += 1
          send("outgoing", kind="ball", stroke=message.stroke + 1)
      catch:
        pipe: incoming
        if: message.stroke == strokes

  umpire:
    one_shot: true
    out_pipes: [whistle]
    init:
      send:
        pipe: whistle
        message: {kind: start}

# Both players read the queue "start", so they compete for its one message.
matrix:
  ping:
    template: player
    pipes: {whistle: start, incoming: to_ping, outgoing: to_pong}
  pong:
    template: player
    pipes: {whistle: start, incoming: to_pong, outgoing: to_ping}
  umpire:
    template: umpire
    pipes: {whistle: start}

properties:
  players-take-turns:
    always: abs(ping.hits - pong.hits) <= 1
  rally-is-played-out:
    finally: ping.hits + pong.hits == strokes
  pong-can-serve:
    sometimes: pong.served
