package conform

import (
	"errors"
	"os"
	"strings"
	"testing"

	"dq/model"
	"dq/proofs/internal/proof"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/ricart"
)

var files = os.DirFS("../..")

var protocols = map[proof.Proof]*model.Protocol{
	proof.Lamport:          lamport.Protocol,
	proof.LamportStatement: lamport.Protocol,
	proof.RicartAgrawala:   ricart.Protocol,
	proof.Maekawa:          maekawa.Protocol,
}

const quickRounds = 4

func agree(t *testing.T, p proof.Proof, settings model.Settings, rounds int) Coverage {
	t.Helper()
	s, err := p.Load(files)
	if err != nil {
		t.Fatal(err)
	}
	seen, err := Check(Mirrors[p.Name], s, protocols[p], settings, rounds)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("%+v", seen)
	for _, step := range s.Steps() {
		if seen.Steps[step] == 0 {
			t.Errorf("step %s was never compared", step)
		}
	}
	return seen
}

func TestProofsAndCodeAllowTheSameTransitions(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector, and nothing here is concurrent")
	}
	// These are dq-check's counts for 2 hosts with 2 requests, on each proof's network, in results.md.
	states := map[proof.Proof]int{proof.Lamport: 2417, proof.LamportStatement: 44025, proof.RicartAgrawala: 179, proof.Maekawa: 263}
	for _, p := range proof.All {
		t.Run(p.Name, func(t *testing.T) {
			if seen := agree(t, p, nil, quickRounds); seen.Exhausted != states[p] {
				t.Errorf("compared %d states of 2 hosts, want %d", seen.Exhausted, states[p])
			}
		})
	}
}

func TestOtherVariantsAreNotMistakenForTheProvedOnes(t *testing.T) {
	for _, c := range []struct {
		proof    proof.Proof
		protocol *model.Protocol
		settings model.Settings
	}{
		{proof.Lamport, lamport.Preemptive, nil},
		{proof.RicartAgrawala, ricart.Protocol, model.Settings{"k": "2"}},
		{proof.Maekawa, maekawa.Basic, nil},
		{proof.Maekawa, maekawa.Original, nil},
	} {
		s, err := c.proof.Load(files)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := Check(Mirrors[c.proof.Name], s, c.protocol, c.settings, quickRounds); !errors.Is(err, ErrDiffer) {
			t.Errorf("%s %v beside the proof %s: %v", c.protocol.Name, c.settings, c.proof.Name, err)
		}
	}
}

// A mutation replaces one piece of text on one side.
type mutation struct {
	proof          proof.Proof
	name, old, new string
}

func (m mutation) apply(t *testing.T, text string) string {
	t.Helper()
	if n := strings.Count(text, m.old); n != 1 {
		t.Fatalf("%s, %s: the text to replace, %q, is there %d times", m.proof.Name, m.name, m.old, n)
	}
	return strings.Replace(text, m.old, m.new, 1)
}

var proofMutations = []mutation{
	{proof.Lamport, "tickets start at 1", "initial.ticket ((i Host)) Int 0", "initial.ticket ((i Host)) Int 1"},
	{proof.Lamport, "only host 0 requests", "request.guard () Bool (= (phase me) Idle)", "request.guard () Bool (and (= me 0) (= (phase me) Idle))"},
	{proof.Lamport, "tickets are bounded", "request.guard () Bool (= (phase me) Idle)", "request.guard () Bool (and (< (ticket me) 20) (= (phase me) Idle))"},
	{proof.Lamport, "a waiting host releases", "release.guard () Bool (= (phase me) Transmitting)", "release.guard () Bool (active me)"},
	{proof.Lamport, "a step that the code lacks", "(define-fun release.guard", "(define-fun skip.guard () Bool true) (define-fun release.guard"},
	{proof.Lamport, "no FIFO", "in-order () Bool (= position 0)", "in-order () Bool true"},
	{proof.Lamport, "no ack guard", "(and (= j (sender incoming)) stored)", "(= j (sender incoming))"},
	{proof.Lamport, "no tie-break", "(or (< s t) (and (= s t) (< i j)))", "(< s t)"},
	{proof.Lamport, "no maximum", "(max (ticket me) (stamp incoming))", "(ticket me)"},
	{proof.Lamport, "an ack has the old ticket", "(Message Ack me receive.ticket)", "(Message Ack me (ticket me))"},
	{proof.Lamport, "a message is not removed", "receive.takes () Bool true", "receive.takes () Bool false"},
	{proof.Lamport, "a queue does not move up", "(slot i j (+ k 1))", "(slot i j k)"},
	{proof.Lamport, "a fourth host is not waited for", "(and (host j) (distinct j me))", "(and (host j) (< j 3) (distinct j me))"},
	{proof.LamportStatement, "the loop skips the last host", "(< (index me) N)", "(< (+ (index me) 1) N)"},
	{proof.LamportStatement, "the loop never goes round", "loop-again.at () Statement AtReset", "loop-again.at () Statement AtWhile"},
	{proof.LamportStatement, "no handler within the loop", "(in-flight from me position) in-order)", "(in-flight from me position) in-order (distinct (at me) AtCompare))"},
	{proof.RicartAgrawala, "FIFO only", "(in-flight from me position) (= incoming Reply)", "(in-flight from me position) (= position 0) (= incoming Reply)"},
	{proof.RicartAgrawala, "no maximum", "(max (highest me) (number incoming))", "(highest me)"},
	{proof.RicartAgrawala, "one reply is enough", "(= (phase me) Waiting) all-have-replied", "(= (phase me) Waiting)"},
	{proof.RicartAgrawala, "deferred replies are not sent", "(ite (deferred me to) Reply Nothing)", "Nothing"},
	{proof.RicartAgrawala, "a lone host waits", "(ite (= N 1) Transmitting Waiting)", "Waiting"},
	{proof.Maekawa, "quorums are assumed to be everyone", "(exists ((a Host)) (and (host a) (member i a) (member j a)))", "(member i j)"},
	{proof.Maekawa, "a displaced request is not told", "(only to best Failed)", "Nothing"},
	{proof.Maekawa, "the worst request is served", "(not (before (queue me j) j (queue me best) best))", "(not (before (queue me best) best (queue me j) j))"},
	{proof.Maekawa, "votes go back without a failure", "(exists ((a Host)) (and (host a) (failed me a)))", "true"},
	{proof.Maekawa, "a stale INQUIRE is kept", "(= (phase me) Waiting) (votes me a))", "(= (phase me) Waiting))"},
}

func TestMutatedProofsAreCaught(t *testing.T) {
	for _, m := range proofMutations {
		t.Run(m.proof.Name+"/"+m.name, func(t *testing.T) {
			text, err := m.proof.Text(files)
			if err != nil {
				t.Fatal(err)
			}
			s, err := proof.Read(m.apply(t, text))
			if err != nil {
				t.Fatal(err)
			}
			if _, err = Check(Mirrors[m.proof.Name], s, protocols[m.proof], nil, quickRounds); !errors.Is(err, ErrDiffer) {
				t.Errorf("got %v, want a difference", err)
			}
		})
	}
}
