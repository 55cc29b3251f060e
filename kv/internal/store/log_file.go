package store

import (
	"errors"
	"strings"
	"syscall"
	"unsafe"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// A log is written in whole blocks, from memory that starts on one, as direct I/O requires.
	blockBytes = 4 << 10
	// heldBytes of a log are the most that wait in memory for a sync.
	heldBytes = 256 << 10
	// paddingBytes of zeros are written at a time, once a log has had paddingAfter small syncs.
	paddingBytes, paddingAfter = 128 << 10, 8
)

// A logFS makes Pebble's logs quick to sync, since that is nearly all the time of a small commit.
//
// Syncing a file that has grown also commits the file system's journal, so zeros are written ahead
// of the log's end, which is how Pebble reads them. And where the system allows, writes pass by its
// cache, which spares a sync the work of finding and writing back a dirty page.
type logFS struct{ vfs.FS }

func (fs logFS) Unwrap() vfs.FS { return fs.FS }

func (fs logFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil || !strings.HasSuffix(name, ".log") {
		return file, err
	}
	return &logFile{File: file, direct: setDirect(file, true)}, nil
}

// A logFile is written and synced by one goroutine at a time. Closing it drops what
// was not synced, as a crash might; Pebble syncs a log before it closes it.
type logFile struct {
	vfs.File
	direct bool
	// held is the log from start on, which is a whole number of blocks. Its spare capacity is zeros.
	held  []byte
	start int64

	size, synced int64 // of the file with its zeros, and of the log at its last sync
	smallSyncs   int
}

func (f *logFile) Write(p []byte) (int, error) {
	if f.held == nil {
		room := make([]byte, heldBytes+paddingBytes+blockBytes)
		f.held = room[-uintptr(unsafe.Pointer(&room[0]))%blockBytes:][:0]
	}
	for rest := p; len(rest) > 0; {
		n := min(len(rest), heldBytes-len(f.held))
		if f.held, rest = append(f.held, rest[:n]...), rest[n:]; len(f.held) == heldBytes {
			if err := f.writeHeld(0); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// writeHeld writes what is held and some zeros, and keeps the last block if it is not full.
func (f *logFile) writeHeld(zeros int) error {
	blocks := f.held[:(len(f.held)+blockBytes-1)/blockBytes*blockBytes+zeros]
	_, err := f.WriteAt(blocks, f.start)
	if f.direct && errors.Is(err, syscall.EINVAL) { // the disk has larger blocks
		f.direct = !setDirect(f.File, false)
		_, err = f.WriteAt(blocks, f.start)
	}
	if err != nil {
		return err
	}
	f.size = max(f.size, f.start+int64(len(blocks)))
	if full := len(f.held) / blockBytes * blockBytes; full > 0 {
		kept := copy(f.held, f.held[full:])
		clear(f.held[kept:])
		f.held, f.start = f.held[:kept], f.start+int64(full)
	}
	return nil
}

func (f *logFile) SyncData() error {
	end, zeros := f.start+int64(len(f.held)), 0
	if end-f.synced <= blockBytes {
		f.smallSyncs++
	}
	if end > f.size && f.smallSyncs >= paddingAfter {
		zeros, f.smallSyncs = paddingBytes, 0
	}
	if end > f.synced {
		if err := f.writeHeld(zeros); err != nil {
			return err
		}
	}
	f.synced = end
	return f.File.SyncData()
}

func (f *logFile) Sync() error                { return f.SyncData() }
func (f *logFile) SyncTo(int64) (bool, error) { return true, f.SyncData() }

// Preallocate does nothing: reserved space is no faster to sync, and makes a small database look large.
func (f *logFile) Preallocate(_, _ int64) error { return nil }
