//go:build !linux

package memory

// narrow has nothing to take away on systems that swap or compress memory and do not kill for it.
func narrow(r room) room { return r }

// resident is not known here.
func resident() int64 { return 0 }
