package sweep_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"dq/internal/engine"
	"dq/model"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/simulate"
	"dq/simulate/sweep"
)

func Example() {
	plan := sweep.Plan{Runs: 4}
	for _, hosts := range []int{5, 12} {
		build := func() (*model.Model, error) { return lamport.Protocol.New(hosts, nil) }
		plan.Points = append(plan.Points, sweep.Point{Build: build, Config: simulate.Defaults(200_000)})
	}
	rows, err := plan.Rows(context.Background())
	if err != nil {
		panic(err)
	}
	for _, r := range rows {
		if r.Overloaded() {
			fmt.Println(r.Hosts, "hosts: overloaded")
		} else {
			fmt.Printf("%d hosts: %.0f to %.0f ticks\n", r.Hosts, *r.Delay.Low, *r.Delay.High)
		}
	}
	// Output:
	// 5 hosts: 68 to 71 ticks
	// 12 hosts: overloaded
}

func point(p *model.Protocol, hosts int, c simulate.Config) sweep.Point {
	return sweep.Point{Build: func() (*model.Model, error) { return p.New(hosts, nil) }, Config: c, Size: hosts}
}

// seeds is a plan of one run for each of some seeds.
func seeds(n int, p sweep.Point) (plan sweep.Plan) {
	for seed := range n {
		p.Config.Seed = uint64(seed + 1)
		plan.Points = append(plan.Points, p)
	}
	return plan
}

