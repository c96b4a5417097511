package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dq/internal/engine"
	"dq/internal/words"
	"dq/model"
)

// minHosts is the least N.
const minHosts = 2

// A selection is the model, or for a sweep the models, that the user picked.
type selection struct {
	app      *app
	typed    string // the value of -p
	settings model.Settings
	reliable bool
	chosen   []*model.Protocol
}

// modelFlags declares -p, --set, --reliable and --list, in the group "Model".
func (a *app) modelFlags() *selection {
	s, f := &selection{app: a, settings: model.Settings{}}, a.flags
	f.group("Model")
	f.text(&s.typed, "-p, --protocol NAME|FILE", fmt.Sprintf("a protocol or a YAML file (default %s)", a.protocols[0].Name))
	f.add("--set KEY=VALUE", "set a parameter of the protocol; may be repeated", func(typed string) error {
		key, value, ok := strings.Cut(typed, "=")
		if !ok {
			return fmt.Errorf("--set must have the form KEY=VALUE, not %q", typed)
		}
		s.settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		return nil
	})
	f.toggle(&s.reliable, "--reliable", "run it over a layer that retransmits lost messages")
	f.toggle(&f.list, "--list", "list the protocols and their parameters")
	f.lister = s.list
	return s
}

// list shows the protocols that were picked, or else all.
func (s *selection) list(args []string) error {
	protocols, rest, err := s.protocols(args)
	if err != nil {
		return err
	}
	if s.typed == "" && len(rest) == len(args) {
		hidden := func(p *model.Protocol) bool { return s.app.protocolNamed(p.Name) != p } // by the program's own
		protocols = slices.DeleteFunc(slices.Clone(s.app.protocols), hidden)
	}
	s.app.printProtocols(protocols)
	return nil
}

// model builds the one model of a command whose arguments are [FILE] [N].
func (s *selection) model(args []string, maxHosts int) (*model.Model, error) {
	protocols, args, err := s.protocols(args)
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
		if hosts, err = parseInt("N, the number of hosts,", args[0], minHosts, maxHosts); err != nil {
			return nil, err
		}
		if len(args) > 1 {
			return nil, fmt.Errorf("unexpected argument %q after N; --help has examples", args[1])
		}
	}
	return s.build(p, hosts)
}

// protocols returns those picked, at least one, by the list in -p or by a YAML file
// as the first argument. It also returns the arguments after that file.
func (s *selection) protocols(args []string) (_ []*model.Protocol, rest []string, err error) {
	names := []string{s.app.protocols[0].Name}
	switch {
	case len(args) > 0 && s.app.protocolNamed(args[0]) != nil:
		return nil, nil, fmt.Errorf("to pick a protocol, type -p %s", args[0])
	case len(args) > 0 && isSpecArgument(args[0]):
		if s.typed != "" {
			return nil, nil, fmt.Errorf("both %q and --protocol %q name a protocol; give one", args[0], s.typed)
		}
		names, args = args[:1], args[1:]
	case isFile(s.typed):
		names = []string{s.typed}
	case s.typed != "":
		names = strings.Split(s.typed, ",")
	}
	s.chosen = make([]*model.Protocol, len(names))
	for i, name := range names {
		if s.chosen[i], err = s.app.protocol(name); err != nil {
			return nil, nil, err
		}
	}
	return s.chosen, args, nil
}

// build makes a model of one of the protocols picked. It leaves out a setting that
// only the others have. Hosts is ignored if the protocol fixes its own.
func (s *selection) build(p *model.Protocol, hosts int) (*model.Model, error) {
	settings := maps.Clone(s.settings)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		has := func(p *model.Protocol) bool {
			return slices.ContainsFunc(p.Params, func(param model.Param) bool { return param.Name == key })
		}
		return !has(p) && slices.ContainsFunc(s.chosen, has)
	})
	return newModel(p, hosts, settings, s.reliable)
}

// rebuild makes the model that a trace was made from.
func (a *app) rebuild(o engine.Origin) (m *model.Model, err error) {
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
	if m, err = newModel(p, o.Hosts, o.Settings, o.Layer != ""); err == nil && m.Origin.Layer != o.Layer {
		return nil, fmt.Errorf("this program has no layer %q", o.Layer)
	}
	return m, err
}

func newModel(p *model.Protocol, hosts int, settings model.Settings, reliable bool) (*model.Model, error) {
	m, err := p.New(hosts, settings)
	if err != nil || !reliable {
		return m, err
	}
	return overReliable(m)
}

func (a *app) protocolNamed(name string) *model.Protocol {
	for _, p := range a.protocols {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p
		}
	}
	return nil
}

// protocol finds a protocol by its name, or loads its file.
func (a *app) protocol(name string) (*model.Protocol, error) {
	if p := a.protocolNamed(name); p != nil {
		return p, nil
	}
	if looksLikeSpec(name) || isFile(name) {
		file, err := a.open(name)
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
	return looksLikeSpec(arg) || strings.Trim(arg, "0123456789_.,eE") != "" && isFile(arg)
}

func looksLikeSpec(name string) bool {
	return slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(name)))
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}
