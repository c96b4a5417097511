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
		model.IntParam("readers", "in a check, how many of the clients may read", 2, 0, model.MaxHosts),
		model.IntParam("writes", "how many writes each client asks for", 0, 0, 1e9),
		model.IntParam("heartbeat", "ticks between heartbeats; with 0, a leader sends only those that reads need", 100, 0, 1e6),
		model.IntParam("election", "a node campaigns after one to two times so many ticks with no leader", 1000, 1, 1e6),
		model.IntParam("patience", "ticks after which a client gives a request up; 0 is never", 0, 0, 1e9),
		model.BoolParam("forget-vote", "a node does not keep its vote through a restart; unsafe", false),
	},
	Build: build,
}

type settings struct {
	terms                         uint64
	reads, writes                 int
	heartbeat, election, patience int64
	forgetVote                    bool
}

const (
	raftTimer = iota
	clientTimer
)

func build(hosts int, given model.Settings) (*model.Model, error) {
	s := settings{
		terms: uint64(given.Int("terms")), reads: given.Int("reads"), writes: given.Int("writes"),
		heartbeat: int64(given.Int("heartbeat")), election: int64(given.Int("election")),
		patience: int64(given.Int("patience")), forgetVote: given.Bool("forget-vote"),
	}
	readers := given.Int("readers")
	def := model.Def[message]{
		Name: "etcd-raft " + version, Hosts: hosts, TimerNames: []string{"raft", "client"}, RenameMessage: rename,
		Monitors:   []model.MonitorDef[message]{{Name: "freshness", New: newFreshness}},
		Properties: []model.Property{freshReads, oneLeader, fewReaders(readers)},
	}
	var voters []uint64
	for id := range uint64(hosts) {
		def.HostNames, voters = append(def.HostNames, fmt.Sprint("node", id+1)), append(voters, id+1)
	}
	if hosts >= 3 {
		def.Alike = [][]int{{0, 1, 2}} // each further node would multiply the work for a state of one node
	}
	def.Host = func(int) model.Host[message] {
		return &node{settings: s, storage: &storage{raft.NewMemoryStorage(), voters}}
	}
	return wrap.New(def, wrap.Options{
		// With elections left to dq, and no snapshots or checks of the quorum, these make no difference.
		Ignore: []string{"raft.randomizedElectionTimeout", "raft.electionElapsed", "Progress.RecentActive", "logger", "callStats"},
		// A leader takes a request again each time that the network repeats it.
		Bounds: bounds(int(s.terms)+hosts*s.writes, readers*s.reads),
	})
}
