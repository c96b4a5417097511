package verdict

import "errors"

var errMemory = errors.ErrUnsupported
