package spec_test

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// grammar has ways to write a number (I), a collection (C), a condition (B) and a statement (S).
// Many keep nodes alike and many do not, and most differ by little.
var grammar = map[string][]string{
	"I": strings.Split(`self.number;self.number;x;x;p;p;self.v;self.v;boss;-1;self.n;len(<C>);choose(<C>);choose(N);0;2;(<I> + 1);`+
		`self.d.get(<I>, -1);self.t[0];self.t[1];self.r["a"];self.r["b"];min(<C>, default=-1);sum(<C>);(<I> if <B> else <I>);(<I> or <I>);`+
		`same(<I>);(list(<C>) + [-1])[0];max(<C>, key=lambda k: self.d.get(k, -1), default=-1);first(<C>)`, ";"),
	"C": strings.Split(`self.s;self.s;self.peers;self.peers;peer;self.l;self.d;self.d.values();range(N);range(2);[<I>, <I>];{<I>, <I>};`+
		`sorted(<C>);list(<C>);set(<C>);(set(<C>) - {<I>});(list(<C>) + [<I>]);[<I> for p in <C>];[p for p in <C> if <B>];list(<C>)[1:];`+
		`{p: <I> for p in <C>};{<I>: p for p in <C>}.values();[i for i, k in enumerate(<C>) if k == p];self.d.keys();list(reversed(list(<C>)))`, ";"),
	"B": strings.Split(`<I> == <I>;<I> != <I>;<I> in <C>;<I> in <C>;<I> < <I>;<I> >= 0;<I> > 0;bool(<I>);len(<C>) > 1;any(<B> for p in <C>);`+
		`all(<B> for p in <C>);list(<C>) == list(<C>);set(<C>) <= set(<C>);(<I>, <I>) == self.t;(<I>, <I>) <= self.t;str(<I>) == "1"`, ";"),
	"S": strings.Split(`self.v = <I>;self.v = <I>;self.n = <I>;self.n += 1;self.s.add(<I>);self.s.add(p);self.s.discard(<I>);self.s = set(<C>);`+
		`self.l.append(<I>);self.l = list(<C>);self.l.sort();self.d[<I>] = <I>;self.d[p] = <I>;self.d.pop(<I>, 0);self.t = (<I>, <I>);`+
		`self.r["a"] = <I>;self.r["b"] = <I>;x = <I>;send(p, kind="a", x=<I>);send(<I>, kind="b", x=<I>);send(<C>, kind="a", x=<I>);`+
		`send(x, kind="a" if <B> else "b", x=<I>);send(p, {"kind": "b", "x": <I>});self.s.update(k for k in <C> if len(self.s) < 2);emit(x=<I>);`+
		"if <B>:\n  <S>;if <B>:\n  return;for p in <C>:\n  <S>;for p in <C>:\n  <S>\n  <S>;for p in <C>:\n  <S>\n  if <B>: break;"+
		"for p, k in list(self.d.items()):\n  <S>;for p in self.peers:\n  <S>", ";"),
	"P": strings.Split(`all(a.v != b.number for a in peer for b in peer);any(a.number in a.s for a in peer);peer[0].n == 0;`+
		`len({a.v for a in peer}) < 2;all(a.v < 1 for a in peer);[a.n for a in peer] == sorted(a.n for a in peer);`+
		`all(a.number not in log.seen for a in peer);first([a.n for a in peer]) == 0;all(a.t[0] != a.number for a in peer);True`, ";"),
}

var hole = regexp.MustCompile(`(?m)(^ *)?<([A-Z])>`)

func expand(random *rand.Rand, text string, depth int) string {
	return hole.ReplaceAllStringFunc(text, func(found string) string {
		indent, symbol, _ := strings.Cut(found[:len(found)-1], "<")
		ways := grammar[symbol]
		way := ways[random.IntN(len(ways))]
		for tries := 0; tries < depth*depth && strings.Contains(way, "<"); tries++ {
			way = ways[random.IntN(len(ways))]
		}
		return indent + strings.ReplaceAll(expand(random, way, depth+1), "\n", "\n"+indent)
	})
}

const randomFile = `
functions: |
  def same(a):
    return a
  def first(items):
    for item in items:
      return item
    return -1
templates:
  peer:
    variables: {v: -1, n: 0, s: set(), l: [], d: {}, t: null, r: {a: -1, b: -1}}
    init:
      do: self.t = (-1, -1)
    rules:
      greet:
        on: event
        do: broadcast(kind="hello")
      hello:
        if: message.kind == "hello"
        do: |
          x, p = message.sender, self.number
          self.s.add(x)
          <S>
          <S>
      a:
        if: message.kind == "a"
        do: |
          x, p = message.x, message.sender
          <S>
      b:
        if: message.kind == "b"
        do: emit(x=message.x)
  boss: {rules: {ignore: {}}}
matrix:
  peer: {template: peer, count: N}
  boss: {template: boss}
monitors:
  log:
    variables: {seen: set()}
    rules: {note: {do: self.seen.add(message.x)}}
properties:
  some:
    sometimes: |
      <P>
`

// randomAlikeFiles is raised by the long tests.
var randomAlikeFiles = 600

func TestRandomFilesFoundAlikeAreAlike(t *testing.T) {
	var proven, refused int
	for seed := range uint64(randomAlikeFiles) {
		text := expand(rand.New(rand.NewPCG(seed, 1)), randomFile, 1)
		m := build(t, text, 3, nil)
		if m.Alike == nil || !m.AlikeProven {
			refused++
			continue
		}
		switch err := errors.Join(mirror(m, 2*seed, 20), mirror(m, 2*seed+1, 20)); {
		case err == nil:
			proven++
		case strings.Trim(strings.ReplaceAll(err.Error(), errModelFails.Error(), ""), "\n") != "":
			t.Fatalf("seed %d: %v\n%s", seed, err, text)
		}
	}
	t.Logf("%d files were alike and ran, and %d were refused", proven, refused)
	if proven < randomAlikeFiles/20 || refused < randomAlikeFiles/20 {
		t.Error("too few files of one sort")
	}
}
