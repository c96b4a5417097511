package spec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"
	"go.starlark.net/starlark"
	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/model/spec/internal/script"
)

// A property is a compiled condition on all the nodes.
type property struct {
	name, where string
	kind        model.PropertyKind
	test        script.Test
	attributes  []string // all that it can read of a node
	names       []script.Use
}

func (f *file) readProperties(properties, constraints *yaml.Node) {
	views := names{}
	for i, e := range f.entries {
		if f.constants[e.name] == nil {
			views[e.name] = func(frame *script.Frame) script.Value {
				h := hostOf(frame)
				if g := h.system.groups[i]; e.count != nil {
					return h.viewed[g.first : g.first+g.count]
				}
				return h.viewed[h.system.groups[i].first]
			}
		}
	}
	views["nodes"] = func(frame *script.Frame) script.Value { return hostOf(frame).viewed }
	for _, p := range f.limited(properties, "properties") {
		f.try(func() {
			if slices.Contains(propertyKeys, p.name) && p.value.Kind != yaml.MappingNode {
				f.failf(p.key, `a property needs a name; write "NAME:" and under it "%s: CONDITION"`, p.name)
			}
			if p.value.Kind != yaml.MappingNode || len(p.value.Content) != 2 {
				f.failf(p.key, "a property has exactly one of the keys %s", strings.Join(propertyKeys, ", "))
			}
			condition := f.keyed(p.value, propertyKeys).pairs[0]
			f.readProperty(views, p.name, p.key, model.PropertyKind(slices.Index(propertyKeys, condition.name)), condition.value)
		})
	}
	if constraints != nil && constraints.Kind == yaml.MappingNode {
		for _, p := range f.limited(constraints, "constraints") {
			f.try(func() { f.readProperty(views, p.name, p.key, model.Constraint, p.value) })
		}
	} else if constraints != nil {
		f.readProperty(views, strings.Join(strings.Fields(constraints.Value), " "), constraints, model.Constraint, constraints)
	}
}

func (f *file) readProperty(views names, name string, key *yaml.Node, kind model.PropertyKind, condition *yaml.Node) {
	scope := f.scope(views)
	p := &property{name: name, where: "property " + name, kind: kind, test: scope.Test(f.source(condition)), names: scope.Uses.Names}
	if slices.Contains([]string{"", model.MutualExclusion, model.Deadlock, model.Starvation}, name) ||
		slices.ContainsFunc(f.properties, func(other *property) bool { return other.name == name }) {
		f.failf(key, "the name %q is taken; give this another", name)
	}
	known := slices.Collect(maps.Keys(facts))
	for _, t := range f.templates {
		known = append(known, t.variables...)
	}
	for _, use := range scope.Uses.Attributes {
		if !slices.Contains(known, use.Name) && !f.fields[use.Name] && !f.anyField && use.Name != script.SenderField {
			use.At.Failf("no node has a variable %q%s", use.Name, script.Suggest(use.Name, known))
		}
	}
	uses := scope.Uses.Attributes
	if scope.Uses.Calls {
		uses = append(uses, f.functionUses.Attributes...)
	}
	for _, use := range uses {
		p.attributes = append(p.attributes, use.Name)
	}
	slices.Sort(p.attributes)
	p.attributes = slices.Compact(p.attributes)
	f.properties = append(f.properties, p)
}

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
	facts     []fact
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
				r.facts = append(r.facts, facts[name])
			}
		}
		for k := range s.groups[i].count {
			j.readings[s.groups[i].first+k] = r
		}
	}
	j.hosts.New = func() any {
		h := s.newHost(nil)
		for _, n := range s.nodes {
			h.viewed = append(h.viewed, &view{judge: h, node: n})
		}
		return h
	}
	return model.Property{Name: p.name, Kind: p.kind, Holds: j.holds, Reads: func(n *model.Node) any {
		var room [64]byte
		return string(j.appendReading(room[:0], n))
	}}
}

func (j *judge) appendReading(dst []byte, n *model.Node) []byte {
	if r := j.readings[n.ID]; r != nil {
		h := n.Host().(*host)
		for _, variable := range r.variables {
			dst = script.Append(dst, h.frame.Variables[variable])
		}
		for _, read := range r.facts {
			dst = script.Append(dst, read(h.system, h.node, n.Phase))
		}
	}
	return dst
}

func (j *judge) holds(nodes []*model.Node) bool {
	if !j.costly.Load() {
		return j.evaluate(nodes)
	}
	key := binary.AppendUvarint(nil, j.serial)
	for _, n := range nodes {
		key = j.appendReading(key, n)
	}
	r := result{key: string(key)}
	if known, ok := memo().Get(r.key); ok && known.key == r.key {
		return known.holds
	}
	r.holds = j.evaluate(nodes)
	memo().Set(r.key, r, int64(len(key)))
	return r.holds
}

func (j *judge) evaluate(nodes []*model.Node) bool {
	h := j.hosts.Get().(*host)
	h.watched = nodes
	h.round++
	h.frame.Begin(&j.where, false)
	holds := j.test(&h.frame)
	if h.frame.Work() > costlyWork+20*len(nodes) {
		j.costly.Store(true)
	}
	h.watched = nil
	j.hosts.Put(h)
	return holds
}

// A view is a node as a property sees it. It hands out copies, so no property can change the node.
type view struct {
	judge  *host
	node   *node
	round  uint64 // of the evaluation that made the copies
	copies []script.Value
}

func (v *view) Read(attribute string) (script.Value, error) {
	t, running := v.node.template, v.judge.watched[v.node.number]
	if i := slices.Index(t.variables, attribute); i >= 0 {
		if v.round != v.judge.round {
			v.round, v.copies = v.judge.round, append(v.copies[:0], make([]script.Value, len(t.variables))...)
		}
		if v.copies[i] == nil {
			v.copies[i] = script.Copy(running.Host().(*host).frame.Variables[i])
		}
		return v.copies[i], nil
	}
	if shape := neighbours[attribute]; shape != "" && shape != v.node.shape {
		return nil, fmt.Errorf("%s is not in a %s", v.node.name, shape)
	}
	if read := facts[attribute]; read != nil {
		return read(v.judge.system, v.node, running.Phase), nil
	}
	return nil, errors.New(v.node.name + " has no variable " + attribute + `; leave it out with: if n.template != "` + t.name + `"`)
}

func (v *view) String() string        { return v.node.name }
func (v *view) Type() string          { return "node" }
func (v *view) Freeze()               {}
func (v *view) Truth() starlark.Bool  { return true }
func (v *view) Hash() (uint32, error) { return uint32(v.node.number), nil }
