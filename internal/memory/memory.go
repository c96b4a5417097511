// Package memory decides how much memory a job may use on this machine or in this container.
package memory

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// assumed stands for the memory of a system that does not tell.
const assumed = 4 << 30

// Budget returns the bytes that the whole process may use. With no request (0) it
// is three quarters of what is free. A request is granted up to nine tenths of
// what there is, past which the system would kill the process.
func Budget(requested int64) int64 { return machine().budget(requested) }

// room is the most that the process could ever have, and the part of it that is free.
type room struct{ total, free int64 }

func (r room) budget(requested int64) int64 {
	if requested > 0 {
		return min(requested, r.total/10*9)
	}
	return min(r.free, r.total) / 4 * 3
}

// machine is read once, so that a job's own use does not shrink its later budgets.
var machine = sync.OnceValue(func() room {
	total := uint64(assumed)
	if physical, err := memlimit.FromSystem(); err == nil {
		total = physical
	}
	if container, err := memlimit.FromCgroup(); err == nil {
		total = min(total, container)
	}
	return narrow(room{int64(total), int64(total)})
})
