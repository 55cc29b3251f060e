package kv

import (
	"context"
	"time"

	"github.com/riffledb/riffle/catalog"
)

// Vacuum folds and merges all tables and gives space back now, except for what open
// snapshots still see. It takes the writer's place itself, so the caller must not hold a transaction.
func (db *DB) Vacuum(ctx context.Context, busyTimeout time.Duration) error {
	if err := db.retain(); err != nil {
		return err
	}
	defer func() { _ = db.release() }() // only Close has a caller to report to
	if err := db.enter(ctx, db.upkeep.turn, busyTimeout); err != nil {
		return err
	}
	defer func() { <-db.upkeep.turn }()
	write := func(change func(*Tx) error) error {
		tx, err := db.Begin(ctx, busyTimeout)
		if err != nil {
			return err
		}
		defer tx.Rollback()
		tx.BeginStatement(ctx)
		if err := tx.canceled(); err != nil {
			return err
		}
		if err := change(tx); err != nil {
			return err
		}
		return tx.Commit()
	}
	var listed *state
	if err := write(func(tx *Tx) error { listed = tx.state; return nil }); err != nil {
		return err
	}
	for id := range listed.tables.All {
		if err := vacuumTable(id, write); err != nil {
			return err
		}
	}
	return db.store.Compact(ctx, makeKey(recordKind), makeKey(entryKind+1))
}

func vacuumTable(id catalog.ID, write func(func(*Tx) error) error) error {
	var folded *table
	err := write(func(tx *Tx) (err error) {
		if t := tx.state.table(id); t != nil {
			folded, err = tx.fold(t, true)
		}
		return err
	})
	if err != nil || folded == nil {
		return err
	}
	for i := range folded.indexes {
		if x := &folded.indexes[i]; x.excess() != 0 {
			if err := sweep(id, x.space, write); err != nil {
				return err
			}
		}
	}
	return nil
}
