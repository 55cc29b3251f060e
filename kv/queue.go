package kv

import (
	"context"
	"time"

	"github.com/riffledb/riffle/vexec/fault"
)

// Begin waits in a fair queue for the writer's place, until ctx ends or for at
// most busyTimeout. The transaction does not keep ctx.
func (db *DB) Begin(ctx context.Context, busyTimeout time.Duration) (*Tx, error) {
	tx, err := db.begin(ctx, busyTimeout)
	if err == nil {
		db.contested.Store(true)
	}
	return tx, err
}

func (db *DB) begin(ctx context.Context, busyTimeout time.Duration) (*Tx, error) {
	if db.options.ReadOnly {
		return nil, fault.New(fault.ReadOnly, "the database is open read-only")
	}
	if err := db.enter(ctx, db.writer, busyTimeout); err != nil {
		return nil, err
	}
	if err := db.retain(); err != nil {
		<-db.writer
		return nil, err
	}
	tx := &Tx{reader: reader{db: db, state: db.head.state, disk: db.head.disk.Retain()}, start: db.head}
	tx.ctx = context.Background()
	tx.freeze()
	if err := db.store.Err(); err != nil {
		tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// leave gives up the writer's place, once.
func (tx *Tx) leave() {
	if !tx.ended {
		tx.ended = true
		tx.db.contested.Store(false)
		<-tx.db.writer
	}
}

// enter takes a place, whose holder is a writer or may wait for one.
func (db *DB) enter(ctx context.Context, place chan struct{}, busyTimeout time.Duration) error {
	const waitingFor = "waiting for another connection's write transaction to end"
	select {
	case place <- struct{}{}:
		return nil
	default:
	}
	timer := time.NewTimer(busyTimeout)
	defer timer.Stop()
	for {
		select {
		case place <- struct{}{}:
			return nil
		case <-db.upkeep.ctx.Done():
			return errClosed
		case <-ctx.Done():
			return fault.New(fault.Canceled, "cancelled while %s: %w", waitingFor, ctx.Err())
		case <-timer.C:
		}
		if db.contested.Load() {
			return fault.New(fault.Busy,
				"the database is busy: gave up after %v (busy_timeout) %s", busyTimeout, waitingFor)
		}
		// Upkeep is no rival that the caller could know of, and makes way by itself.
		timer.Reset(time.Millisecond)
	}
}
