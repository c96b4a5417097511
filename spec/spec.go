// Package spec makes a protocol of a YAML file. docs/yaml.md describes the format.
//
// [Load] reads the document, and compiles its templates, matrix and properties.
// Building the protocol for some N and parameters then lays the nodes out as a
// system, each of which is a host that runs its template's rules.
package spec

import (
	"errors"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v4"

	"dq/model"
	"dq/spec/internal/script"
)

// version is that of the format. A file need not state it.
const version = "1"

// maxMistakes is how many are reported at once.
const maxMistakes = 10

type names = map[string]script.Expr

// A file is a compiled protocol file.
type file struct {
	*document
	about      string
	capacity   *formula
	parameters []parameter
	templates  []*template
	entries    []*entry
	properties []*property
	timers     []string
	sized      bool // some count depends on N

	constants    names        // N and the parameters
	addresses    names        // NODE_ID and the matrix's names
	globals      script.Scope // what all code can name
	functionUses script.Uses  // of the file's own functions
	spelling     *yaml.Node   // the first key that says "pipe" or "channel"
	channels     bool
	fields       map[string]bool // of the messages that are sent
	anyField     bool            // some message is made from a dict
	mistakes     []error
}

// Load compiles the text of a protocol file. The name is for errors, and its last
// element names the protocol. Each mistake in the file is an [*Error].
func Load(name string, text []byte) (*model.Protocol, error) {
	f := &file{fields: map[string]bool{}}
	f.try(func() {
		f.document = parse(name, text)
		f.read()
	})
	if len(f.mistakes) > 0 {
		return nil, errors.Join(f.mistakes...)
	}
	var params []model.Param
	for _, p := range f.parameters {
		params = append(params, p.Param)
	}
	return &model.Protocol{
		Name: filepath.Base(name), About: f.about, FixedHosts: !f.sized, Params: params,
		Build: func(n int, settings model.Settings) (m *model.Model, err error) {
			if mistake := attempt(func() { m, err = f.build(n, settings) }); mistake != nil {
				return nil, mistake
			}
			return m, err
		},
	}, nil
}

// attempt runs code that reports a mistake by panicking.
func attempt(code func()) (mistake *Error) {
	defer func() {
		if r := recover(); r != nil {
			var ok bool
			if mistake, ok = r.(*Error); !ok {
				panic(r)
			}
		}
	}()
	code()
	return nil
}

// try reads a part of the file whose mistake need not hide those in other parts.
func (f *file) try(code func()) {
	if len(f.mistakes) >= maxMistakes {
		return
	}
	mistake := attempt(code)
	if mistake == nil {
		return
	}
	for _, earlier := range f.mistakes {
		if earlier.Error() == mistake.Error() { // met again through an alias
			return
		}
	}
	f.mistakes = append(f.mistakes, mistake)
}

// The keys of each kind of mapping, in the spelling with pipes.
var (
	fileKeys      = strings.Fields("version about parameters capacity functions templates matrix properties constraint")
	parameterKeys = strings.Fields("default about min max values")
	templateKeys  = strings.Fields("one_shot variables in_pipes out_pipes functions init rules")
	ruleKeys      = strings.Fields("pipe on timer if when cost actions do send set")
	actionKeys    = strings.Fields("do send set")
	sendKeys      = strings.Fields("pipe message")
	entryKeys     = strings.Fields("template count links fanout pipes variables")
	propertyKeys  = strings.Fields("always finally eventually sometimes")
)

func (f *file) read() {
	var pairs []pair
	for _, p := range f.pairs(f.root) {
		if !strings.HasPrefix(p.name, "x-") && !strings.HasPrefix(p.name, ".") { // those hold anchors
			pairs = append(pairs, p)
		}
	}
	top := f.section(f.root, pairs, fileKeys)
	if v := top.get("version"); v != nil && f.text(v) != version {
		f.failf(v, "this program reads version %s of the format, not %s", version, v.Value)
	}
	if about := top.get("about"); about != nil {
		f.about = oneLine(f.text(about))
	}
	templates, matrix := top.need("templates"), top.need("matrix")
	f.constants = names{"N": func(frame *script.Frame) script.Value { return hostOf(frame).system.n }}
	f.globals = script.Scope{Names: []names{f.constants}, Uses: &f.functionUses}
	f.readParameters(top.get("parameters"))
	if functions := top.get("functions"); functions != nil {
		f.globals.Define(f.statements(functions))
	}
	if capacity := top.get("capacity"); capacity != nil {
		f.capacity = f.formula(f.scope(), f.source(capacity), "capacity")
	}
	f.declareEntries(matrix)
	f.readTemplates(templates)
	if len(f.mistakes) == 0 {
		f.readEntries()
	}
	if len(f.mistakes) == 0 {
		f.checkMessages()
		f.readProperties(top.get("properties"), top.get("constraint"))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// scope returns a new scope with the constants, the file's functions and more names.
func (f *file) scope(more ...names) *script.Scope {
	s := f.globals
	s.Names = append(more, f.constants)
	s.Uses = new(script.Uses)
	return &s
}

// A formula is an expression that the layout of the nodes depends on.
type formula struct {
	code script.Expr
	at   *script.Site
	name string
}

func (f *file) formula(s *script.Scope, source *script.Source, name string) *formula {
	return &formula{s.Expr(source), source.Start(), name}
}

func (x *formula) value(h *host) script.Value {
	h.frame.Begin(&x.name, false)
	return x.code(&h.frame)
}

func (x *formula) number(h *host, least, most int) int {
	n := h.frame.Int(x.at, x.value(h))
	if n < least || n > most {
		x.at.Failf("%s must be %d to %d, and here it is %d", x.name, least, most, n)
	}
	return n
}
