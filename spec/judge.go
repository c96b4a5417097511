package spec

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"go.starlark.net/starlark"

	"dq/model"
	"dq/spec/internal/script"
)

// costlyWork is the number of operations beyond which looking a result up is quicker.
const costlyWork = 2000

// A judge evaluates one property of one system.
type judge struct {
	*property
	readings []*reading // for each node; nil if the property cannot see it
	serial   uint64     // tells its results from other judges' in the memo
	costly   atomic.Bool
	hosts    sync.Pool // on which it runs
}

// A reading is what a property reads of the nodes of one entry, and can change.
type reading struct {
	variables []int
	phase     bool
}

var judges atomic.Uint64

type result struct {
	key   string // the memo keeps only its hash
	holds bool
}

// memo holds the results of costly properties for all goroutines. It may forget any of them.
var memo = sync.OnceValue(func() *ristretto.Cache[string, result] {
	cache, err := ristretto.NewCache(&ristretto.Config[string, result]{NumCounters: 1 << 20, MaxCost: 32 << 20, BufferItems: 64})
	if err != nil {
		panic(err)
	}
	return cache
})

func (s *system) bind(p *property) model.Property {
	j := &judge{property: p, serial: judges.Add(1), readings: make([]*reading, len(s.nodes))}
	for i, e := range s.entries {
		if script.Find(p.names, "nodes", e.name) == nil {
			continue
		}
		r := new(reading)
		for _, name := range p.attributes {
			if variable := slices.Index(e.template.variables, name); variable >= 0 {
				r.variables = append(r.variables, variable)
			} else if slices.Contains(phaseFacts, name) {
				r.phase = true
			}
		}
		for k := range s.groups[i].count {
			j.readings[s.groups[i].first+k] = r
		}
	}
	j.hosts.New = func() any {
		h := s.newHost(nil)
		for _, n := range s.nodes {
			h.viewed = append(h.viewed, &view{judge: h, node: n, reading: j.readings[n.number]})
		}
		return h
	}
	view := func(n *model.Node) string {
		var room [64]byte
		return string(j.appendReading(room[:0], n))
	}
	return model.Property{Name: p.name, Kind: p.kind, Condition: model.OnViews(view, j.holds), Explain: j.explain}
}

func (j *judge) appendReading(dst []byte, n *model.Node) []byte {
	if r := j.readings[n.ID]; r != nil {
		h := n.Host().(*host)
		if r.phase {
			dst = append(dst, byte(n.Phase))
		}
		for _, variable := range r.variables {
			dst = script.Append(dst, h.frame.Variables[variable])
		}
	}
	return dst
}

// explain gives the condition, and the variables that it reads.
func (j *judge) explain(nodes []*model.Node) string {
	const shownNodes, shownLetters = 6, 60
	var parts []string
	for _, n := range nodes {
		r, h := j.readings[n.ID], n.Host().(*host)
		if r == nil || len(r.variables) == 0 && !r.phase {
			continue
		}
		if len(parts) == shownNodes {
			parts = append(parts, "…")
			break
		}
		var values []string
		if r.phase && n.Phase != model.Idle {
			values = append(values, n.Phase.String())
		}
		for _, i := range r.variables {
			value := model.Format(plain(script.Copy(h.frame.Variables[i])))
			values = append(values, h.node.template.variables[i]+"="+script.Shorten(value, shownLetters))
		}
		parts = append(parts, h.node.name+" "+cmp.Or(strings.Join(values, " "), "idle"))
	}
	text := script.Shorten(j.condition, 2*shownLetters) + " is false"
	if j.kind == model.Finally {
		text = "nothing more can happen, and " + text
	}
	if parts != nil {
		text += " (" + strings.Join(parts, ", ") + ")"
	}
	return text
}

func (j *judge) holds(views []string) bool {
	if !j.costly.Load() {
		return j.evaluate(views)
	}
	key := binary.AppendUvarint(nil, j.serial)
	for _, view := range views {
		key = append(key, view...)
	}
	r := result{key: string(key)}
	if known, ok := memo().Get(r.key); ok && known.key == r.key {
		return known.holds
	}
	r.holds = j.evaluate(views)
	memo().Set(r.key, r, int64(len(key)))
	return r.holds
}

func (j *judge) evaluate(views []string) bool {
	h := j.hosts.Get().(*host)
	h.watched = views
	h.round++
	h.frame.Begin(&j.where, false)
	holds := j.test(&h.frame)
	if h.frame.Work() > costlyWork+20*len(views) {
		j.costly.Store(true)
	}
	h.watched = nil
	j.hosts.Put(h)
	return holds
}

// A view is a node as a property sees it: the values that appendReading encoded.
type view struct {
	judge   *host
	node    *node
	reading *reading
	round   uint64 // of the evaluation that decoded the values
	phase   model.Phase
	values  []script.Value // by variable
}

func (v *view) decode() {
	v.round = v.judge.round
	data := v.judge.watched[v.node.number]
	if v.reading.phase {
		v.phase, data = model.Phase(data[0]), data[1:]
	}
	if v.values == nil {
		v.values = make([]script.Value, len(v.node.template.variables))
	}
	for _, variable := range v.reading.variables {
		v.values[variable], data = script.Decode(data)
	}
}

func (v *view) Read(attribute string) (script.Value, error) {
	if v.round != v.judge.round {
		v.decode()
	}
	t := v.node.template
	if i := slices.Index(t.variables, attribute); i >= 0 {
		return v.values[i], nil
	}
	if shape := neighbours[attribute]; shape != "" && shape != v.node.shape {
		return nil, fmt.Errorf("%s is not in a %s", v.node.name, shape)
	}
	if read := facts[attribute]; read != nil {
		return read(v.judge.system, v.node, v.phase), nil
	}
	return nil, fmt.Errorf("%s has no variable %s; leave it out with: if n.template != %q", v.node.name, attribute, t.name)
}

func (v *view) String() string        { return v.node.name }
func (v *view) Type() string          { return "node" }
func (v *view) Freeze()               {}
func (v *view) Truth() starlark.Bool  { return true }
func (v *view) Hash() (uint32, error) { return uint32(v.node.number), nil }
