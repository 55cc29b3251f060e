package textfile

import (
	"context"
	"math"
	"sync"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/internal/format"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/vector"
)

// A File is what a format has learned of one file from its start. It is immutable.
type File interface {
	Cut(text []byte) int
}

// A Parser makes morsels of pieces, for one worker.
type Parser[F File] func(file F, piece *Piece, visit func(vexec.Morsel) error) error

// A Scan is a format.Scan of text files.
type Scan[F File] struct {
	// Start opens a file, and leaves its stream at the first record.
	Start     func(path string) (*Stream, F, error)
	NewParser func() Parser[F]
	// Memory, if set, is charged for the workers' buffers.
	Memory *memory.Account

	stream *Stream
	file   F
	pieces int
}

// Begin moves on to a file.
func (s *Scan[F]) Begin(path string) (err error) {
	s.Close()
	s.stream, s.file, err = s.Start(path)
	return err
}

// Close closes the current file.
func (s *Scan[F]) Close() {
	s.stream.Close()
	s.stream = nil
}

// NewWorker returns one goroutine's reader.
func (s *Scan[F]) NewWorker() format.Worker { return &worker[F]{scan: s, parse: s.NewParser()} }

type worker[F File] struct {
	scan     *Scan[F]
	parse    Parser[F]
	file     F
	piece    Piece
	reserved int64
}

func (w *worker[F]) Take() (bool, error) {
	w.file, w.piece.Number = w.scan.file, w.scan.pieces
	w.scan.pieces++
	return w.scan.stream.next(&w.piece, w.file.Cut)
}

func (w *worker[F]) Read(visit func(vexec.Morsel) error) error {
	if more := int64(cap(w.piece.Text)) - w.reserved; more > 0 && w.scan.Memory != nil {
		if err := w.scan.Memory.Reserve(more); err != nil {
			return err
		}
		w.reserved += more
	}
	if err := w.piece.decode(); err != nil {
		return err
	}
	return w.parse(w.file, &w.piece, visit)
}

func (w *worker[F]) Close() {
	if w.reserved > 0 {
		w.scan.Memory.Release(w.reserved)
	}
}

// Survey runs the parsers over all of the files, in parallel, for what they
// learn on the way: they must visit no morsel. It returns the earliest error.
func (s *Scan[F]) Survey(in format.Input) error {
	defer s.Close()
	v := &survey{ctx: in.Context, scan: s, paths: in.Paths, failedAt: math.MaxInt}
	var workers sync.WaitGroup
	for range min(in.Threads, 1+int(format.TotalSize(in.Paths)/readBytes)) {
		w := s.NewWorker()
		workers.Go(func() {
			defer w.Close()
			for v.step(w) {
			}
		})
	}
	workers.Wait()
	return v.err
}

type survey struct {
	ctx  context.Context
	scan format.Scan

	mu       sync.Mutex
	paths    []string // not yet begun
	begun    bool
	pieces   int
	failedAt int
	err      error
}

// step reads one piece, and reports whether there may be more.
func (v *survey) step(w format.Worker) bool {
	var piece int
	ok, err := func() (ok bool, err error) {
		defer fault.Recover(&err)
		if ok, err = v.take(w, &piece); ok && err == nil {
			err = w.Read(nil)
		}
		return ok, err
	}()
	v.mu.Lock()
	defer v.mu.Unlock()
	if err != nil && piece < v.failedAt {
		v.failedAt, v.err = piece, err
	}
	return ok && v.err == nil
}

func (v *survey) take(w format.Worker, piece *int) (ok bool, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*piece = v.pieces
	v.pieces++
	for err == nil && !ok && (v.begun || len(v.paths) > 0) {
		switch {
		case v.ctx.Err() != nil:
			err = format.Canceled(v.ctx.Err())
		case v.begun:
			ok, err = w.Take()
			v.begun = ok
		default:
			err = v.scan.Begin(v.paths[0])
			v.paths, v.begun = v.paths[1:], true
		}
	}
	if err != nil {
		v.paths, v.begun = nil, false
	}
	return ok, err
}

// A Morsel is up to a block of records, whose values are converted when they are asked for.
type Morsel struct {
	N      int
	Hide   vector.Bitmap
	Values func(col int, rows []uint16, out *vector.Vector) error
}

// Rows returns the number of records.
func (m *Morsel) Rows() int { return m.N }

// Bounds claims nothing.
func (m *Morsel) Bounds(int, int) vexec.Bounds { return vexec.Bounds{} }

// Hidden marks the records to leave out.
func (m *Morsel) Hidden() vector.Bitmap { return m.Hide }

// ReadBlock converts a whole column.
func (m *Morsel) ReadBlock(col, _ int, out *vector.Vector) error {
	return m.Values(col, vector.AllRows(m.N), out)
}

// ReadRows converts some rows of a column.
func (m *Morsel) ReadRows(col int, rows []uint16, out *vector.Vector) error {
	return m.Values(col, rows, out)
}
