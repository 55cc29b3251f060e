package kv

import (
	"bytes"
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/store"
)

// wantsSweep reports whether x has enough entries that do not count to be worth reading through.
func (db *DB) wantsSweep(x *index) bool {
	const wasteFraction = 8
	return x.excess() >= max(x.enteredRows/wasteFraction, int64(db.limits.sweepStep/8))
}

// excess estimates how many entries of x do not count.
func (x *index) excess() int64 { return x.space.entries.Load() - x.enteredRows }

// sweep deletes the entries of an index that no stored row has. It goes in steps,
// each in the writer's place, where no entry can be waiting for a commit.
func sweep(table catalog.ID, space *indexSpace, write func(func(*Tx) error) error) error {
	s := &sweeper{table: table, space: space, next: makeKey(entryKind, space.id)}
	for s.next != nil {
		if err := write(s.step); err != nil {
			return err
		}
	}
	return nil
}

type sweeper struct {
	table catalog.ID
	space *indexSpace
	next  []byte // the key to go on from, or nil at the end
	// excess is that of the index at the start, less what has been erased.
	excess  int64
	started bool
	stale   [][]byte // keys in a row that do not count
}

func (s *sweeper) step(tx *Tx) error {
	start := s.next
	s.next = nil
	t := tx.state.table(s.table)
	if t == nil || !slices.Contains(t.spaces(), s.space) {
		return nil
	}
	x := &t.indexes[slices.Index(t.spaces(), s.space)]
	if !s.started {
		s.started, s.excess = true, x.excess()
	}
	if err := s.examine(tx, t, x, start); err != nil {
		return err
	}
	if s.next == nil {
		// The count was an estimate. This erases nothing, and makes it right.
		tx.erasures = append(tx.erasures, erasure{space: s.space, entries: s.excess})
	}
	if len(tx.erasures) > 0 {
		tx.touch(s.table)
	}
	return nil
}

func (s *sweeper) examine(tx *Tx, t *table, x *index, start []byte) (err error) {
	p := tx.newProbe(t)
	defer p.close()
	it, err := tx.disk.Iterate(start, makeKey(entryKind, s.space.id+1))
	if err != nil {
		return err
	}
	for seen, ok := 0, it.First(); ok && err == nil; seen, ok = seen+1, it.Next() {
		if seen == tx.db.limits.sweepStep {
			s.next = bytes.Clone(it.Key())
			break
		}
		var counts bool
		if _, counts, err = p.resolve(x, it.Key()[entryPrefixSize:]); counts {
			s.eraseStale(tx)
		} else {
			s.stale = append(s.stale, bytes.Clone(it.Key()))
		}
	}
	s.eraseStale(tx)
	if failure := it.Finish(); err == nil {
		err = failure
	}
	return err
}

func (s *sweeper) eraseStale(tx *Tx) {
	if n := len(s.stale); n >= tx.db.limits.sweepStep/8 {
		end := append(s.stale[n-1], 0)
		tx.erasures = append(tx.erasures, erasure{space: s.space, key: s.stale[0], end: end, entries: int64(n)})
	} else {
		for _, key := range s.stale {
			tx.erasures = append(tx.erasures, erasure{space: s.space, key: key, entries: 1})
		}
	}
	s.excess -= int64(len(s.stale))
	s.stale = s.stale[:0]
}

func (tx *Tx) erase(batch store.Batch) {
	for _, e := range tx.erasures {
		e.space.entries.Add(-e.entries)
		if e.end != nil {
			batch.DeleteRange(e.key, e.end)
		} else if e.key != nil {
			batch.Delete(e.key)
		}
	}
}
