package setting

import (
	"testing"
	"testing/fstest"
)

func TestContainerLimit(t *testing.T) {
	const machine = 1000
	for want, files := range map[int64]map[string]string{
		machine: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		200: {
			"proc/self/cgroup":             "0::/a/b\n",
			"sys/fs/cgroup/a/memory.max":   "200\n",
			"sys/fs/cgroup/a/b/memory.max": "900\n",
		},
		300: {
			"proc/self/cgroup":                           "5:cpu:/x\n4:memory:/docker/unmounted\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "300\n",
		},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := containerLimit(root, machine); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
