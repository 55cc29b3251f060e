package sql

import (
	"context"
	"io"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/vector"
)

// queuedBatches is how far a query runs ahead of its reader.
const queuedBatches = 4

// A stream carries the batches of a query from its own goroutine to the reader.
type stream struct {
	cancel context.CancelFunc
	full   chan *vector.Batch // closed once the query has ended and freed all that it held
	empty  chan *vector.Batch
	err    error // set before full is closed

	first *vector.Batch // taken from full, and not yet handed out
	lent  *vector.Batch // handed out last
}

// startStream runs e in the background. It waits for the
// first rows, so that most failures come back from the call that ran the query.
func (s *Session) startStream(e *execution) (*stream, error) {
	out := &stream{
		full:  make(chan *vector.Batch, queuedBatches),
		empty: make(chan *vector.Batch, queuedBatches+2),
	}
	e.ctx, out.cancel = context.WithCancel(e.ctx)
	go func() {
		defer close(out.full)
		defer fault.Recover(&out.err)
		out.err = e.run(func(b *vector.Batch) error {
			select {
			case out.full <- out.copyOf(b):
				return nil
			case <-e.ctx.Done():
				return cancellation(e.ctx)
			}
		})
	}()
	if out.first = <-out.full; out.first == nil && out.err != nil {
		out.cancel()
		return nil, out.err
	}
	s.streams[out] = struct{}{}
	return out, nil
}

func (s *stream) copyOf(b *vector.Batch) (kept *vector.Batch) {
	select {
	case kept = <-s.empty:
	default:
		kept = vector.NewBatch(len(b.Cols))
	}
	kept.Copy(b)
	return kept
}

// next returns a batch that is valid until the next call, or io.EOF.
func (s *stream) next() (*vector.Batch, error) {
	if s.lent != nil {
		s.empty <- s.lent // There is room for every batch that can exist.
	}
	if s.lent, s.first = s.first, nil; s.lent == nil {
		s.lent = <-s.full
	}
	switch {
	case s.lent != nil:
		return s.lent, nil
	case s.err != nil:
		return nil, s.err
	}
	return nil, io.EOF
}

func (s *Session) closeStream(running *stream) {
	running.cancel()
	for range running.full {
	}
	delete(s.streams, running)
}
