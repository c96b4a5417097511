package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestBudgetFollowsTheRoom(t *testing.T) {
	for _, c := range []struct {
		name            string
		room            room
		requested, want int64
	}{
		{"an idle machine", room{1000, 1000}, 0, 750},
		{"a busy machine", room{1000, 400}, 0, 300},
		{"a small container on a large machine", room{200, 4000}, 0, 150},
		{"a request", room{1000, 400}, 800, 800},
		{"a request for more than there is", room{1000, 1000}, 5000, 900},
	} {
		if got := c.room.budget(c.requested); got != c.want {
			t.Errorf("%s: the budget is %d, want %d", c.name, got, c.want)
		}
	}
}

func TestThisMachineHasRoom(t *testing.T) {
	if r := machine(); r.total < 64<<20 || r.free < 1<<20 {
		t.Errorf("the machine seems to have %+v", r)
	}
}

func TestAContainersOwnUseCounts(t *testing.T) {
	const unlimited = math.MaxInt64
	for name, c := range map[string]struct {
		files map[string]string
		want  room
	}{
		"no groups": {nil, room{unlimited, unlimited}},
		"version 2, no limit": {map[string]string{
			"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n", "sys/fs/cgroup/memory.current": "700\n",
		}, room{unlimited, unlimited}},
		"version 2, cached files are free": {map[string]string{
			"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n", "sys/fs/cgroup/memory.current": "700\n",
			"sys/fs/cgroup/memory.stat": "anon 550\ninactive_file 100\nactive_file 50\n",
		}, room{1000, 450}},
		"version 2, a sibling fills the outer group": {map[string]string{
			"proc/self/cgroup":             "0::/job/step\n",
			"sys/fs/cgroup/job/memory.max": "2000\n", "sys/fs/cgroup/job/memory.current": "1900\n",
			"sys/fs/cgroup/job/step/memory.max": "1000\n", "sys/fs/cgroup/job/step/memory.current": "10\n",
		}, room{1000, 100}},
		"version 1, as Docker mounts it": {map[string]string{
			"proc/self/cgroup":                           "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "800\n",
			"sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100\n",
		}, room{1000, 300}},
	} {
		root := fstest.MapFS{}
		for path, text := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerRoom(root); got != c.want {
			t.Errorf("%s: the room is %+v, want %+v", name, got, c.want)
		}
	}
}
