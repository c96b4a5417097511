package spec_test

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"testing"

	"dq/internal/engine"
	"dq/model"
)

func expectMirrored(t *testing.T, m *model.Model, steps int) {
	t.Helper()
	for seed := range uint64(4) {
		if err := mirror(m, seed, steps); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}

// paperRaft has next indices, single entries and rejections.
const paperRaft = `
templates:
  server:
    variables: {term: 0, voted: -1, log: [], role: follower, commit: 0, votes: set(), next: {}, match: {}}
    durable: [term, voted, log]
    functions: |
      def term_at(index):
        return self.log[index - 1]["term"] if 0 < index <= len(self.log) else 0
      def replicate(to):
        previous = self.next[to] - 1
        send(to, kind="append", term=self.term, index=previous, last=term_at(previous), entries=self.log[previous:previous + 1])
      def observe(m):
        if m.term > self.term:
          self.term, self.voted, self.role = m.term, -1, "follower"
    rules:
      stand:
        on: event
        when: self.term < 2
        do: |
          self.term, self.role, self.voted, self.votes = self.term + 1, "candidate", self.number, {self.number}
          send(set(server) - self.votes, kind="ask", term=self.term, candidate=self.number)
      beat:
        on: event
        when: self.role == "leader"
        do: |
          for peer in sorted(self.peers):
            replicate(peer)
      any:
        do: |
          observe(message)
          if message.kind == "ask":
            granted = message.term == self.term and (self.voted < 0 or self.voted == message.candidate)
            if granted:
              self.voted = message.candidate
            send(message.candidate, kind="vote", term=self.term, ok=granted)
          elif message.kind == "vote":
            if message.ok and self.role == "candidate" and message.term == self.term:
              self.votes |= {message.sender}
              if len(self.votes) > N // 2:
                self.role = "leader"
                self.log.append({"term": self.term, "by": self.number})
                for peer in self.peers:
                  self.next[peer] = len(self.log)
                self.match = {peer: 0 for peer in self.peers}
          elif message.kind == "append":
            ok = message.term == self.term and term_at(message.index) == message.last
            if ok:
              self.log = self.log[:message.index] + list(message.entries)
            send(message.sender, kind="appended", term=self.term, ok=ok, index=message.index + len(message.entries))
          elif self.role == "leader" and message.ok:
            self.match[message.sender], self.next[message.sender] = message.index, message.index + 1
            self.commit = sorted([len(self.log)] + list(self.match.values()))[N // 2]
          elif self.role == "leader":
            self.next[message.sender] = max(1, self.next[message.sender] - 1)
matrix:
  server: {template: server, count: N}
properties:
  one-leader:
    always: all(a == b or a.term != b.term for a in nodes for b in nodes if a.role == b.role == "leader")
`

func TestConsensusIsAlike(t *testing.T) {
	for _, c := range []struct{ name, text, unlike string }{
		{"raft", read(t, "../bench/baselines/raft.yml"), ""},
		{"two-phase", read(t, "../bench/baselines/two-phase.yml"), ""},
		{"paxos", read(t, "../bench/baselines/paxos.yml"), "the proposer nodes are not alike, since line 30 computes with their numbers"},
		{"the paper's raft", paperRaft, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := build(t, c.text, 3, nil)
			if fmt.Sprint(m.Alike) != "[[0 1 2]]" || !m.AlikeProven || strings.Join(m.Unlike, "") != c.unlike {
				t.Fatalf("got %+v", m.Likeness)
			}
			expectMirrored(t, m, 60)
		})
	}
}

// nearlyAlike has the property on line 2, the links on line 3, and the code from line 13.
const nearlyAlike = `properties:
  p: {sometimes: '%s'}
matrix: {peer: {template: peer, count: N, links: %s}, boss: {template: boss}}
templates:
  boss: {rules: {ignore: {}}}
  peer:
    variables: {v: null, n: 0, s: set(), l: [], d: {}}
    rules:
      greet: {on: event, do: 'broadcast(kind="hello", n=1)'}
      hear:
        if: message.kind == "hello"
        do: |
          %s
      other: {if: message.kind != "hello"}
`

func buildNearlyAlike(t *testing.T, property, links, code string) *model.Model {
	t.Helper()
	return build(t, fmt.Sprintf(nearlyAlike, property, links, strings.ReplaceAll(code, "\n", "\n          ")), 3, nil)
}

func TestCodeThatKeepsNodesAlike(t *testing.T) {
	for _, code := range []string{
		"self.v = (message.n, message.sender)\nself.n = self.v[0] + 1",
		"self.s.add((message.sender, self.number))",
		"self.d.setdefault(message.sender, set()).add(self.number)",
		"self.l.append(message)",
		"self.s.add(message)",
		"self.v = choose(self.peers)",
		"send(choose(N), kind='x')",
		"for i in range(N):\n  if i != self.number:\n    send(i, kind='x', n=self.number)",
		"send(message.sender, message, kind='x', to=[self.number, boss])",
		"for p in self.peers:\n  if p in self.s:\n    self.n += 1\nself.s.add(message.sender)",
		"self.s.add(message.sender)\nfor p in self.s:\n  if p == self.v:\n    return\nself.v = message.sender",
		"counts = []\nfor p in peer:\n  counts.append(self.d.get(p, 0))\nself.d[message.sender] = max(counts) + 1",
		"self.v = boss if self.v == message.sender else message.sender",
	} {
		m := buildNearlyAlike(t, "any(b.number in a.d for a in peer for b in nodes)", "[peer, boss]", code)
		if m.Alike == nil || !m.AlikeProven {
			t.Errorf("%s\ngot %+v", code, m.Likeness)
			continue
		}
		expectMirrored(t, m, 25)
	}
}

