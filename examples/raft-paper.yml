# yaml-language-server: $schema=../docs/protocol.schema.json
# The names are those of figure 2 in Ongaro and Ousterhout, "In Search of an Understandable Consensus Algorithm".
about: Raft as its paper gives it, with next indices, one entry per message and rejections; an entry is its term

parameters:
  terms: {default: 2, min: 1, about: the last term in which a server may stand}
  entries: {default: 1, min: 0, about: the longest log}
  hasty: {default: false, about: a leader also commits earlier terms' entries by counting copies; unsafe}

templates:
  server:
    variables:
      current_term: 0
      voted_for: null
      log: []
      state: follower
      commit_index: 0
      votes: set()
      next_index: {}
      match_index: {}
    durable: [current_term, voted_for, log]
    functions: |
      def term_at(index):
        return self.log[index - 1] if index > 0 else 0
      def step_down():
        self.state, self.votes, self.next_index, self.match_index = "follower", set(), {}, {}
      def update_term(term):
        if term > self.current_term:
          self.current_term, self.voted_for = term, None
          step_down()
      def advance_commit_index():
        for index in range(self.commit_index + 1, len(self.log) + 1):
          copies = 1 + sum(match >= index for match in self.match_index.values())
          if 2 * copies > N and (hasty or term_at(index) == self.current_term):
            self.commit_index = index
    rules:
      election-timeout:
        on: event
        when: self.state != "leader" and self.current_term < terms
        do: |
          self.current_term += 1
          self.state, self.voted_for, self.votes = "candidate", self.number, {self.number}
          broadcast(kind="RequestVote", term=self.current_term, last_index=len(self.log), last_term=term_at(len(self.log)))
      client-request:
        on: event
        when: self.state == "leader" and len(self.log) < entries
        do: self.log.append(self.current_term)
      replicate:
        on: event
        when: self.state == "leader"
        do: |
          for peer in self.peers:
            prev = self.next_index[peer] - 1
            send(peer, kind="AppendEntries", term=self.current_term, prev_index=prev, prev_term=term_at(prev),
                 entries=self.log[prev:prev + 1], leader_commit=self.commit_index)
      request-vote:
        if: message.kind == "RequestVote"
        do: |
          update_term(message.term)
          up_to_date = (message.last_term, message.last_index) >= (term_at(len(self.log)), len(self.log))
          granted = message.term == self.current_term and self.voted_for in (None, message.sender) and up_to_date
          if granted:
            self.voted_for = message.sender
          send(message.sender, kind="VoteReply", term=self.current_term, granted=granted)
      vote-reply:
        if: message.kind == "VoteReply"
        do: |
          update_term(message.term)
          if self.state == "candidate" and message.term == self.current_term and message.granted:
            self.votes.add(message.sender)
            if 2 * len(self.votes) > N:
              self.state, self.votes = "leader", set()
              self.next_index = {peer: len(self.log) + 1 for peer in self.peers}
              self.match_index = {peer: 0 for peer in self.peers}
      append-entries:
        if: message.kind == "AppendEntries"
        do: |
          update_term(message.term)
          if message.term == self.current_term:
            step_down()
          if message.term < self.current_term or message.prev_index > len(self.log) or term_at(message.prev_index) != message.prev_term:
            send(message.sender, kind="AppendReply", term=self.current_term, success=False, match=0)
            return
          index = message.prev_index
          for entry in message.entries:
            if index == len(self.log) or self.log[index] != entry:
              self.log = self.log[:index] + [entry]
            index += 1
          self.commit_index = max(self.commit_index, min(message.leader_commit, index))
          send(message.sender, kind="AppendReply", term=self.current_term, success=True, match=index)
      append-reply:
        if: message.kind == "AppendReply"
        do: |
          update_term(message.term)
          if self.state != "leader" or message.term != self.current_term:
            return
          peer = message.sender
          if message.success:
            self.match_index[peer] = max(self.match_index[peer], message.match)
            self.next_index[peer] = self.match_index[peer] + 1
            advance_commit_index()
          else:
            self.next_index[peer] = max(self.next_index[peer] - 1, self.match_index[peer] + 1)

matrix:
  server: {template: server, count: N}

properties:
  election-safety:
    always: |
      all(a.number == b.number or a.current_term != b.current_term
          for a in nodes for b in nodes if a.state == b.state == "leader")
  log-matching:
    always: |
      all(a.log[:i] == b.log[:i]
          for a in nodes for b in nodes for i in range(min(len(a.log), len(b.log))) if a.log[i] == b.log[i])
  leader-completeness:
    always: |
      all(b.log[:a.commit_index] == a.log[:a.commit_index]
          for a in nodes for b in nodes if b.state == "leader" and b.current_term >= a.current_term)
  state-machine-safety:
    always: |
      all(a.log[:b.commit_index] == b.log[:b.commit_index]
          for a in nodes for b in nodes if a.commit_index >= b.commit_index)
