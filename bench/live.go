package main

import (
	"context"
	"encoding/json"

	"dq/live/rabbit"
)

// Real runs, with logging off.
func init() {
	for _, c := range []struct {
		name, args string
		floor      float64
	}{
		{"maekawa", "-p maekawa 4 --requests 100000", 300_000},
		{"stream", "bench/live/stream.yml --set messages=1000000", 300_000},
		{"one-ball", "bench/live/relay.yml --set balls=1 --set hops=500000", 300_000},
		{"judged", "bench/live/ring.yml 3", 150_000}, // half of its time goes to its property
	} {
		ours := realRun(c.args)
		ours.env = []string{"DQ_AMQP_URL="}
		register(benchmark{name: "run/" + c.name, runs: 3, ours: ours, targets: []target{perSecond("deliveries", c.floor, 0)}})
	}
	register(benchmark{
		name: "run/rabbit-bare-go", runs: 3, setup: startBroker,
		ours: realRun("bench/live/stream.yml"), peer: delivering(goMain("./bench/live/bare")),
		targets: []target{timesAsFast(0.7, 0), perSecond("deliveries", 0, 0)},
	}, benchmark{
		name: "run/rabbit-aio-pika", runs: 3, setup: startBroker,
		ours: realRun("bench/live/relay.yml"), peer: delivering(installed("/usr/bin/python3", "bench/live/relay.py", "256", "30")),
		targets: []target{timesAsFast(3, 0), perSecond("deliveries", 0, 0)},
	})
}

func realRun(args string) job {
	return delivering(dq("dq-run " + args + " -v CRITICAL --json").printing(`"ended":"rest"`))
}

// delivering takes a job's own word for its time, which leaves out starting and connecting.
func delivering(j job) job {
	j.measure = func(output []byte, s *sample) error {
		var report struct{ Deliveries, Seconds float64 }
		err := json.Unmarshal(output, &report)
		s.work = report.Deliveries
		if !*cpuTime {
			s.seconds = report.Seconds
		}
		return err
	}
	return j
}

func startBroker(b *benchmark) (stop func(), err error) {
	broker, err := rabbit.Start(context.Background(), 0)
	if err != nil {
		return nil, err
	}
	b.ours.env = []string{"DQ_AMQP_URL=" + broker.URL()}
	b.peer.env = b.ours.env
	return broker.Stop, nil
}
