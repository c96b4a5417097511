package memory

import (
	"os"
	"syscall"
)

// narrow allows for other programs' memory, for a container's limit and what it uses already, and for ulimit -v and -d.
func narrow(r room) room {
	if available, ok := procBytes("proc/meminfo", "MemAvailable"); ok {
		r.free = available
	}
	r = r.within(containerRoom(os.DirFS("/")))
	for resource, field := range map[int]string{syscall.RLIMIT_AS: "VmSize", syscall.RLIMIT_DATA: "VmData"} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil && limit.Cur < 1<<62 {
			mapped, _ := procBytes("proc/self/status", field)
			// Addresses are mapped in large pieces and seldom given back, so count on half.
			r.total = min(r.total, max(int64(limit.Cur)-mapped, 2<<20)/2)
		}
	}
	return r
}

// procBytes reads a line of the form "Field:   123 kB".
func procBytes(path, field string) (int64, bool) {
	kilobytes, ok := number(os.DirFS("/"), path, field+":")
	return kilobytes << 10, ok
}

// resident is what the process holds in memory, but for files such as its own code.
func resident() int64 {
	bytes, _ := procBytes("proc/self/status", "RssAnon")
	return bytes
}
