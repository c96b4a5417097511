package command

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dq/cli/internal/parse"
	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// minHosts is the least N.
const MinHosts = 2

// A Selection is the model, or for a sweep the models, that the user picked.
type Selection struct {
	app      *App
	Typed    string // the value of -p
	Settings model.Settings
	Reliable bool
	chosen   []*model.Protocol
}

// ModelFlags declares -p, --set, --reliable and --list, in the group "Model".
func (a *App) ModelFlags() *Selection {
	s, f := &Selection{app: a, Settings: model.Settings{}}, a.Flags
	f.Group("Model")
	f.Text(&s.Typed, "-p, --protocol NAME|FILE", fmt.Sprintf("a protocol or a YAML file (default %s)", a.protocols[0].Name))
	f.Add("--set KEY=VALUE", "set a parameter of the protocol; may be repeated", func(typed string) error {
		key, value, ok := strings.Cut(typed, "=")
		if !ok {
			return fmt.Errorf("--set must have the form KEY=VALUE, not %q", typed)
		}
		s.Settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		return nil
	})
	f.Toggle(&s.Reliable, "--reliable", "run it over a layer that retransmits lost messages")
	f.Toggle(&f.list, "--list", "list the protocols and their parameters")
	f.lister = s.list
	return s
}

// list shows the protocols that were picked, or else all.
func (s *Selection) list(args []string) error {
	protocols, rest, err := s.Protocols(args)
	if err != nil {
		return err
	}
	if s.Typed == "" && len(rest) == len(args) {
		hidden := func(p *model.Protocol) bool { return s.app.protocolNamed(p.Name) != p } // by the program's own
		protocols = slices.DeleteFunc(slices.Clone(s.app.protocols), hidden)
	}
	s.app.printProtocols(protocols)
	return nil
}

// Model builds the one model of a command whose arguments are [FILE] [N].
func (s *Selection) Model(args []string, maxHosts int) (*model.Model, error) {
	protocols, args, err := s.Protocols(args)
	if err != nil {
		return nil, err
	}
	p, hosts := protocols[0], 0
	switch {
	case len(protocols) > 1:
		return nil, errors.New("--protocol takes one protocol in this command")
	case p.FixedHosts && len(args) > 0:
		return nil, fmt.Errorf("%s fixes its own hosts, so leave out %q", p.Name, args[0])
	case p.FixedHosts:
	case len(args) == 0:
		return nil, errors.New("the number of hosts, N, is missing; --help has examples")
	default:
		if hosts, err = parse.Int("N, the number of hosts,", args[0], MinHosts, maxHosts); err != nil {
			return nil, err
		}
		if len(args) > 1 {
			return nil, fmt.Errorf("unexpected argument %q after N; --help has examples", args[1])
		}
	}
	return s.Build(p, hosts)
}

// Protocols returns those picked, at least one, by the list in -p or by a YAML file
// as the first argument. It also returns the arguments after that file.
func (s *Selection) Protocols(args []string) (_ []*model.Protocol, rest []string, err error) {
	names := []string{s.app.protocols[0].Name}
	switch {
	case len(args) > 0 && s.app.protocolNamed(args[0]) != nil:
		return nil, nil, fmt.Errorf("to pick a protocol, type -p %s", args[0])
	case len(args) > 0 && isSpecArgument(args[0]):
		if s.Typed != "" {
			return nil, nil, fmt.Errorf("both %q and --protocol %q name a protocol; give one", args[0], s.Typed)
		}
		names, args = args[:1], args[1:]
	case IsFile(s.Typed):
		names = []string{s.Typed}
	case s.Typed != "":
		names = strings.Split(s.Typed, ",")
	}
	s.chosen = make([]*model.Protocol, len(names))
	for i, name := range names {
		if s.chosen[i], err = s.app.Protocol(name); err != nil {
			return nil, nil, err
		}
	}
	return s.chosen, args, nil
}

// Build makes a model of one of the protocols picked. It leaves out a setting that
// only the others have. Hosts is ignored if the protocol fixes its own.
func (s *Selection) Build(p *model.Protocol, hosts int) (*model.Model, error) {
	settings := maps.Clone(s.Settings)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		has := func(p *model.Protocol) bool {
			return slices.ContainsFunc(p.Params, func(param model.Param) bool { return param.Name == key })
		}
		return !has(p) && slices.ContainsFunc(s.chosen, has)
	})
	return NewModel(p, hosts, settings, s.Reliable)
}

// Rebuild makes the model that a trace was made from.
func (a *App) Rebuild(o engine.Origin) (m *model.Model, err error) {
	p := a.protocolNamed(o.Protocol)
	if o.Spec != "" {
		if p, err = loadSpec(o.Protocol, strings.NewReader(o.Spec)); err != nil {
			return nil, err
		}
	} else if p == nil {
		return nil, fmt.Errorf("this program has no protocol %q; use the program or test that made the file", o.Protocol)
	}
	if !p.FixedHosts && (o.Hosts < 1 || o.Hosts > engine.MaxHosts) {
		return nil, fmt.Errorf("a model cannot have %d hosts", o.Hosts)
	}
	if m, err = NewModel(p, o.Hosts, o.Settings, o.Layer != ""); err == nil && m.Origin.Layer != o.Layer {
		return nil, fmt.Errorf("this program has no layer %q", o.Layer)
	}
	return m, err
}

func NewModel(p *model.Protocol, hosts int, settings model.Settings, reliable bool) (*model.Model, error) {
	m, err := p.New(hosts, settings)
	if err != nil || !reliable {
		return m, err
	}
	return OverReliable(m)
}

func (a *App) protocolNamed(name string) *model.Protocol {
	for _, p := range a.protocols {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p
		}
	}
	return nil
}

// Protocol finds a protocol by its name, or loads its file.
func (a *App) Protocol(name string) (*model.Protocol, error) {
	if p := a.protocolNamed(name); p != nil {
		return p, nil
	}
	if LooksLikeSpec(name) || IsFile(name) {
		file, err := a.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return loadSpec(name, file)
	}
	var names []string
	for _, p := range a.protocols {
		names = append(names, p.Name)
	}
	if near := words.Nearest(name, names); near != "" {
		return nil, fmt.Errorf("unknown protocol %q; did you mean %s?", name, near)
	}
	return nil, fmt.Errorf("unknown protocol %q; give a YAML file, or %s", name, words.Or(names))
}

// isSpecArgument tells a file from N, even if a file has that number for its name.
func isSpecArgument(arg string) bool {
	return LooksLikeSpec(arg) || strings.Trim(arg, "0123456789_.,eE") != "" && IsFile(arg)
}

func LooksLikeSpec(name string) bool {
	return slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(name)))
}

func IsFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// CheckRequests refuses a --requests that does not suit the model.
func (a *App) CheckRequests(m *model.Model, requests []int) error {
	switch n := len(requests); {
	case !m.Lock && a.Flags.Given("requests"):
		return fmt.Errorf("--requests does not apply to %s, which has no critical section", m.Name)
	case n > 1 && n != m.Hosts:
		return fmt.Errorf("--requests lists %d numbers for %s; give one number, or one for each host", n, words.Count(m.Hosts, "host"))
	}
	return nil
}
