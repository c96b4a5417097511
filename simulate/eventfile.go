package simulate

import (
	"errors"
	"io"
)

// ReadScript reads an event file: a table with the columns tick and host.
func ReadScript(io.Reader) (*Script, error) { return nil, errors.ErrUnsupported }
