// Etcd-raft checks, simulates and runs go.etcd.io/raft/v3, unchanged. docs/existing-code.md walks through it.
package main

import (
	"fmt"

	"go.etcd.io/raft/v3"

	"dq/cli"
	"dq/model"
	"dq/wrap"
)

func main() { cli.Main(protocol) }

var protocol = &model.Protocol{
	Name: "etcd-raft", About: "etcd's raft library " + version + ", with a client at each node",
	Params: []model.Param{
		model.IntParam("terms", "the last term in which a node may campaign", 2, 1, 1e9),
		model.IntParam("reads", "how many reads each client asks for", 1, 0, 1e9),
		model.IntParam("writes", "how many writes each client asks for", 0, 0, 1e9),
		model.IntParam("heartbeat", "ticks between heartbeats; an election begins after 10 to 20 times that", 100, 1, 1e6),
		model.IntParam("patience", "ticks after which a client gives a request up; 0 is never", 0, 0, 1e9),
		model.BoolParam("forget-vote", "a node does not keep its vote through a restart; unsafe", false),
	},
	Build: build,
}

type settings struct {
	terms               uint64
	reads, writes       int
	heartbeat, patience int64
	forgetVote          bool
}

const (
	raftTimer = iota
	clientTimer
)

func name(host int) string { return fmt.Sprint("node", host+1) }

func build(hosts int, given model.Settings) (*model.Model, error) {
	s := settings{
		terms: uint64(given.Int("terms")), reads: given.Int("reads"), writes: given.Int("writes"),
		heartbeat: int64(given.Int("heartbeat")), patience: int64(given.Int("patience")), forgetVote: given.Bool("forget-vote"),
	}
	var names []string
	var voters []uint64
	for host := range hosts {
		names, voters = append(names, name(host)), append(voters, uint64(host+1))
	}
	return wrap.New(model.Def[message]{
		Name: "etcd-raft " + version, Hosts: hosts, HostNames: names, TimerNames: []string{"raft", "client"},
		Host: func(int) model.Host[message] {
			return &node{settings: s, storage: &storage{raft.NewMemoryStorage(), voters}}
		},
		Monitors: []model.MonitorDef[message]{
			{Name: "freshness", New: func() model.Monitor[message] { return &freshness{owed: make([]uint64, hosts)} }},
		},
		Properties: []model.Property{freshReads, oneLeader},
	}, wrap.Options{
		// With elections left to dq, raft's own count toward one makes no difference.
		Ignore: []string{"raft.randomizedElectionTimeout", "raft.electionElapsed", "logger", "callStats"},
		// A leader queues, or counts, a request again each time that the network repeats it.
		Bounds: bounds(int(s.terms)+hosts*s.writes, hosts*s.reads),
	})
}
