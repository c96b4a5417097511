about: about the least that a replicated store can do, so that measuring and checking weigh the most

templates:
  client:
    variables: {serial: 0, open: false}
    rules:
      begin:
        on: event
        when: not self.open
        do: |
          self.serial, self.open, key = self.serial + 1, True, choose(4)
          if choose(2):
            value = 100 * self.serial + self.number
            call("put", key=key, value=value)
          else:
            value = None
            call("get", key=key)
          send(primary, kind="request", key=key, value=value)
      reply:
        do: |
          self.open = False
          answer(message.result)
  primary:
    variables: {}
    rules:
      request:
        do: send(backup, client=message.sender, key=message.key, value=message.value)
  backup:
    variables: {store: {}}
    rules:
      apply:
        do: |
          if message.value is None:
            send(message.client, result=self.store.get(message.key))
          else:
            self.store[message.key] = message.value
            send(message.client, result=None)

matrix:
  primary: {template: primary}
  backup: {template: backup}
  client: {template: client, count: 16}

properties:
  one-copy: {linearizable: register}
