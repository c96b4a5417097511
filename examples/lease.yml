# yaml-language-server: $schema=../docs/protocol.schema.json
# dq-check examples/lease.yml 2 --drift 10%   holds. docs/consensus.md tries a smaller margin, and a pause.
about: a lock that runs out, held by one of N clients, and a disk that turns away a holder whose time is over

parameters:
  lease: {default: 100, min: 2, about: ticks for which the keeper grants the lock}
  margin: {default: 20, min: 0, about: a client lets go this many ticks early; unsafe unless that covers the drift}
  attempts: {default: 2, min: 1, about: how often each client asks}
  fencing: {default: true, about: the disk refuses a token older than one that it has seen; unsafe without}

templates:
  client:
    variables: {stage: idle, attempt: 0, token: 0}
    durable: [attempt]
    rules:
      ask:
        on: event
        when: self.stage == "idle" and self.attempt < attempts
        do: |
          self.stage, self.attempt = "asking", self.attempt + 1
          # The grant may be slow to arrive, so count from before the keeper does.
          set_timer("let-go", lease - margin)
          send(keeper, kind="ask", attempt=self.attempt)
      granted:
        do: |
          if self.stage == "asking" and message.attempt == self.attempt:
            self.stage, self.token = "holding", message.token
            send(disk, kind="write", token=self.token)
      let-go:
        on: timer
        set: {stage: idle, token: 0}

  keeper:
    variables: {taken: false, token: 0}
    durable: [taken, token]
    init:
      do: |
        if self.taken:  # after a restart, wait out a whole lease
          set_timer("expire", lease)
    rules:
      grant:
        do: |
          if not self.taken:
            self.taken, self.token = True, self.token + 1
            set_timer("expire", lease)
            send(message.sender, kind="grant", attempt=message.attempt, token=self.token)
      expire:
        on: timer
        set: {taken: false}

  disk:
    variables: {fence: 0}
    durable: [fence]
    rules:
      write:
        do: |
          if fencing and message.token < self.fence:
            return
          self.fence = message.token
          emit(token=message.token)

matrix:
  client: {template: client, count: N}
  keeper: {template: keeper}
  disk: {template: disk}

monitors:
  writes:
    variables: {newest: 0, stale: false}
    rules:
      written:
        do: |
          self.stale = self.stale or message.token < self.newest
          self.newest = max(self.newest, message.token)

properties:
  one-holder:
    always: sum(c.stage == "holding" for c in client) <= 1
  no-stale-write:
    always: not writes.stale
  the-lock-can-change-hands:
    sometimes: writes.newest > 1
