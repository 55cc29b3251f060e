package kv

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/riffledb/riffle/kv/internal/folder"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
)

// Backup writes a consistent copy of the store to dir, which must be absent or empty.
// Writers carry on meanwhile. The copy shares no file with the store, and is not
// marked as a database until it is whole. A backup that fails removes what it made.
func (db *DB) Backup(ctx context.Context, dir string) error {
	s, err := db.Snapshot()
	if err != nil {
		return err
	}
	defer s.Close()
	if dir == "" {
		return fault.New(fault.Invalid, "a backup needs the path of a folder")
	}
	taken := fault.New(fault.AlreadyExists, "cannot back up to %q: it exists, and is not an empty folder", dir)
	target, err := folder.Open(db.options.FS, dir, false)
	if code := fault.CodeOf(err); code == fault.Corrupt || code == fault.Locked || code == fault.Unsupported {
		return taken
	} else if err != nil {
		return err
	}
	if !target.Blank {
		return cmp.Or(error(taken), target.Close())
	}
	if err := db.createStore(target, func(to *store.Store) error { return s.copyTo(ctx, to) }); err != nil {
		target.Abandon()
		return err
	}
	target.Seal()
	return target.Close()
}

func (s *Snapshot) copyTo(ctx context.Context, to *store.Store) error {
	kept := newHoldings()
	for _, t := range s.state.tables.All {
		if !t.def.Temp() {
			kept.add(t)
		}
	}
	if err := s.copyData(ctx, to, kept); err != nil {
		return err
	}
	for _, t := range s.state.tables.All {
		records := recorder{batch: to.NewBatch()}
		copied := &table{body: t.body, tail: t.tail, counters: t.counters, log: tailLog{overgrown: true}}
		records.table(nil, copied)
		if err := cmp.Or(to.Throttle(ctx), records.batch.Commit()); err != nil {
			return err
		}
	}
	records := recorder{batch: to.NewBatch()}
	for id, v := range s.state.views.All {
		records.view(id, nil, v)
	}
	records.lastID(s.db.lastID.Load())
	if err := records.batch.Commit(); err != nil {
		return err
	}
	return to.Flush()
}

func (s *Snapshot) copyData(ctx context.Context, to *store.Store, kept holdings) error {
	w := to.NewWriter(ctx)
	defer w.Close()
	var data []byte
	for _, id := range slices.Sorted(maps.Keys(kept.chunks)) {
		key, size := makeKey(chunkKind, id), kept.chunks[id].size
		data = slices.Grow(data[:0], size)[:size]
		if err := cmp.Or(store.Failure(ctx.Err()), s.disk.Read(key, data)); err != nil {
			return err
		}
		if err := w.Add(key, data); err != nil {
			return err
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(kept.spaces)) {
		if err := s.disk.Each(makeKey(entryKind, id), makeKey(entryKind, id+1), w.Add); err != nil {
			return err
		}
	}
	return w.Flush()
}
