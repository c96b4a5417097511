package command

import (
	"fmt"
	"io"

	"dq/model"
	"dq/protocols/central"
	"dq/protocols/lamport"
	"dq/protocols/maekawa"
	"dq/protocols/raymond"
	"dq/protocols/reliable"
	"dq/protocols/ricart"
	"dq/protocols/river"
	"dq/protocols/suzuki"
	"dq/spec"
)

// builtIn are the protocols that -p knows by name. The first is the default.
var builtIn = []*model.Protocol{
	atLeast(2, lamport.Protocol),
	atLeast(2, lamport.Preemptive),
	ricart.Protocol,
	maekawa.Protocol,
	maekawa.Basic,
	maekawa.Original,
	suzuki.Protocol,
	raymond.Protocol,
	central.Protocol,
	river.Protocol,
}

// atLeast is a protocol that refuses fewer hosts than its definition asks for.
func atLeast(least int, p *model.Protocol) *model.Protocol {
	guarded := *p
	guarded.Build = func(hosts int, settings model.Settings) (*model.Model, error) {
		if hosts < least {
			return nil, fmt.Errorf("%s needs at least %d hosts, not %d", p.Name, least, hosts)
		}
		return p.Build(hosts, settings)
	}
	return &guarded
}

// loadSpec reads a protocol in YAML. Name is the file's, for errors.
func loadSpec(name string, r io.Reader) (*model.Protocol, error) {
	text, err := io.ReadAll(io.LimitReader(r, spec.MaxFileSize+1))
	if err != nil {
		return nil, err
	}
	return spec.Load(name, text)
}

// OverReliable puts a model on the retransmitting layer.
func OverReliable(m *model.Model) (*model.Model, error) {
	return reliable.Wrap(m)
}
