package engine_test

import (
	"math/rand/v2"
	"testing"

	"dq/internal/engine"
	"dq/model"
)

// A flagged host is blocked by each host whose last message said so.
type flagged struct{ blocked []bool }

func (h *flagged) Request(c *model.Ctx[bool]) { c.Await() }
func (h *flagged) Release(*model.Ctx[bool])   {}
func (h *flagged) Blocks(j int) bool          { return h.blocked[j] }

func (h *flagged) Receive(_ *model.Ctx[bool], from int, blocks bool) { h.blocked[from] = blocks }

// Three copies of a host get the same messages between the same stretches of
// polling: statement by statement, by Spin, and by a Spinner.
func TestSpinningEqualsPolling(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		hosts := 1 + r.IntN(6)
		m, err := model.New(model.Def[bool]{
			Name: "flagged", Hosts: hosts, EntryPerSender: seed%2 == 0,
			Host: func(int) model.Host[bool] { return &flagged{make([]bool, hosts)} },
		})
		if err != nil {
			t.Fatal(err)
		}
		var e engine.Effects
		var nodes [3]*engine.Node
		for i := range nodes {
			if nodes[i], err = m.NewNode(int(seed/2)%hosts, 1); err != nil {
				t.Fatal(err)
			}
			nodes[i].Request(&e)
		}
		plain, spun, counted := nodes[0], nodes[1], nodes[2]
		spinner := engine.NewSpinner(counted)
		spinner.Follow(&e, -1)
		for round := 0; plain.Polling() && round < 40; round++ {
			from, message := r.IntN(hosts), engine.MessageOf(r.Uint64N(2), 0, "")
			for _, n := range nodes {
				n.Receive(&e, from, 0, message)
			}
			if spinner.Heeds(from) {
				spinner.Follow(&e, from)
			}
			left, spinning := spinner.UntilEntry(), plain.Spinning()
			statements, entered := r.Int64N(1+r.Int64N(40)), int64(0)
			for i := int64(1); i <= statements && entered == 0; i++ {
				if err := plain.Do(&e, engine.Move{Kind: engine.PollMove}, engine.Message{}, model.StatementGrain); err != nil {
					t.Fatal(err)
				} else if e.Entered {
					entered = i
				}
			}
			if got := spun.Spin(statements); got != entered || spun.Loop != plain.Loop || spun.Phase != plain.Phase {
				t.Fatalf("seed %d: Spin(%d) = %d at %+v, want %d at %+v", seed, statements, got, spun.Loop, entered, plain.Loop)
			}
			if spinning != (left == engine.Forever) || entered > 0 && left != entered || entered == 0 && !spinning && left <= statements {
				t.Fatalf("seed %d: UntilEntry = %d, but of %d statements it entered at %d", seed, left, statements, entered)
			}
			spinner.Pass(statements)
		}
	}
}
