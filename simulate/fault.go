package simulate

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// A FaultKind is what a fault does to its hosts.
type FaultKind uint8

const (
	// Crash stops hosts for good.
	Crash FaultKind = iota
	// Restart takes hosts down. They come up again with only their durable variables.
	Restart
	// Partition splits some hosts from all the others, until the split heals.
	Partition
)

func (k FaultKind) String() string { return [...]string{"crash", "restart", "partition"}[k] }

// A Fault strikes some hosts: once, or again and again at random.
type Fault struct {
	Kind   FaultKind
	Target Target
	// At is the tick of a fault that strikes once. If no host then fits its Target, it waits for one.
	At int64
	// Mean, if At is 0, is the mean time between strikes. One that finds no host is skipped.
	Mean int64
	// Lasts is how many ticks a host is down, or a split lasts.
	Lasts int64
}

// A Target picks hosts. The zero Target picks all that run.
type Target struct {
	// Hosts and Names, if either is set, list the hosts that may be picked.
	Hosts []int
	Names []string
	// Variable, if set, picks the running hosts in which it has Value. That is written as
	// traces show it, but needs no quotes, and its letter case does not matter.
	Variable, Value string
	// Any draws one among those hosts, or for a partition from one to half of them.
	Any bool
}

// String writes the fault as a flag of dq-sim would give it, such as "restart role=leader@5000+300".
func (f Fault) String() string {
	when := strconv.FormatInt(f.At, 10)
	if f.At == 0 && f.Mean != 0 {
		when = fmt.Sprintf("random:%d", f.Mean)
	}
	if f.Kind != Crash {
		when += fmt.Sprintf("+%d", f.Lasts)
	}
	return fmt.Sprintf("%s %s@%s", f.Kind, f.Target, when)
}

func (t Target) String() string {
	var parts []string
	for _, id := range t.Hosts {
		parts = append(parts, strconv.Itoa(id))
	}
	parts = append(parts, t.Names...)
	if t.Variable != "" {
		parts = append(parts, t.Variable+"="+t.Value)
	}
	if t.Any {
		return strings.TrimSuffix("any:"+strings.Join(parts, ","), ":")
	}
	return strings.Join(parts, ",")
}

func (f *Fault) check(m *model.Model) error {
	isTick := func(n int64) bool { return n >= 1 && n <= MaxTicks }
	listed, err := f.Target.listed(m)
	switch {
	case err != nil:
		return err
	case f.Kind > Partition:
		return errors.New("its kind is unknown")
	case min(f.At, f.Mean) != 0 || !isTick(max(f.At, f.Mean)):
		return fmt.Errorf("it needs either a tick or a mean time, from 1 to %d", int64(MaxTicks))
	case f.Kind != Crash && !isTick(f.Lasts):
		return fmt.Errorf("it must last from 1 to %d ticks", int64(MaxTicks))
	case f.Kind == Partition && (m.Hosts == 1 || len(listed) == m.Hosts && !f.Target.Any && f.Target.Variable == ""):
		return errors.New("it leaves no host on the other side")
	case f.Target.Variable != "":
		return f.Target.checkVariable(m, listed)
	}
	return nil
}

// listed returns the hosts that Hosts and Names allow, in order.
func (t *Target) listed(m *model.Model) ([]int, error) {
	ids := slices.Clone(t.Hosts)
	if i := slices.IndexFunc(ids, func(id int) bool { return id < 0 || id >= m.Hosts }); i >= 0 {
		return nil, noSuchHost(m, ids[i])
	}
	for _, name := range t.Names {
		before := len(ids)
		for id := range m.Hosts {
			if isCalled(m.HostName(id), name) {
				ids = append(ids, id)
			}
		}
		if len(ids) == before {
			return nil, fmt.Errorf("no host is called %q; the first is %q", name, m.HostName(0))
		}
	}
	if ids == nil {
		for id := range m.Hosts {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

// isCalled reports whether a host has a name, or is one of a numbered group that has.
func isCalled(host, name string) bool {
	return host == name || strings.TrimRight(strings.TrimRight(host, "0123456789]"), " -_.[") == name
}

func (t *Target) checkVariable(m *model.Model, hosts []int) (err error) {
	defer engine.Catch(&err, func() string { return "the variables of a host" })
	var names []string
	for _, id := range hosts {
		n, err := m.NewNode(id, 0)
		if err != nil {
			return err
		}
		for _, v := range n.Variables() {
			if strings.EqualFold(v.Name, t.Variable) {
				return nil
			}
			if !slices.Contains(names, v.Name) {
				names = append(names, v.Name)
			}
		}
	}
	if names == nil {
		return fmt.Errorf("no host has a variable %q, nor any other", t.Variable)
	}
	return fmt.Errorf("no host has a variable %q; there is %s", t.Variable, words.And(names))
}

// hasValue reports whether a node has the target's value, or the target asks for none.
func (t *Target) hasValue(n *engine.Node) bool {
	return t.Variable == "" || slices.ContainsFunc(n.Variables(), func(v engine.Variable) bool {
		return strings.EqualFold(v.Name, t.Variable) && strings.EqualFold(strings.Trim(engine.Format(v.Value), `"`), strings.Trim(t.Value, `"'`))
	})
}
