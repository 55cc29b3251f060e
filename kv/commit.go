package kv

import (
	"context"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
)

// A commit is a state that a transaction has ended with. Whoever keeps one holds a reference to disk.
type commit struct {
	number uint64
	state  *state
	disk   *store.Snapshot
}

// Commit returns once the writes are durable and visible. It ends tx even if it fails.
func (tx *Tx) Commit() error {
	if tx.ended {
		return errTxEnded
	}
	if err := tx.EndStatement(); err != nil {
		tx.Rollback()
		return err
	}
	defer tx.release()
	if len(tx.touched) == 0 {
		// What it has read may not be durable yet.
		tx.leave()
		return tx.db.awaitPublished(tx.start.number)
	}
	return tx.commit()
}

// Rollback ends tx and discards its writes. After tx has ended it does nothing.
func (tx *Tx) Rollback() {
	if tx.ended {
		return
	}
	defer tx.release()
	tx.RollbackTo(Savepoint{tx.start.state})
	if tx.erasures = nil; len(tx.jobs) > 0 {
		_ = tx.commit() // it only removes what was written ahead, which the next open would do too
	}
}

// commit applies the transaction in the writer's place, and waits for the disk
// outside it, so that the writers who follow can share the sync.
func (tx *Tx) commit() error {
	db := tx.db
	if err := db.store.Err(); err != nil {
		return err
	}
	c := tx.describeChanges()
	logged := !c.batch.Empty()
	if logged {
		if err := tx.apply(c.batch); err != nil {
			return err
		}
	} else {
		c.batch.Discard()
	}
	if c.reshapes {
		tx.refresh()
	}
	next := commit{number: tx.start.number + 1, state: tx.freeze(), disk: tx.disk}
	db.head.disk.Release()
	db.head = commit{number: next.number, state: next.state, disk: next.disk.Retain()}
	tx.leave()

	var err error
	if logged {
		err = c.batch.Wait()
	} else {
		err = db.awaitPublished(tx.start.number)
	}
	db.publish(next, err)
	if err != nil {
		return fault.New(fault.IO, "the commit may or may not be durable: %w", err)
	}
	for _, dead := range c.deadChunks {
		db.chunks.Forget(&dead.slot)
	}
	if len(c.deadChunks) > 0 {
		db.upkeep.unreclaimed.Store(true)
		signal(db.upkeep.garbage)
	}
	db.upkeep.request(c.wantUpkeep)
	return nil
}

func (tx *Tx) apply(batch store.Batch) error {
	const negligibleBytes = 256 << 10
	if batch.Bytes() > negligibleBytes {
		if err := tx.db.store.Throttle(context.Background()); err != nil {
			return err
		}
	}
	return batch.Apply()
}

func (tx *Tx) release() {
	tx.leave()
	tx.disk.Release()
	_ = tx.db.release() // only DB.Close has a caller to report to
}

// publish shows c to readers, unless a later commit has overtaken it or its sync failed.
// The log is synced in order, so all commits before a durable one are durable.
func (db *DB) publish(c commit, failure error) {
	db.mu.Lock()
	replaced := c.disk.Retain()
	if failure == nil && c.number > db.published.number {
		replaced, db.published = db.published.disk, c
	}
	db.mu.Unlock()
	db.publication.Broadcast()
	replaced.Release()
}

// publishedState returns a state to look at, whose chunks and entries may not be read.
func (db *DB) publishedState() *state {
	db.mu.Lock()
	defer db.mu.Unlock()
	return db.published.state
}

func (db *DB) awaitPublished(number uint64) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	for db.published.number < number {
		if err := db.store.Err(); err != nil {
			return err
		}
		db.publication.Wait()
	}
	return nil
}

// changes are the difference that a commit makes.
type changes struct {
	batch store.Batch
	// reshapes is set if the commit does more than add to logs, so that readers need a new snapshot of the store.
	reshapes   bool
	deadChunks []*storedChunk
	wantUpkeep []catalog.ID
}

// describeChanges fills a batch with the difference between the transaction's first state and its last.
func (tx *Tx) describeChanges() changes {
	db := tx.db
	c := changes{batch: db.store.NewBatch(), reshapes: len(tx.jobs) > 0 || len(tx.erasures) > 0}
	tx.erase(c.batch)
	records := recorder{batch: c.batch, headers: c.reshapes}
	var reshaped []catalog.ID
	tailGrowth := 0
	for id := range tx.touched {
		old, t := tx.start.state.table(id), tx.state.table(id)
		if old == nil && t == nil {
			if db.folder != nil {
				records.view(id, tx.start.state.view(id), tx.state.view(id))
			}
			continue
		}
		if t != nil {
			t = tx.edit(t)
		}
		isReshaped := old == nil || t == nil || old.body != t.body
		if isReshaped || records.headers {
			reshaped = append(reshaped, id)
		}
		c.reshapes = c.reshapes || isReshaped || t.log.overgrown
		if db.folder != nil {
			records.table(old, t)
		}
		if t != nil {
			t.log.settle(&t.tail)
			tailGrowth += t.tail.growthSince(old)
			if db.wantsFold(t) || (isReshaped || records.headers) && len(t.groups)+len(t.indexes) > 0 {
				c.wantUpkeep = append(c.wantUpkeep, id)
			}
		}
	}
	db.noteTailGrowth(tailGrowth)
	c.deadChunks = tx.collectGarbage(c.batch, reshaped)
	if lastID := db.lastID.Load(); lastID != db.storedLastID && db.folder != nil && !c.batch.Empty() {
		records.lastID(lastID)
		db.storedLastID = lastID
	}
	return c
}

// settle records that a commit has logged all changes.
func (log *tailLog) settle(t *tail) {
	if log.overgrown {
		log.entries, log.bytes = t.len(), t.bytes
	}
	log.unlogged, log.overgrown = nil, false
}
