// Package spec makes a protocol of a YAML file. docs/yaml.md describes the format.
//
// [Load] parses the document, and compiles its templates, matrix, monitors and properties
// into a file. Building the protocol for some N and parameters then lays the nodes out as a
// system. A node is what never changes of one participant, and a host is a running copy of it.
// The Python in all of these is run by package script.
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
	*document         // the one being read
	origin     string // all the text that makes the protocol
	about      string
	capacity   *formula
	parameters []*parameter
	templates  []*template
	entries    []*entry
	monitors   []*entry
	properties []*property
	sized      bool // some count depends on N
	vocabulary
	mistakes []error
}

// A vocabulary is the names that a file's code can use, and what it has used.
type vocabulary struct {
	constants names          // N and the parameters
	addresses names          // NODE_ID and the matrix's names
	globals   script.Scope   // with the file's own functions, and their uses
	uses      []*script.Uses // of every scope
	spelling  *yaml.Node     // the first key that says "pipe" or "channel"
	channels  bool
	timers    []string
	fields    map[string]bool // of the messages that are sent or emitted
	anyField  bool            // some message is made from a dict
	emits     bool
	calls     []operationCall
}

// Load compiles the text of a protocol file. The name is for errors, and its last
// element names the protocol. Each mistake in the file is an [*Error].
func Load(name string, text []byte) (*model.Protocol, error) {
	f, err := compile(name, decode(text))
	if err != nil {
		return nil, err
	}
	return f.protocol(), nil
}

func compile(name, text string) (*file, error) {
	f := &file{origin: text}
	f.fields = map[string]bool{}
	f.try(func() {
		own, required := splitRequirements(text)
		f.document = parse(name, own)
		f.read(required)
	})
	return f, errors.Join(f.mistakes...)
}

func (f *file) protocol() *model.Protocol {
	p := &model.Protocol{Name: filepath.Base(f.name), About: f.about, FixedHosts: !f.sized}
	for _, param := range f.parameters {
		p.Params = append(p.Params, param.Param)
	}
	p.Build = func(n int, settings model.Settings) (m *model.Model, err error) {
		mistake := attempt(func() { m, err = f.build(n, settings) })
		if mistake != nil {
			return nil, mistake
		}
		return m, err
	}
	return p
}

// attempt runs code that reports a mistake by panicking.
func attempt(code func()) (mistake *Error) {
	defer func() {
		r := recover()
		mistake, _ = r.(*Error)
		if r != nil && mistake == nil {
			panic(r)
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
	fileKeys          = strings.Fields("version about parameters capacity functions templates matrix monitors properties constraint")
	parameterKeys     = strings.Fields("default about min max values")
	templateKeys      = strings.Fields("one_shot variables durable in_pipes out_pipes functions init rules")
	ruleKeys          = strings.Fields("pipe on timer if when cost actions do send set")
	actionKeys        = strings.Fields("do send set")
	sendKeys          = strings.Fields("pipe message")
	entryKeys         = strings.Fields("template count links fanout pipes variables")
	monitorKeys       = strings.Fields("variables functions init rules")
	monitorRuleKeys   = strings.Fields("if do set")
	propertyKeys      = strings.Fields("always finally eventually sometimes whenever linearizable")
	specificationKeys = strings.Fields("variables operations")
)

// read compiles the document, under the requirements of another if that is not nil.
func (f *file) read(required *document) {
	top := f.topLevel()
	if about := top.get("about"); about != nil {
		f.about = oneLine(f.text(about))
	}
	templates, matrix := top.need("templates"), top.need("matrix")
	for _, p := range f.readGlobals(top) {
		f.adopt(p)
	}
	f.declareEntries(matrix)
	f.readTemplates(templates)
	if len(f.mistakes) == 0 {
		f.readEntries()
	}
	if len(f.mistakes) > 0 {
		return
	}
	f.checkMessages()
	if required != nil {
		f.impose(required)
	} else {
		f.readClaims(top)
	}
}

func (f *file) topLevel() section {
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
	return top
}

// readGlobals reads the parameters and the functions, in place of any read before, and returns the parameters.
func (f *file) readGlobals(top section) []*parameter {
	f.constants = names{"N": func(frame *script.Frame) script.Value { return hostOf(frame).system.n }}
	f.globals = script.Scope{Names: []names{f.constants}, Uses: f.newUses()}
	parameters := f.readParameters(top.get("parameters"))
	if functions := top.get("functions"); functions != nil {
		f.globals.Define(f.statements(functions))
	}
	return parameters
}

// readClaims reads all that says what the protocol must do, and not what it does.
func (f *file) readClaims(top section) {
	if capacity := top.get("capacity"); capacity != nil {
		f.capacity = f.formula(f.scope(), f.source(capacity), "capacity")
	}
	before := len(f.mistakes)
	f.readMonitors(top.get("monitors"))
	if len(f.mistakes) == before {
		f.readProperties(top.get("properties"), top.get("constraint"))
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// scope returns a new scope with the constants, the file's functions and more names.
func (f *file) scope(more ...names) *script.Scope {
	s := f.globals
	s.Names = append(more, f.constants)
	s.Uses = f.newUses()
	return &s
}

func (f *file) newUses() *script.Uses {
	f.uses = append(f.uses, new(script.Uses))
	return f.uses[len(f.uses)-1]
}

// mentions reports whether some code, or a function of the file that it may call, uses a name.
func (f *file) mentions(uses *script.Uses, name string) bool {
	return script.Find(uses.Names, name) != nil || uses.Calls && script.Find(f.globals.Uses.Names, name) != nil
}

// A formula is an expression that the layout of the nodes depends on.
type formula struct {
	code script.Expr
	at   *script.Site
	name string
	tree script.Code // only of a first value
}

func (f *file) formula(s *script.Scope, source *script.Source, name string) *formula {
	return &formula{code: s.Expr(source), at: source.Start(), name: name}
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