func rowsOf(t testing.TB, plan sweep.Plan) []*sweep.Row {
	t.Helper()
	rows, err := plan.Rows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func asJSON(t testing.TB, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// mixed has a steady point, an overloaded one and one that deadlocks in some runs.
func mixed() sweep.Plan {
	c := simulate.Defaults(60_000)
	c.Kinds, c.RunOn = true, false
	return sweep.Plan{Runs: 5, Points: []sweep.Point{point(lamport.Protocol, 4, c), point(lamport.Protocol, 14, c), point(maekawa.Basic, 3, c)}}
}

func TestRowsAreTheSameAtAnyWorkers(t *testing.T) {
	plan := mixed()
	plan.Workers = 1
	want := asJSON(t, rowsOf(t, plan))
	for _, plan.Workers = range []int{2, 7} {
		if got := asJSON(t, rowsOf(t, plan)); got != want {
			t.Errorf("with %d workers:\n%s\nwith one:\n%s", plan.Workers, got, want)
		}
	}
}

// A soloist needs nobody's permission. Alone, it is a queue with a fixed time of service.
type soloist struct{}

func (*soloist) Receive(*model.Ctx[int], int, int) {}
func (*soloist) Request(c *model.Ctx[int])         { c.Tick(1); c.Enter() }
func (*soloist) Release(c *model.Ctx[int])         { c.Tick(1) }

var solo = &model.Protocol{Name: "solo", Build: func(int, model.Settings) (*model.Model, error) {
	return model.New(model.Def[int]{Name: "solo", Hosts: 1, Host: func(int) model.Host[int] { return new(soloist) }})
}}

// The Geo/D/1 queue has an event in each tick with the chance p, and serves one in d
// ticks. Its mean wait is pd(d-1)/2(1-pd).
func TestIntervalsCoverTheMeanWaitOfAQueue(t *testing.T) {
	const p, d, ticks, trials = 0.03, 20, 300_000, 100
	var plan sweep.Plan
	for seed := range uint64(trials) {
		random, events := rand.New(rand.NewPCG(seed, 0)), []simulate.Event(nil)
		for tick := int64(0); tick < ticks; tick += 1 + int64(math.Log(1-random.Float64())/math.Log(1-p)) {
			events = append(events, simulate.Event{Tick: tick})
		}
		c := simulate.Defaults(ticks)
		c.Script, c.Hold = simulate.NewScript(events...), d-2 // the request and the release take a tick each
		plan.Points = append(plan.Points, point(solo, 1, c))
	}
	want, covered := 1+p*d*(d-1)/(2*(1-p*d)), 0
	for _, r := range rowsOf(t, plan) {
		if r.Delay.Low != nil && *r.Delay.Low <= want && want <= *r.Delay.High {
			covered++
		}
	}
	if covered < 90 || covered > 99 {
		t.Errorf("%d of %d intervals cover the mean delay, %v", covered, trials, want)
	}
}

func TestCapacityOfAQueueIsOneOverItsService(t *testing.T) {
	c := simulate.Defaults(1_000_000)
	c.Hold = 98
	r := rowsOf(t, sweep.Plan{Capacity: true, Points: []sweep.Point{point(solo, 1, c)}})[0]
	if steady, overloaded := *r.Capacity.Rate, *r.Capacity.OverloadRate; steady < 0.0090 || steady > 0.01 || overloaded < 0.01 || overloaded > 0.0105 {
		t.Errorf("the capacity is from %v to %v, and should be about 0.01", steady, overloaded)
	}
	if r.Gap != *r.Capacity.Gap || r.Steady == nil || !*r.Steady {
		t.Errorf("the row is not that of the steady gap: %s", asJSON(t, r))
	}
}

func TestCapacitySearchStartsFromWhatAnOverloadServes(t *testing.T) {
	c := simulate.Defaults(20_000_000)
	c.Hold = 19_998 // far from the first gap tried
	var runs atomic.Int64
	plan := sweep.Plan{Capacity: true, Points: []sweep.Point{point(solo, 1, c)}, Progress: func(p sweep.Progress) { runs.Store(p.Runs) }}
	found := rowsOf(t, plan)[0].Capacity
	if *found.Gap < 40_000 || *found.Gap > 48_000 || *found.OverloadGap > 40_000 || *found.OverloadGap < 36_000 || runs.Load() > 15 {
		t.Errorf("%d runs found %s, and the gap should be about 40,000", runs.Load(), asJSON(t, found))
	}
}

func TestBurstOfEventsIsNoSteadyState(t *testing.T) {
	c := simulate.Defaults(10_000_000)
	c.Script = simulate.NewScript(make([]simulate.Event, 500)...)
	if r := rowsOf(t, seeds(1, point(lamport.Protocol, 2, c)))[0]; r.Steady != nil || r.Delay.Low != nil || r.Delay.Count != 500 {
		t.Errorf("got %s", asJSON(t, r))
	}
}

func TestPrecision(t *testing.T) {
	plan := sweep.Plan{Precision: 0.005, Points: []sweep.Point{point(lamport.Protocol, 5, simulate.Defaults(100_000))}}
	r := rowsOf(t, plan)[0]
	if r.Imprecise() || r.Runs <= sweep.MinPrecisionRuns || r.Runs > 100 {
		t.Errorf("got %s", asJSON(t, r))
	}
	plan.Precision, plan.Runs = 0, r.Runs
	if fixed := rowsOf(t, plan)[0]; asJSON(t, fixed.Delay) != asJSON(t, r.Delay) {
		t.Errorf("as many fixed runs give %s, not %s", asJSON(t, fixed.Delay), asJSON(t, r.Delay))
	}
}

func TestFailureNamesTheEarliestRun(t *testing.T) {
	c := simulate.Defaults(3000)
	c.RunOn = false
	r := rowsOf(t, sweep.Plan{Runs: 40, Points: []sweep.Point{point(maekawa.Basic, 3, c)}})[0]
	var failed []sweep.Failure
	for c.Replication = range 40 {
		failed = append(failed, rowsOf(t, seeds(1, point(maekawa.Basic, 3, c)))[0].Failures...)
	}
	if len(failed) < 2 || len(failed) == 40 {
		t.Fatalf("%d runs of 40 fail, so the test shows nothing", len(failed))
	}
	failed[0].Runs = len(failed)
	if asJSON(t, r.Failures) != asJSON(t, failed[:1]) || r.Delay.Mean != nil || r.MessagesPerEntry != nil {
		t.Errorf("got %s, want the failure %s and no means", asJSON(t, r), asJSON(t, failed[0]))
	}
}

func TestStopKeepsTheFinishedRuns(t *testing.T) {
	ctx, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	plan := sweep.Plan{Runs: 1000, Workers: 2, Points: []sweep.Point{point(lamport.Protocol, 3, simulate.Defaults(10_000))}}
	plan.Progress = func(p sweep.Progress) {
		if p.Runs >= 5 {
			stop(errors.New("enough"))
		}
	}
	rows, err := plan.Rows(ctx)
	if err != nil || rows[0].Stopped != "enough" || rows[0].Runs < 5 || rows[0].Runs > 7 || rows[0].Delay.Mean == nil {
		t.Errorf("got %s, %v", asJSON(t, rows), err)
	}
}

// A gambler has a fault that depends on what is drawn.
type gambler struct{ soloist }

func (*gambler) Request(c *model.Ctx[int]) {
	if c.Choose(50) == 0 {
		panic("unlucky")
	}
	c.Enter()
}

func TestFaultIsThatOfTheEarliestRun(t *testing.T) {
	build := func() (*model.Model, error) {
		return model.New(model.Def[int]{Name: "gamble", Hosts: 1, Host: func(int) model.Host[int] { return new(gambler) }})
	}
	earliest := map[int]bool{}
	for _, workers := range []int{1, 2, 16} {
		plan := sweep.Plan{Runs: 500, Workers: workers, Points: []sweep.Point{{Build: build, Config: simulate.Defaults(2000)}}}
		_, err := plan.Rows(t.Context())
		e, ok := errors.AsType[*sweep.RunError](err)
		if _, isFault := errors.AsType[*engine.Bug](err); !ok || !isFault {
			t.Fatalf("got %v, want a fault", err)
		}
		earliest[e.Setting.Replication] = true
	}
	if len(earliest) != 1 {
		t.Errorf("the run named depends on the workers: %v", earliest)
	}
}

// A glutton takes up memory.
type glutton struct {
	soloist
	Ballast []byte `dq:"-"`
}

func TestRunsThatDoNotFitTogetherArePlayedAlone(t *testing.T) {
	const runs, ballast = 4, 128 << 20
	var made atomic.Int32
	together := make(chan struct{})
	host := func(int) model.Host[int] {
		g := &glutton{Ballast: make([]byte, ballast)}
		// model.New makes the first. The next wait until they all hold their memory.
		if n := made.Add(1); n == 1+runs {
			close(together)
		} else if n > 1 {
			<-together
		}
		return g
	}
	c := simulate.Defaults(20_000_000)
	c.Memory = 2 * ballast
	build := func() (*model.Model, error) { return model.New(model.Def[int]{Name: "glutton", Hosts: 1, Host: host}) }
	r := rowsOf(t, sweep.Plan{Runs: runs, Workers: runs, Points: []sweep.Point{{Build: build, Config: c}}})[0]
	if r.Runs != runs || r.Stopped != "" || made.Load() == 1+runs {
		t.Errorf("after making %d hosts, got %s", made.Load(), asJSON(t, r))
	}
}

// Two hosts take the fewest steps for a transmission, so statistics weigh the most there.
func BenchmarkStatistics(b *testing.B) {
	for _, meanOnly := range []bool{true, false} {
		b.Run(fmt.Sprint("meanOnly=", meanOnly), func(b *testing.B) {
			c := simulate.Defaults(50_000_000)
			c.Host = simulate.AllHosts
			for b.Loop() {
				rowsOf(b, sweep.Plan{MeanOnly: meanOnly, Points: []sweep.Point{point(lamport.Protocol, 2, c)}})
			}
		})
	}
}
