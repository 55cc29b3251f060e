package latch

import "github.com/cockroachdb/pebble/v2/vfs"

// A file is open for writing on the disk.
type file struct {
	vfs.File
	fs *FS
	// reports is set for a table, whose writer copes with an error. It would
	// otherwise go on to read a table that was never written.
	reports bool
}

func (f *file) change(op func() error) error {
	if f.fs.change(op) || !f.reports {
		return nil
	}
	return f.fs.Err()
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.change(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.change(func() error { _, err := f.File.WriteAt(p, offset); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (f *file) Sync() error     { return f.change(f.File.Sync) }
func (f *file) SyncData() error { return f.change(f.File.SyncData) }

func (f *file) SyncTo(length int64) (full bool, err error) {
	err = f.change(func() (err error) { full, err = f.File.SyncTo(length); return err })
	return full, err
}

// Preallocate is only advice. If the disk is full, a write will say so.
func (f *file) Preallocate(offset, length int64) error {
	if f.fs.Err() == nil {
		_ = f.File.Preallocate(offset, length)
	}
	return nil
}

// Stat cannot fail, because Pebble calls it while it makes a log, and would panic.
func (f *file) Stat() (vfs.FileInfo, error) {
	info, err := f.File.Stat()
	if err != nil {
		f.fs.Trip(err)
		return vfs.NewMemFile(nil).Stat()
	}
	return info, nil
}

func (f *file) Close() error {
	if err := f.File.Close(); err != nil {
		f.fs.Trip(err)
	}
	return f.change(func() error { return nil })
}
