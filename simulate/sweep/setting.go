package sweep

import (
	"cmp"
	"strconv"

	"dq/model"
	"dq/simulate"
)

// A Setting says what was run. It is stored in shares, so see Share.Checksum before adding a field.
type Setting struct {
	Protocol    string         `json:"protocol"`
	Settings    model.Settings `json:"settings,omitempty"`
	Reliable    bool           `json:"reliable"`
	Lock        bool           `json:"lock"`  // the model has a critical section
	Hosts       int            `json:"hosts"` // N; a model may add hosts of its own
	Ticks       int64          `json:"ticks"`
	Seed        uint64         `json:"seed"`
	Replication int            `json:"replication"` // of the first run
	Host        string         `json:"host"`        // a number, or "all"
	Gap         int64          `json:"gap"`
	Scripted    bool           `json:"scripted"` // the events come from a script, not from Gap
	Hold        int64          `json:"hold"`
	Latency     int64          `json:"latency"`
	Jitter      int64          `json:"jitter"`
	Loss        float64        `json:"loss"`
	Topology    string         `json:"topology"`
	Send        string         `json:"send"`
	Unordered   bool           `json:"unordered"`
	Warmup      int64          `json:"warmup"`
	Precision   float64        `json:"precision,omitempty"`
	Cost        string         `json:"cost,omitempty"`
	Arrivals    string         `json:"arrivals,omitempty"`
	Inbox       int64          `json:"inbox,omitempty"`
	Faults      []string       `json:"faults,omitempty"`
	// LeftOut counts the script's events that come too late for the run.
	LeftOut int `json:"events_left_out,omitempty"`
}

// setting describes a run of the job's point, whose model may have failed to build.
func (j *job) setting(c *simulate.Config) Setting {
	point := &j.Points[j.point]
	s := Setting{
		Protocol: point.Name, Settings: point.Settings, Hosts: point.Size,
		Ticks: c.Ticks, Seed: c.Seed, Replication: c.Replication, Host: "all", Warmup: c.Warmup, Precision: j.Precision,
		Cost: c.Cost.String(), Gap: c.Gap, Arrivals: c.Arrivals.String(), Scripted: c.Script != nil, Hold: c.Hold,
		Latency: c.Latency, Jitter: c.Jitter, Loss: c.Loss, Topology: c.Topology.String(), Send: c.Card.String(),
		Unordered: c.Unordered, Inbox: c.Inbox,
	}
	if m := j.model; m != nil {
		s.Protocol, s.Settings = cmp.Or(point.Name, m.Origin.Protocol), m.Origin.Settings
		s.Reliable, s.Lock, s.Hosts = m.Layered(), m.Lock, cmp.Or(m.Origin.Hosts, m.Hosts)
	}
	if c.Host != simulate.AllHosts {
		s.Host = strconv.Itoa(c.Host)
	}
	if c.Script != nil {
		s.LeftOut = c.Script.From(c.Ticks)
	}
	for _, f := range c.Faults {
		s.Faults = append(s.Faults, f.String())
	}
	return s
}
