# yaml-language-server: $schema=../docs/protocol.schema.json
about: the root of a tree spreads news, and learns from the echoes that all have it

parameters:
  fanout: {default: 2, min: 1, about: children of each node}

templates:
  relay:
    variables: {informed: false, awaited: 0, reached: 0, done: false}
    functions: |
      def spread():
        self.informed = True
        self.awaited, self.reached = len(self.children), 1
        send(self.children, kind="news")
        report()

      def report():
        if self.awaited == 0:
          self.done = True
          if self.parent is not None:
            send(self.parent, kind="echo", reached=self.reached)
    init:
      do: |
        if self.parent is None:
          spread()
    rules:
      hear:
        if: message.kind == "news"
        do: spread()
      gather:
        if: message.kind == "echo"
        do: |
          self.awaited -= 1
          self.reached += message.reached
          report()

matrix:
  relay: {template: relay, count: N, links: tree, fanout: fanout}

properties:
  done-means-all-informed:
    always: not nodes[0].done or all(n.informed for n in nodes)
  root-counts-everyone:
    finally: nodes[0].reached == N
  it-ends:
    eventually: nodes[0].done
