package store

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/riffledb/riffle/vexec/fault"
)

const maxIdleIterators = 16

// A Snapshot is the store at one moment, shared by counted references.
type Snapshot struct {
	store    *Store
	snapshot *pebble.Snapshot
	refs     atomic.Int64

	mu sync.Mutex
	// idle saves making an iterator, which costs several seeks.
	idle []*Iterator
}

// NewSnapshot returns a snapshot with one reference.
func (s *Store) NewSnapshot() *Snapshot {
	snapshot := &Snapshot{store: s, snapshot: s.db.NewSnapshot()}
	snapshot.refs.Store(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshots[snapshot] = struct{}{}
	return snapshot
}

// Retain adds a reference to one that the caller can count on, and returns s.
func (s *Snapshot) Retain() *Snapshot {
	s.refs.Add(1)
	return s
}

// Release drops a reference.
func (s *Snapshot) Release() {
	if s.refs.Add(-1) > 0 {
		return
	}
	s.store.mu.Lock()
	delete(s.store.snapshots, s)
	s.store.mu.Unlock()
	s.dropIdle()
	_ = s.snapshot.Close() // it cannot fail
}

// Read fills value, which has the size that the key's value must have.
func (s *Snapshot) Read(key, value []byte) error {
	stored, closer, err := s.snapshot.Get(key)
	if err != nil {
		return Failure(err)
	}
	size := len(stored)
	copy(value, stored)
	if err := cmp.Or(closer.Close(), s.store.breakdown.err()); err != nil {
		return Failure(err)
	}
	if size != len(value) {
		return fault.New(fault.Corrupt, "the database is damaged: a value has %d bytes, not %d", size, len(value))
	}
	return nil
}

// Each visits the keys from start up to end. Its arguments are valid until visit returns.
func (s *Snapshot) Each(start, end []byte, visit func(key, value []byte) error) error {
	it, err := s.Iterate(start, end)
	if err != nil {
		return err
	}
	for ok := it.First(); ok && err == nil; ok = it.Next() {
		var value []byte
		if value, err = it.ValueAndErr(); err == nil {
			err = visit(it.Key(), value)
		}
	}
	if failure := it.Finish(); err == nil {
		err = failure
	}
	return Failure(err)
}

// An Iterator is one of Pebble's, on loan from a snapshot.
type Iterator struct {
	*pebble.Iterator
	owner *Snapshot
	epoch uint64
}

// Iterate returns an unpositioned iterator over the keys from start up to end.
func (s *Snapshot) Iterate(start, end []byte) (*Iterator, error) {
	if it := s.popIdle(); it != nil {
		it.SetBounds(start, end)
		return it, nil
	}
	epoch := s.store.epoch.Load()
	it, err := s.snapshot.NewIter(&pebble.IterOptions{LowerBound: start, UpperBound: end})
	if err != nil {
		return nil, Failure(err)
	}
	return &Iterator{Iterator: it, owner: s, epoch: epoch}, nil
}

// Finish gives the iterator back, and returns the error that stopped it, if one did.
func (it *Iterator) Finish() error {
	err := cmp.Or(it.Error(), it.owner.store.breakdown.err())
	if err == nil && it.owner.pushIdle(it) {
		return nil
	}
	if closeErr := it.Close(); err == nil {
		err = closeErr
	}
	return Failure(err)
}

func (s *Snapshot) popIdle() (it *Iterator) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		it, s.idle = s.idle[last], s.idle[:last]
	}
	return it
}

func (s *Snapshot) pushIdle(it *Iterator) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == maxIdleIterators || it.epoch != s.store.epoch.Load() {
		return false
	}
	s.idle = append(s.idle, it)
	return true
}

func (s *Snapshot) dropIdle() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, it := range s.idle {
		_ = it.Close() // it had no error when it was given back
	}
	s.idle = nil
}

// DropIdleIterators closes the iterators that are kept for reuse, since they hold on to replaced files.
func (s *Store) DropIdleIterators() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for snapshot := range s.snapshots {
		snapshot.dropIdle()
	}
}
