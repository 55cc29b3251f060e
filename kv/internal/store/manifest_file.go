package store

import (
	"errors"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A manifestFS syncs the folder as soon as a manifest is made. Pebble does so only after it has also
// made the marker that names the manifest, so a power cut could keep the marker and lose the manifest.
type manifestFS struct{ vfs.FS }

func (fs manifestFS) Unwrap() vfs.FS { return fs.FS }

func (fs manifestFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasPrefix(fs.PathBase(name), "MANIFEST-") {
		return file, err
	}
	folder, err := fs.OpenDir(fs.PathDir(name))
	if err == nil {
		err = errors.Join(folder.Sync(), folder.Close())
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
