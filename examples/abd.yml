# yaml-language-server: $schema=../docs/protocol.schema.json
# dq-check examples/abd.yml 3 --network any   holds, and with --set write_back=false a read goes back in time.
about: the register of Attiya, Bar-Noy and Dolev on N replicas, with one writer and some readers

parameters:
  readers: {default: 1, min: 1, about: how many clients read}
  ops: {default: 2, min: 1, about: how many operations each client calls}
  patience: {default: 100, min: 1, about: ticks until a client abandons an operation}
  write_back: {default: true, about: a reader stores what it read on a majority before it answers; unsafe without}

templates:
  replica:
    # The writer writes 1, 2, 3 and so on, so a value is its own timestamp.
    variables: {value: 0}
    durable: [value]
    rules:
      query:
        if: message.kind == "query"
        do: send(message.sender, kind="value", serial=message.serial, value=self.value)
      store:
        if: message.kind == "store"
        do: |
          self.value = max(self.value, message.value)
          send(message.sender, kind="stored", serial=message.serial)

  client:
    variables: {writes: false, serial: 0, awaits: null, heard: set(), value: 0}
    durable: [serial]
    functions: |
      def store():
        self.awaits, self.heard = "stored", set()
        send(replica, kind="store", serial=self.serial, value=self.value)
      def rest():
        self.awaits, self.heard, self.value = None, set(), 0
        stop_timer("give-up")
    rules:
      begin:
        on: event
        when: self.awaits is None and self.serial < ops
        do: |
          self.serial += 1
          set_timer("give-up", patience)
          if self.writes:
            call("put", value=self.serial)
            self.value = self.serial
            store()
          else:
            call("get")
            self.awaits = "value"
            send(replica, kind="query", serial=self.serial)
      reply:
        do: |
          if message.kind != self.awaits or message.serial != self.serial:
            return
          self.heard.add(message.sender)
          if message.kind == "value":
            self.value = max(self.value, message.value)
          if 2 * len(self.heard) <= N:
            return
          if message.kind == "value" and write_back:
            store()
          else:
            answer(None if self.writes or self.value == 0 else self.value)
            rest()
      give-up:
        on: timer
        do: |
          abandon()
          rest()

matrix:
  replica: {template: replica, count: N}
  writer: {template: client, variables: {writes: true}}
  reader: {template: client, count: readers}

properties:
  clients-see-one-copy:
    linearizable: register
