package simulate

import (
	"context"
	"errors"

	"dq/model"
)

// Run plays one run of a model. The error is about the configuration, a
// *model.Fault, or wraps ErrNeverTransmits. A violation or an early stop is
// no error, and is in the result.
func Run(_ context.Context, m *model.Model, c Config) (*Result, error) {
	if err := c.Check(m); err != nil {
		return nil, err
	}
	return nil, errors.ErrUnsupported
}
