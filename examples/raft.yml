# yaml-language-server: $schema=../docs/protocol.schema.json
# dq-check examples/raft.yml 3 --network any --restart 1   holds. docs/consensus.md shows each way to break it.
about: Raft's elections and commits; an append carries the leader's whole log, and an entry is its term

parameters:
  terms: {default: 2, min: 1, about: the last term in which a server may stand}
  entries: {default: 1, min: 0, about: the longest log}
  patience: {default: 150, min: 3, about: a server stands after one to two times this many ticks with no leader}
  hasty: {default: false, about: a leader also commits earlier terms' entries by counting copies; unsafe}
  forgets: {default: nothing, values: [nothing, vote, log], about: what a restart loses though it should be durable; unsafe}

functions: |
  def last(log):
    return log[-1] if log else 0

templates:
  server:
    variables: {term: 0, voted: null, log: [], role: follower, commit: 0, votes: set(), match: {}}
    durable: [term, voted, log]
    init:
      do: |
        if forgets == "vote":
          self.voted = None
        if forgets == "log":
          self.log = []
        wait()
    functions: |
      def wait():
        if self.term < terms:
          set_timer("election", patience, 2 * patience)
        else:
          stop_timer("election")
      def follow():
        self.role, self.votes, self.match = "follower", set(), {}
        stop_timer("heartbeat")
        wait()
      def current(term):
        if term > self.term:
          self.term, self.voted = term, None
          follow()
        return term == self.term
    rules:
      stand:
        timer: election
        do: |
          self.term += 1
          self.role, self.voted, self.votes = "candidate", self.number, {self.number}
          broadcast(kind="ask", term=self.term, last=last(self.log), n=len(self.log))
          wait()
      beat:
        timer: heartbeat
        do: |
          broadcast(kind="append", term=self.term, log=self.log, commit=self.commit)
          set_timer("heartbeat", patience // 3)
      write:
        on: event
        when: self.role == "leader" and len(self.log) < entries
        do: self.log.append(self.term)
      ask:
        if: message.kind == "ask"
        do: |
          if current(message.term) and self.voted in (None, message.sender):
            if (message.last, message.n) >= (last(self.log), len(self.log)):
              self.voted = message.sender
              send(message.sender, kind="vote", term=self.term)
      vote:
        if: message.kind == "vote"
        do: |
          if current(message.term) and self.role == "candidate":
            self.votes.add(message.sender)
            if 2 * len(self.votes) > N:
              self.role, self.votes = "leader", set()
              stop_timer("election")
              set_timer("heartbeat", patience // 3)
      append:
        if: message.kind == "append"
        do: |
          if current(message.term):
            follow()
            log = list(message.log)
            if self.log[:len(log)] != log:
              self.log = log
            self.commit = max(self.commit, message.commit)
            send(message.sender, kind="done", term=self.term, n=len(log))
      done:
        if: message.kind == "done"
        do: |
          if current(message.term) and self.role == "leader" and self.match.get(message.sender, 0) < message.n <= len(self.log):
            self.match[message.sender] = message.n
            for k in range(self.commit + 1, len(self.log) + 1):
              if 2 * (1 + sum(n >= k for n in self.match.values())) > N and (hasty or self.log[k - 1] == self.term):
                self.commit = k

matrix:
  server: {template: server, count: N}

properties:
  one-leader-per-term:
    always: all(a.number == b.number or a.term != b.term for a in nodes for b in nodes if a.role == b.role == "leader")
  commits-agree:
    always: all(a.log[:min(a.commit, b.commit)] == b.log[:min(a.commit, b.commit)] for a in nodes for b in nodes)
  leaders-have-all-commits:
    always: all(b.log[:a.commit] == a.log[:a.commit] for a in nodes for b in nodes if b.role == "leader" and b.term >= a.term)
