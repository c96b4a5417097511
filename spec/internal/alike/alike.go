// Package alike works out which nodes of a protocol file can stand for each other.
//
// The nodes of a group are alike if giving them each other's numbers turns every
// step into a step, and changes no property. That is so when the code only stores
// their numbers, sends them, sends to them and tests them for equality.
//
// The analysis reads the code without running it. It puts two expressions in one
// class whenever a value can pass from one to the other, or they are compared. A
// class that holds a group's numbers must then meet no arithmetic, no ordering and
// no other number in the group's range. The classes also say where a variable or
// a message holds node numbers, which is what renaming one needs.
//
// What the analysis does not understand, it refuses. So a new function or method
// of the language is safe before it is added here.
package alike

import (
	"dq/spec/internal/script"
)

// MaxGroups is the most groups in a program.
const MaxGroups = 64

// Groups is a set of groups, with a bit for each place in [Program.Groups].
type Groups uint64

const allGroups = ^Groups(0)

// A Program is the code of a file, for one N and one setting of its parameters.
type Program struct {
	Groups     []script.Range // the numbers of each set of nodes that might be alike
	Constants  map[string]script.Value
	Entries    map[string]Entry
	Templates  []*Template
	Properties []script.Code
	Functions  []script.Code // that the properties can call
	KindField  string        // the field that tells kinds of message apart
}

// An Entry is what a name in the matrix, or a monitor's name, stands for.
type Entry struct {
	Template int    // its place in Templates
	Group    Groups // none if it has fewer than two nodes
	Counted  bool
}

// A Template is the code of one kind of node, or of a monitor.
type Template struct {
	Groups    Groups // those that run it
	Uncounted bool   // a node with no count runs it, whose NODE_ID is not its number
	Monitor   bool
	Variables []Variable
	Functions []script.Code // all that it can call
	Rules     []Rule
}

// A Variable has a first value for each entry that runs its template.
type Variable struct {
	Name  string
	First []script.Code
}

// A Rule is a condition and actions, in any order.
type Rule struct {
	Code      []script.Code
	Receiving bool
}

// An Obstacle is code that tells the nodes of a group apart.
type Obstacle struct {
	At   *script.Site
	Does string // what it does, as in "orders their numbers"
}

// A Result says which groups are alike, and where their numbers are held.
type Result struct {
	Obstacles []*Obstacle // for each group; nil if there is none
	// Doubtful are the groups without an obstacle that some step goes through one
	// node at a time, in a way whose outcome might depend on the order.
	Doubtful  Groups
	Variables [][]*script.Shape        // for each template
	Messages  map[string]*script.Shape // by kind; "" stands for all other kinds
}

// Analyze reads a program that has compiled. The groups in unlike are known not to be alike.
func Analyze(p *Program, unlike Groups) *Result {
	a := &analysis{program: p}
	result := &Result{Obstacles: make([]*Obstacle, len(p.Groups))}
	if refusal := a.attempt(func() { a.run(result, unlike) }); refusal != nil {
		for i := range result.Obstacles {
			result.Obstacles[i] = refusal
		}
	}
	return result
}

// maxWork bounds the analysis to a fraction of a second.
const maxWork = 2_000_000

type analysis struct {
	solver
	effects
	program          *Program
	templates        []*template
	network, notices mailbox // what nodes send, and what they emit to monitors
	hazards          []hazard
	scope            scope
}

// A template is a Template with the classes of its variables.
type template struct {
	*Template
	variables map[string]*variable
}

func (a *analysis) attempt(code func()) (refusal *Obstacle) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Obstacle:
			refusal = r
		case overworked:
			refusal = &Obstacle{a.scope.source.Start(), "is part of more code than dq can follow"}
		default:
			panic(r)
		}
	}()
	code()
	return nil
}

func (a *analysis) run(result *Result, unlike Groups) {
	for _, t := range a.program.Templates {
		a.declareTemplate(t)
	}
	for _, t := range a.templates {
		for _, r := range t.Rules {
			if !r.Receiving {
				a.rule(t, r, nil)
			}
		}
	}
	a.receiveAll()
	for _, code := range a.program.Properties {
		a.begin(nil)
		a.code(code)
	}
	a.keepStored()
	a.solve()
	a.checkLoops()
	unlike |= a.weighHazards(result)
	a.describe(result, ^unlike)
}

func (a *analysis) declareTemplate(source *Template) {
	t := &template{source, map[string]*variable{}}
	a.templates = append(a.templates, t)
	for _, v := range source.Variables {
		t.variables[v.Name] = &variable{class: new(class), lasting: true}
		for _, first := range v.First {
			a.begin(t)
			a.scope.result = t.variables[v.Name].class
			a.code(first)
		}
	}
}

// keepStored covers the lists that reach a variable by some other way than an assignment.
func (a *analysis) keepStored() {
	for _, t := range a.templates {
		for _, v := range t.Variables {
			for _, first := range v.First {
				a.scope = scope{template: t, source: first.Source}
				a.keep(nil, t.variables[v.Name].class)
			}
		}
	}
}

// describe says where the numbers of some groups are held.
func (a *analysis) describe(result *Result, alike Groups) {
	shapes := map[*class]*script.Shape{}
	var shape func(c *class) *script.Shape
	shape = func(c *class) *script.Shape {
		if c == nil || a.within(c).groups&alike == 0 {
			return nil
		}
		c = c.root()
		if shapes[c] != nil {
			return shapes[c]
		}
		s := &script.Shape{Named: map[string]*script.Shape{}, Placed: map[int]*script.Shape{}}
		shapes[c] = s
		for i, group := range a.program.Groups {
			if c.groups&alike&(1<<i) != 0 {
				s.Numbers = append(s.Numbers, group)
			}
		}
		s.Keys, s.Items = shape(c.keys), shape(c.items)
		for label, part := range c.parts {
			switch label := label.(type) {
			case string:
				s.Named[label] = shape(part)
			case int:
				s.Placed[label] = shape(part)
			}
		}
		return s
	}
	for _, t := range a.templates {
		variables := make([]*script.Shape, len(t.Variables))
		for i, v := range t.Variables {
			variables[i] = shape(t.variables[v.Name].class)
		}
		result.Variables = append(result.Variables, variables)
	}
	result.Messages = map[string]*script.Shape{}
	for _, m := range a.network.messages {
		result.Messages[m.kind] = shape(m.class)
	}
}
