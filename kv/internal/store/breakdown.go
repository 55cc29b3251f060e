package store

import (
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

	// failed passes an error of background work to a caller who is waiting just then.
	failed   chan error
	closing  chan struct{}
	failures atomic.Int64
}

func newBreakdown(fs *latch.FS) *breakdown {
	return &breakdown{fs: fs, broken: make(chan struct{}), failed: make(chan error), closing: make(chan struct{})}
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

// start runs op on a goroutine of its own, for a caller that may have to stop waiting for it.
func start(op func() error) <-chan error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer fault.Recover(&err)
		err = op()
	}()
	return done
}

// await returns the outcome of op, unless the store breaks first. A flush may then never end.
func (b *breakdown) await(op func() error) error {
	select {
	case err := <-start(op):
		return err
	case <-b.broken:
		return b.cause
	}
}

// pause follows a failure of background work. Pebble tries again at once and for ever, so that
// one table that cannot be read would take a whole core.
func (b *breakdown) pause(err error) {
	const longest = 100 * time.Millisecond
	select {
	case b.failed <- err:
	default:
	}
	select {
	case <-time.After(min(time.Duration(b.failures.Add(1)-1)*time.Millisecond, longest)):
	case <-b.closing:
	}
}
