package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riffledb/riffle/kv/internal/latch"
	"github.com/riffledb/riffle/vexec/fault"
)

// A breakdown is Pebble's logger, and hears of the failures that no caller is told of.
type breakdown struct {
	fs *latch.FS
	// broken is closed once Pebble has found an invariant of its own broken, and cause then says which.
	broken chan struct{}
	cause  error
	once   sync.Once

	running  sync.WaitGroup // the operations of await
	closing  chan struct{}
	failures atomic.Int64
}

func newBreakdown(fs *latch.FS) *breakdown {
	return &breakdown{fs: fs, broken: make(chan struct{}), closing: make(chan struct{})}
}

func (*breakdown) Infof(string, ...any)  {}
func (*breakdown) Errorf(string, ...any) {}

// Fatalf is expected to end the process, and a panic on one of Pebble's goroutines would. Returning is safe
// because nothing that Pebble does from now on is believed: the latch keeps it from the disk and fails every
// write, and every read ends by asking for err.
func (b *breakdown) Fatalf(format string, args ...any) {
	b.once.Do(func() {
		b.cause = fault.New(fault.Internal, "the store has failed, so the database must be reopened: %s",
			fmt.Sprintf(format, args...))
		b.fs.Trip(b.cause)
		close(b.broken)
	})
}

// err returns an error once the store is broken.
func (b *breakdown) err() error {
	select {
	case <-b.broken:
		return b.cause
	default:
		return nil
	}
}

// await returns the outcome of op, unless ctx ends first, or the store breaks: a flush may then never end.
// Either way op runs on, and close waits for it.
func (b *breakdown) await(ctx context.Context, op func() error) error {
	done := make(chan error, 1)
	b.running.Go(func() {
		var err error
		defer func() { done <- err }()
		defer fault.Recover(&err)
		err = op()
	})
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-b.broken:
		return b.cause
	}
}

// close comes before Pebble is closed.
func (b *breakdown) close() {
	close(b.closing)
	idle := make(chan struct{})
	go func() { b.running.Wait(); close(idle) }()
	select {
	case <-idle:
	case <-b.broken:
	}
}

// pause follows a failure of background work. Pebble tries again at once and for ever, so that
// one table that cannot be read would take a whole core.
func (b *breakdown) pause(error) {
	const longest = 100 * time.Millisecond
	select {
	case <-time.After(min(time.Duration(b.failures.Add(1)-1)*time.Millisecond, longest)):
	case <-b.closing:
	}
}
