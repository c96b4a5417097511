about: two nodes pass balls to and fro

parameters:
  balls: {default: 256, min: 1, about: how many each node serves}
  hops: {default: 200, min: 1, about: how often each ball is received}

templates:
  relay:
    in_pipes: [input]
    out_pipes: [output]
    init:
      do: |
        for _ in range(balls):
          send("output", kind="ball", hop=1)
    rules:
      pass_on:
        pipe: input
        do: |
          if message.hop < hops:
            send("output", kind="ball", hop=message.hop + 1)

matrix:
  left: {template: relay, pipes: {input: bench-left, output: bench-right}}
  right: {template: relay, pipes: {input: bench-right, output: bench-left}}
