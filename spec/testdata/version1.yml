# Every part of version 1 of the format. It must load, and mean the same, in every later release.
version: 1
about: all the keys
x-counter: &counter
  variables: {id: NODE_ID, seen: [], rounds: rounds, size: N}
parameters:
  rounds: {default: 1, min: 0, max: 3, about: how often each node speaks}
  mode: {default: quiet, values: [quiet, loud]}
  weights: [3, 1]
  eager: true
  share: 0.5
capacity: N
functions: |
  def total(group):
    return sum(sum(n.seen) for n in group)
templates:
  speaker:
    <<: *counter
    in_pipes: [left]
    out_pipes: [right]
    functions: |
      def speak():
        send("right", weight=weights[self.id % 2])
    init:
      - set_timer("pause", 10)
    rules:
      ask: {on: request, when: self.rounds > 0, cost: 7, do: [speak(), enter()]}
      leave:
        on: release
        actions:
          - do: self.rounds -= 1
          - do: send(judge, loud=mode == "loud")
      hear: {pipe: left, do: self.seen.append(message.weight)}
      pause: {on: timer}
  judge:
    variables: {heard: 0, bored: false}
    rules:
      hear: {do: self.heard += 1 + message.loud}
      yawn: {on: event, when: eager and not self.bored, set: {bored: true}}
matrix:
  judge: {template: judge, links: [], variables: {heard: 10}}
  speaker:
    template: speaker
    count: N
    links: tree
    fanout: 3
    pipes: {left: "edge{NODE_ID}", right: "edge{(NODE_ID + 1) % N}"}
properties:
  bounded: {always: total(speaker) <= 4 * rounds * N * share}
  all-heard: {sometimes: judge.heard == 10 + N}
constraint: judge.heard < 100
