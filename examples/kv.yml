# yaml-language-server: $schema=../docs/protocol.schema.json
# docs/tutorial-service.md checks this store, breaks it, and measures it.
about: a key-value store on Raft with N servers, and clients that retry until they get an answer

parameters:
  clients: {default: 1, min: 1, about: how many clients there are}
  ops: {default: 2, min: 1, about: how many operations each client calls}
  script: {default: [cas, get, put], about: the operations that each client calls in turn}
  keys: {default: 1, min: 1, max: 1000, about: how many keys the clients choose from}
  terms: {default: 2, min: 1, about: the last term in which a server may stand}
  patience: {default: 150, min: 3, about: a server stands after one to two times this many ticks with no leader}
  retry: {default: 100, min: 1, about: ticks until a client sends its request again}
  local_reads: {default: false, about: a leader with nothing left to commit answers a get by itself; unsafe}
  sessions: {default: true, about: servers remember each client's last answer so that a retry is not applied again; unsafe without}

templates:
  client:
    variables: {serial: 0, request: null}
    durable: [serial]
    functions: |
      def ask():
        send(server, kind="request", serial=self.serial, op=self.request)
        set_timer("retry", retry)
    rules:
      begin:
        on: event
        when: self.request is None and self.serial < ops
        do: |
          name, key = script[self.serial % len(script)], choose(keys)
          self.serial += 1
          value = self.serial * clients - (self.number - N)  # one that nobody else writes
          if name == "get":
            call("get", key=key)
            value = None
          elif name == "put":
            call("put", key=key, value=value)
          else:
            call(name, key=key, old=None, new=value)  # cas: set the key unless it is set
          self.request = (name, key, value)
          ask()
      retry:
        on: timer
        do: ask()
      reply:
        do: |
          if self.request is not None and message.serial == self.serial:
            answer(message.result)
            self.request = None
            stop_timer("retry")

  server:
    # An entry of the log is (term, client, serial, op). match says how much of it each follower has.
    variables: {term: 0, voted: null, log: [], role: follower, votes: set(), match: {}, commit: 0, store: {}, last: {}}
    durable: [term, voted, log]
    init:
      do: wait()
    functions: |
      def term_at(n):
        return self.log[n - 1][0] if n else 0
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
      def others():
        return [s for s in server if s != self.number]
      def replicate():
        for s in others():
          n = self.match.get(s, self.commit)
          send(s, kind="append", term=self.term, after=n, after_term=term_at(n), entries=self.log[n:n + 32], commit=self.commit)
        set_timer("heartbeat", patience // 3)
      def execute(op):
        name, key, value = op
        if name == "get":
          return self.store.get(key)
        if name == "cas" and key in self.store:
          return False
        self.store[key] = value
        return True if name == "cas" else None
      def applied(who, serial):
        return sessions and who in self.last and self.last[who][0] >= serial
      def reply(who):
        send(who, kind="reply", serial=self.last[who][0], result=self.last[who][1])
      def commit_up_to(n):
        for _, who, serial, op in self.log[self.commit:n]:
          self.commit += 1
          if not applied(who, serial):
            self.last[who] = (serial, execute(op))
          if self.role == "leader":
            reply(who)
    rules:
      request:
        if: message.kind == "request"
        do: |
          if self.role != "leader":
            return
          entry = (self.term, message.sender, message.serial, message.op)
          if applied(message.sender, message.serial):
            reply(message.sender)
          elif local_reads and message.op[0] == "get" and self.commit == len(self.log):
            send(message.sender, kind="reply", serial=message.serial, result=execute(message.op))
          elif entry not in self.log[self.commit:]:
            self.log.append(entry)
            replicate()
      heartbeat:
        on: timer
        do: replicate()
      append:
        if: message.kind == "append"
        do: |
          if not current(message.term):
            return
          follow()
          n = message.after
          if n > len(self.log) or term_at(n) != message.after_term:
            n = self.commit  # the leader has at least these, and will send what follows them
          else:
            for entry in message.entries:
              if n < len(self.log) and self.log[n] != entry:
                self.log = self.log[:n]
              if n == len(self.log):
                self.log.append(entry)
              n += 1
            commit_up_to(min(message.commit, n))
          send(message.sender, kind="have", term=self.term, n=n)
      have:
        if: message.kind == "have"
        do: |
          if current(message.term) and self.role == "leader":
            self.match[message.sender] = max(self.match.get(message.sender, 0), message.n)
            n = sorted(self.match.get(s, 0) for s in others())[(N - 1) // 2]  # a majority has this many
            if term_at(n) == self.term:
              commit_up_to(n)
      stand:
        timer: election
        do: |
          self.term += 1
          self.role, self.voted, self.votes = "candidate", self.number, {self.number}
          send(others(), kind="ask", term=self.term, last=term_at(len(self.log)), n=len(self.log))
          wait()
      ask:
        if: message.kind == "ask"
        do: |
          if current(message.term) and self.voted in (None, message.sender):
            if (message.last, message.n) >= (term_at(len(self.log)), len(self.log)):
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
              replicate()

matrix:
  server: {template: server, count: N}
  client: {template: client, count: clients}

properties:
  clients-see-one-copy:
    linearizable: register
