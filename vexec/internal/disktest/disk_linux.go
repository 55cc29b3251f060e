package disktest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const childMark = "RIFFLE_DISKTEST_CHILD"

// Run runs a top-level test in a process of its own, since a Disk affects every file of its process.
func Run(t *testing.T, test func(Disk)) {
	if os.Getenv(childMark) != "" {
		test(disk{t})
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v")
	child.Env = append(os.Environ(), childMark+"=1")
	if out, err := child.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("%v\n%s", err, out)
	}
}

type disk struct{ t *testing.T }

func (d disk) WithRoom(bytes int, do func()) {
	var old syscall.Rlimit
	d.check(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	d.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(bytes), Max: old.Max}))
	defer func() { d.check(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()
	do()
}

func (d disk) OpenFiles(folder string) (links []string) {
	all, err := filepath.Glob("/proc/self/fd/*")
	d.check(err)
	for _, link := range all {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, folder) {
			links = append(links, link)
		}
	}
	return links
}

func (d disk) check(err error) {
	if err != nil {
		d.t.Fatal(err)
	}
}
