package cli

import (
	"errors"
	"io"

	"dq/model"
	"dq/model/lamport"
)

// builtIn are the protocols that -p knows by name. The first is the default.
var builtIn = []*model.Protocol{
	lamport.Protocol,
	lamport.Preemptive,
}

// loadSpec reads a protocol in YAML. Name is the file's, for errors.
func loadSpec(name string, r io.Reader) (*model.Protocol, error) {
	return nil, errors.New("YAML files are not supported")
}

// overReliable puts a model on the retransmitting layer.
func overReliable(m *model.Model) (*model.Model, error) {
	return nil, errors.New("--reliable is not supported")
}
