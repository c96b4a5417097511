package memory

import (
	"fmt"
	"os"
	"strings"
	"syscall"
)

// narrow allows for other programs' memory, and for ulimit -v and -d.
func narrow(r room) room {
	if available, ok := procBytes("/proc/meminfo", "MemAvailable"); ok {
		r.free = available
	}
	for resource, field := range map[int]string{syscall.RLIMIT_AS: "VmSize", syscall.RLIMIT_DATA: "VmData"} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur < 1<<62 {
			mapped, _ := procBytes("/proc/self/status", field)
			// Addresses are mapped in large pieces and seldom given back, so count on half.
			r.total = min(r.total, max(int64(limit.Cur)-mapped, 2<<20)/2)
		}
	}
	return r
}

// procBytes reads a line of the form "Field:   123 kB".
func procBytes(path, field string) (int64, bool) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, false
	}
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	var kilobytes int64
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10, err == nil
}
