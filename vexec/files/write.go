package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/internal/format"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Writer writes rows under a hidden name until it is committed. It belongs to one goroutine.
type Writer interface {
	Write(*vector.Batch) error
	// Commit finishes the output, syncs it and gives it its name.
	Commit() error
	// Abort removes all that is not committed. It may follow any call.
	Abort()
}

// Create starts a file at path or, with the PARTITION_BY option, a folder of files.
func Create(path string, fields []vexec.Field, given []Option) (Writer, error) {
	if err := checkLocal(path); err != nil {
		return nil, err
	}
	options := format.NewOptions(given)
	f, err := namedFormat("", options)
	if err != nil {
		return nil, err
	}
	if f == nil {
		if f = formatNamed(extension(path)); f == nil {
			f = formatNamed("csv")
		}
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a rename would replace the link itself
	}
	if keys, ok := options.Texts("partition_by"); ok {
		return createFolder(filepath.Clean(path), f, withDistinctNames(fields), keys, options)
	}
	return createFile(path, f, withDistinctNames(fields), options)
}

func withDistinctNames(fields []vexec.Field) []vexec.Field {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	distinct := make([]vexec.Field, len(fields))
	for i, name := range format.DistinctNames(names) {
		distinct[i] = vexec.Field{Name: name, Type: fields[i].Type}
	}
	return distinct
}

// stagingPath returns a new hidden name beside path, so that a rename can put it in its place.
func stagingPath(path string) string {
	return filepath.Join(filepath.Dir(path), ".riffle-"+rand.Text()+".tmp")
}

type fileWriter struct{ *output }

func createFile(path string, f *fileFormat, fields []vexec.Field, options *format.Options) (Writer, error) {
	options.Bool("overwrite", "overwrite_or_ignore") // a single file is always replaced
	newEncoder, err := f.encoder(path, fields, options)
	if err != nil {
		return nil, err
	}
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() || path == "" {
		return nil, fault.New(fault.File, "cannot write %q: it is not an ordinary file", path)
	} else if err == nil {
		mode = old.Mode().Perm() | 0o200
	}
	out, err := newOutput(path, stagingPath(path), mode, newEncoder)
	if err != nil {
		return nil, err
	}
	return fileWriter{out}, nil
}

func (w fileWriter) Write(b *vector.Batch) error { return w.encoder.Write(b) }

func (w fileWriter) Commit() error {
	if err := w.finish(); err != nil {
		return err
	}
	return rename(w.staged, w.path)
}

func (w fileWriter) Abort() { _ = os.Remove(w.staged) }

func rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return format.FileError("write", to, errors.Unwrap(err))
	}
	if dir, err := os.Open(filepath.Dir(to)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		_ = dir.Close()
	}
	return nil
}

// An output is one file being written. It is open only while bytes are added
// to it, so any number of partitions may be under way at once.
type output struct {
	path, staged string
	encoder      format.Encoder
	pending      []byte
}

const outputBufferBytes = 256 << 10

func newOutput(path, staged string, mode fs.FileMode, newEncoder format.NewEncoder) (*output, error) {
	file, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, format.FileError("write", path, err)
	}
	_ = file.Close() // nothing is written yet
	o := &output{path: path, staged: staged}
	if o.encoder, err = newEncoder(outputBytes{o}); err != nil {
		_ = os.Remove(staged)
		return nil, err
	}
	return o, nil
}

// outputBytes is where an output's encoder writes.
type outputBytes struct{ *output }

func (o outputBytes) Write(b []byte) (int, error) {
	if o.pending = append(o.pending, b...); len(o.pending) < outputBufferBytes {
		return len(b), nil
	}
	return len(b), o.drain(false)
}

func (o *output) drain(sync bool) error {
	file, err := os.OpenFile(o.staged, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return format.FileError("write", o.path, err)
	}
	if _, err = file.Write(o.pending); err == nil && sync {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return format.FileError("write", o.path, err)
	}
	o.pending = o.pending[:0]
	return nil
}

// flush gives up the memory that the output holds.
func (o *output) flush() error {
	if err := o.encoder.Flush(); err != nil || len(o.pending) == 0 {
		return err
	}
	err := o.drain(false)
	o.pending = nil
	return err
}

func (o *output) finish() error {
	if err := o.encoder.Close(); err != nil {
		return err
	}
	return o.drain(true)
}
