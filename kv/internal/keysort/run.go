package keysort

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	maxMergedRuns  = 64
	runBufferBytes = 64 << 10
)

// writeRun stores the keys that each gives, in order, behind their lengths.
func (s *Sorter) writeRun(each func(add func(key []byte) error) error) error {
	path := s.newPath()
	file, err := s.fs.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	s.runs = append(s.runs, path)
	out := bufio.NewWriterSize(file, runBufferBytes)
	err = each(func(key []byte) error {
		_, err := out.Write(append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(key))), key...))
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	return errors.Join(err, file.Close())
}

type runReader struct {
	in  *bufio.Reader
	key []byte
}

// next reads the following key, and reports whether there was one.
func (r *runReader) next() (bool, error) {
	size, err := binary.ReadUvarint(r.in)
	if err == io.EOF {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	r.key = slices.Grow(r.key[:0], int(size))[:size]
	_, err = io.ReadFull(r.in, r.key)
	return err == nil, err
}

func merge(fs vfs.FS, paths []string, visit func(key []byte) error) error {
	var heap []*runReader
	for _, path := range paths {
		file, err := fs.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		r := &runReader{in: bufio.NewReaderSize(file, runBufferBytes)}
		if ok, err := r.next(); err != nil {
			return err
		} else if ok {
			heap = append(heap, r)
		}
	}
	slices.SortFunc(heap, func(a, b *runReader) int { return bytes.Compare(a.key, b.key) })
	for len(heap) > 0 {
		if err := visit(heap[0].key); err != nil {
			return err
		}
		if ok, err := heap[0].next(); err != nil {
			return err
		} else if !ok {
			heap[0], heap = heap[len(heap)-1], heap[:len(heap)-1]
		}
		siftDown(heap)
	}
	return nil
}

// siftDown restores a heap whose root has changed.
func siftDown(heap []*runReader) {
	for parent, child := 0, 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && bytes.Compare(heap[child+1].key, heap[child].key) < 0 {
			child++
		}
		if bytes.Compare(heap[parent].key, heap[child].key) <= 0 {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}
