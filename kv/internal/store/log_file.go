package store

import (
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// paddingBytes of zeros are written at a time, once a log has had paddingAfter small syncs.
	paddingBytes, paddingAfter = 128 << 10, 8
	smallSyncBytes             = 4 << 10
)

var padding [paddingBytes]byte

// A paddedFS writes zeros ahead of the end of a new log. Syncing a file that has
// grown also commits the file system's journal, which can double the time of a small
// commit; overwriting does not. Pebble reads zeros as the end of a log.
type paddedFS struct{ vfs.FS }

func (fs paddedFS) Unwrap() vfs.FS { return fs.FS }

func (fs paddedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return &logFile{File: file}, nil
}

// A logFile is written and synced by one goroutine at a time.
type logFile struct {
	vfs.File
	size, written, synced int64
	smallSyncs            int
}

func (f *logFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	f.written += int64(n)
	return n, err
}

// Preallocate does nothing: reserved space is no faster to sync, and makes a small database look large.
func (f *logFile) Preallocate(_, _ int64) error { return nil }

func (f *logFile) SyncData() error {
	if f.written-f.synced <= smallSyncBytes {
		f.smallSyncs++
	}
	if f.synced = f.written; f.written > f.size && f.smallSyncs >= paddingAfter {
		if _, err := f.WriteAt(padding[:], f.written); err != nil {
			return err
		}
		f.size, f.smallSyncs = f.written+paddingBytes, 0
	}
	return f.File.SyncData()
}
