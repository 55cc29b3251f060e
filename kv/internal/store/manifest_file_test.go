package store

import (
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Whenever a marker is about to name a manifest, that manifest must survive a power cut that keeps nothing unsynced.
func TestManifestIsDurableBeforeItsMarkerIsMade(t *testing.T) {
	disk, markers := vfs.NewCrashableMem(), 0
	watched := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if _, number, ok := strings.Cut(op.Path, ".MANIFEST-"); ok && op.Kind == errorfs.OpCreate {
			markers++
			info, err := disk.CrashClone(vfs.CrashCloneCfg{}).Stat("store/MANIFEST-" + number)
			if err != nil || info.Size() == 0 {
				t.Errorf("%s names a manifest that a power cut would lose: %v", op.Path, err)
			}
		}
		return nil
	}))
	for range 2 {
		s, err := Open(Config{FS: watched, Dir: "store", Create: true})
		must(t, err)
		must(t, put(s, "key"))
		must(t, s.Close())
	}
	if markers < 2 {
		t.Errorf("%d markers were made, want one for each open", markers)
	}
}
