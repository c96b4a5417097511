package memory

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"strings"
)

// cgroupFiles says where one version of Linux's control groups keeps its figures.
type cgroupFiles struct {
	mount, limit, usage string
	// cachePrefix begins the lines of memory.stat that cover a group and those below it.
	cachePrefix string
}

var (
	cgroupV1 = cgroupFiles{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}
	cgroupV2 = cgroupFiles{"sys/fs/cgroup", "memory.max", "memory.current", ""}
)

// containerRoom is the least room in the control groups that hold this process, from
// its own up to the outermost. Root is the file system.
func containerRoom(root fs.FS) room {
	least := room{math.MaxInt64, math.MaxInt64}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // without the file there are no groups
	for line := range strings.Lines(string(groups)) {
		// A line is NUMBER:CONTROLLERS:PATH, and version 2 lists no controllers.
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		files := cgroupV2
		if len(fields) < 3 || !path.IsAbs(fields[2]) {
			continue
		} else if slices.Contains(strings.Split(fields[1], ","), "memory") {
			files = cgroupV1
		} else if fields[1] != "" {
			continue
		}
		// A container may see its own group at the top, and none of the folders below.
		for group := fields[2]; group != "/"; group = path.Dir(group) {
			least = least.within(files.room(root, group))
		}
		least = least.within(files.room(root, "/"))
	}
	return least
}

func (c cgroupFiles) room(root fs.FS, group string) room {
	file := func(name string) string { return path.Join(c.mount, group, name) }
	limit, ok := number(root, file(c.limit), "")
	if !ok {
		return room{math.MaxInt64, math.MaxInt64}
	}
	used, _ := number(root, file(c.usage), "")
	// The system gives up cached files before it kills anything.
	for _, cache := range []string{"active_file ", "inactive_file "} {
		cached, _ := number(root, file("memory.stat"), c.cachePrefix+cache)
		used -= cached
	}
	return room{limit, limit - max(used, 0)}
}

// number reads the number that follows label, on the first line of a file that begins with it.
func number(root fs.FS, file, label string) (n int64, ok bool) {
	text, err := fs.ReadFile(root, file)
	if err != nil {
		return 0, false
	}
	_, rest, _ := strings.Cut("\n"+string(text), "\n"+label)
	_, err = fmt.Sscan(rest, &n)
	return n, err == nil
}
