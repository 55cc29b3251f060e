package folder

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"strings"

	"github.com/riffledb/riffle/vexec/fault"
)

// Pebble takes damage at the end of its log or its manifest for a write that a crash
// cut short, and silently goes back to an earlier state. After a clean close there
// was no crash, so the seal records those files' checksums.
const sealName = "SEAL"

// Seal records the files of a store that has been closed without any failure. If
// it cannot, the next open is like one after a crash.
func (f *Folder) Seal() {
	names, err := f.fs.List(f.Store())
	var seal strings.Builder
	for _, name := range names {
		if err == nil && !strings.HasSuffix(name, ".sst") && !strings.HasPrefix(name, ".") {
			var sum uint32
			sum, err = f.checksum(name)
			fmt.Fprintf(&seal, "%08x %s\n", sum, name)
		}
	}
	if err == nil {
		_ = f.write(sealName, withChecksum(seal.String()), false)
	}
}

// withChecksum adds a line by which a seal that was itself cut short is known, and ignored.
func withChecksum(lines string) string {
	return fmt.Sprintf("%s%08x\n", lines, crc32.ChecksumIEEE([]byte(lines)))
}

// CheckSeal returns an error if the store has changed since it was sealed. If
// remove is set it then removes the seal, as it must before the store is written to.
func (f *Folder) CheckSeal(remove bool) error {
	seal, err := f.read(sealName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return f.failed(err)
	}
	if lines := seal[:max(0, len(seal)-len(withChecksum("")))]; seal == withChecksum(lines) {
		for line := range strings.Lines(lines) {
			if err := f.checkSealed(line); err != nil {
				return err
			}
		}
	}
	if !remove {
		return nil
	}
	if err := f.fs.Remove(f.join(sealName)); err != nil {
		return f.failed(err)
	}
	return f.failed(f.syncDir(f.path))
}

func (f *Folder) checkSealed(line string) error {
	want, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	sum, err := f.checksum(name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && fmt.Sprintf("%08x", sum) != want {
		return fault.New(fault.Corrupt,
			"the database is damaged: %q has changed or gone since it was closed; "+
				"restore it, or delete %q to open what is left",
			f.fs.PathJoin(f.Store(), name), f.join(sealName))
	}
	return f.failed(err)
}

func (f *Folder) checksum(name string) (uint32, error) {
	file, err := f.fs.Open(f.fs.PathJoin(f.Store(), name))
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return sum.Sum32(), errors.Join(err, file.Close())
}
