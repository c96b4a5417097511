# Every key of the format, once, with as little as can depend on its value.
version: 1
about: all the keys
parameters:
  short: 1
  number: {default: 1, min: 0, max: 3, about: a number}
  word: {default: x, values: [x]}
capacity: 1
functions: "def one(): return 1"
templates:
  busy:
    variables: {x: 0}
    durable: [x]
    in_pipes: [x]
    out_pipes: [x]
    functions: "def two(): return 2"
    init: ["emit(x=1)", {do: 'call("get")'}]
    rules:
      hear: {pipe: x, on: message, if: "True", cost: 1, send: {pipe: x, message: {x: 1}}, set: {x: 1}}
      tick: {timer: x, when: "True", do: [pass], actions: {send: [{pipe: x}]}}
  idle:
    one_shot: true
    rules: {ignored: {do: pass}}
matrix:
  tree: {template: idle, count: 2, links: tree, fanout: 2}
  busy: {template: busy, links: [0], pipes: {x: queue}, variables: {x: 1}}
monitors:
  watcher: {variables: {x: 0}, functions: "def two(): return 2", init: pass, rules: {note: {if: "True", do: pass, set: {x: 1}}}}
properties:
  first: {always: "True"}
  second: {finally: "True"}
  third: {sometimes: "True"}
  fourth: {whenever: "True", eventually: "True"}
  fifth: {linearizable: register}
  sixth: {linearizable: {variables: {x: 0}, operations: {get: pass}}}
constraint: {bound: "True"}
