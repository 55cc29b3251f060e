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
// commit; overwriting does not. Pebble's own reuse of logs has the same effect, but
// begins only after megabytes, and it reads zeros as the end of a log.
type paddedFS struct{ vfs.FS }

func (fs paddedFS) Unwrap() vfs.FS { return fs.FS }

func (fs paddedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	return padIfLog(name, file, err)
}

func (fs paddedFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.ReuseForWrite(old, name, category)
	return padIfLog(name, file, err)
}

func padIfLog(name string, file vfs.File, err error) (vfs.File, error) {
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close() // the first failure is the one to report
		return nil, err
	}
	return &logFile{File: file, size: info.Size()}, nil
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
