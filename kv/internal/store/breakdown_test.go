package store

import (
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/riffledb/riffle/vexec/fault"
)

// A failure above the latch reaches Pebble, whose flush then calls Fatalf on a goroutine of its own.
func TestFatalErrorInTheBackgroundFailsOnlyTheStore(t *testing.T) {
	disk := vfs.NewMem()
	var failing atomic.Bool
	s := newStore(Config{FS: disk, Dir: "store", Create: true})
	s.options.FS = errorfs.Wrap(s.options.FS, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if failing.Load() && op.Kind == errorfs.OpFileWrite && strings.Contains(op.Path, "MANIFEST") {
			return syscall.EIO
		}
		return nil
	}))
	var err error
	s.db, err = pebble.Open("store", s.options)
	must(t, err)
	must(t, put(s, "kept"))
	snapshot := s.NewSnapshot()

	failing.Store(true)
	for what, err := range map[string]error{
		"a flush":    s.Flush(),
		"a write":    put(s, "refused"),
		"a read":     snapshot.Read([]byte("kept"), nil),
		"a long one": snapshot.Each([]byte("a"), []byte("z"), func(_, _ []byte) error { return nil }),
	} {
		if fault.CodeOf(err) == "" || !strings.Contains(err.Error(), "MANIFEST") {
			t.Errorf("%s gives %v, want an error with the cause", what, err)
		}
	}
	snapshot.Release()
	must(t, s.Close())
	if got := count(t, open(t, disk).NewSnapshot()); got != 1 {
		t.Errorf("%d keys are left, want 1", got)
	}
}