func TestWhatTellsNodesApart(t *testing.T) {
	for _, c := range []struct{ property, links, code, want string }{
		{code: "pass\nself.n = self.number + 1", want: "line 14 computes with their numbers"},
		{code: "self.n = int(message.sender < self.number)", want: "line 13 orders their numbers"},
		{code: "self.l.append((1, message.sender))\nself.l.sort()", want: "line 14 orders their numbers"},
		{code: "self.v = min(self.peers)", want: "line 13 orders their numbers"},
		{code: "self.n = int(self.number > 0)", want: "line 13 orders their numbers"},
		{code: "self.n = int(self.number == 2)", want: "line 13 singles one out by its number"},
		{code: "send(1, kind='x')", want: "line 13 singles one out by its number"},
		{code: "self.n = message.sender", want: "line 7 singles one out by its number"},
		{code: "send(len(self.l), kind='x')", want: "line 13 mixes their numbers with other numbers"},
		{code: "self.v = self.v == message.sender", want: "line 13 mixes their numbers with True and False"},
		{code: "if not self.v:\n  self.v = message.sender", want: "line 13 tests a node's number for truth, which singles out node 0"},
		{code: "self.n = [4, 5, 6][message.sender]", want: "line 13 indexes a list by their numbers"},
		{code: "send(peer[0], kind='x')", want: "line 13 picks by position among them"},
		{code: "self.v = set(self.peers).pop()", want: "line 13 picks by position among them"},
		{code: "self.l = sorted(self.peers)", want: "line 13 keeps a list in the order of their numbers"},
		{code: "for p in self.peers:\n  self.l.append(p)", want: "line 14 keeps a list in the order of their numbers"},
		{code: "send(boss, kind='x', all=self.peers)", want: "line 13 keeps a list in the order of their numbers"},
		{code: "self.v = 'n%d' % message.sender", want: "line 13 computes with their numbers"},
		{code: "self.v = str([self.number])", want: "line 13 makes text of their numbers"},
		{code: "self.v = self.name", want: "line 13 reads their names"},
		{code: "call('put', value=self.number)\nabandon()", want: "line 13 puts their numbers in an operation"},
		{property: "peer[1].n == 0", want: "line 2 picks by position among them"},
		{property: "all(a.number != 1 for a in nodes)", want: "line 2 singles one out by its number"},
		{property: `any(a.name == "peer1" for a in nodes)`, want: "line 2 reads their names"},
		{property: "max(peer, key=lambda a: a.n).v is None", want: "line 2 depends on the order of their numbers"},
		{property: "[a.n for a in peer] == [0, 0, 1]", want: "line 2 depends on the order of their numbers"},
		{links: "ring", want: "line 3 links them as a ring"},
		{links: "[0, boss]", want: "line 3 links them differently"},
	} {
		m := buildNearlyAlike(t, cmp.Or(c.property, "True"), cmp.Or(c.links, "all"), cmp.Or(c.code, "pass"))
		if want := "the peer nodes are not alike, since " + c.want; m.Alike != nil || strings.Join(m.Unlike, "") != want {
			t.Errorf("%+v\ngot %+v", c, m.Likeness)
		}
	}
}

// The analysis leaves these to the checker. Each does depend on the order, which shows that mirror can fail.
func TestLoopsThatDependOnOrderAreNotProven(t *testing.T) {
	for _, code := range []string{
		"for p in peer:\n  self.v = p",
		"for p in peer:\n  send(p, kind='x')\n  break",
		"for p in peer:\n  send(boss, kind='x', p=p)",
		"for p in peer:\n  self.d[p] = len(self.d)",
		"for p in peer:\n  last = p\nself.v = last",
		"last = None\nfor p in peer:\n  self.d[p] = last\n  last = p",
		"self.s.update(p for p in peer if not self.s)",
		"self.d = {1: p for p in peer}",
		"self.v = max(peer, key=lambda p: 0)",
	} {
		m := buildNearlyAlike(t, "True", "all", code)
		if m.Alike == nil || m.AlikeProven {
			t.Errorf("%s\ngot %+v", code, m.Likeness)
		}
		if errors.Join(mirror(m, 1, 25), mirror(m, 2, 25), mirror(m, 3, 25), mirror(m, 4, 25)) == nil {
			t.Errorf("%s\nthe order made no difference", code)
		}
	}
}

func TestRenamingManyToOneForgetsTheNumbers(t *testing.T) {
	m := buildNearlyAlike(t, "True", "all", "self.d[message.sender] = len(self.d)\nself.s.add(message.sender)")
	hearing := func(senders ...int) []byte {
		w, err := engine.Initial(m, engine.Scope{}, nil)
		for _, from := range senders {
			err = errors.Join(err, w.Apply(engine.Move{Kind: engine.EventMove, Host: from, Name: "greet"}))
			err = errors.Join(err, w.Apply(engine.Move{Kind: engine.ReceiveMove, Host: 0, From: from}))
		}
		if err != nil {
			t.Fatal(err)
		}
		return w.Nodes[0].AppendRenamed(nil, []int{0, 200, 200, 3})
	}
	if !bytes.Equal(hearing(1, 2), hearing(2, 1)) || !bytes.Equal(hearing(1), hearing(2)) {
		t.Error("the result depends on the numbers")
	}
	if bytes.Equal(hearing(1, 2), hearing(1)) {
		t.Error("two nodes count as one")
	}
}
