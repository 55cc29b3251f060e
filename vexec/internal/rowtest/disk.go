package rowtest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/internal/disktest"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// ExpectCleanDiskFailures makes node spill to a disk that fills up at one point after another,
// and to one that loses what was written. It must report each and keep no file or memory.
func ExpectCleanDiskFailures(t *testing.T, node pipeline.Node) {
	disktest.Run(t, func(disk disktest.Disk) {
		s, folder := Setting{Threads: 2, Spill: true}, filepath.Dir(t.TempDir())
		check := func(what string, err error) {
			if left := disk.OpenFiles(folder); fault.CodeOf(err) != fault.IO || left != nil {
				t.Errorf("%s gave %v, and left %d files open", what, err, len(left))
			}
		}
		want, failures := len(s.Run(t, node)), 0
		for room := 0; ; room += 4096 + room/4 {
			var rows []Row
			var err error
			if disk.WithRoom(room, func() { rows, err = s.Try(t, node) }); err == nil {
				if len(rows) != want || failures == 0 {
					t.Errorf("there are %d of %d rows, after %d failures", len(rows), want, failures)
				}
				break
			}
			check(fmt.Sprint("room for ", room), err)
			failures++
		}
		t.Logf("the disk filled at %d points", failures)
		check("a lost file", s.run(t.Context(), t, node, func(*vector.Batch) (err error) {
			for _, path := range disk.OpenFiles(folder) {
				err = errors.Join(err, os.Truncate(path, 0))
			}
			return err
		}))
	})
}
