about: a producer that outruns its consumer

parameters:
  messages: {default: 100000, min: 1}

templates:
  producer:
    variables: {sent: 0}
    out_pipes: [jobs]
    rules:
      produce:
        when: self.sent < messages
        do: |
          self.sent += 1
          send("jobs", kind="job", n=self.sent)
  consumer:
    variables: {last: 0}
    in_pipes: [jobs]
    rules:
      consume:
        pipe: jobs
        if: message.n == self.last + 1
        set: {last: message.n}

matrix:
  producer: {template: producer, pipes: {jobs: bench-stream}}
  consumer: {template: consumer, pipes: {jobs: bench-stream}}

properties:
  all-arrive-in-order:
    finally: consumer.last == messages
