package kv

import (
	"context"
	"encoding/binary"
	"sync"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/keysort"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/memory"
)

// A job writes chunks and index entries for a table ahead of the commit that will
// name them. It first stores an intent, which that commit removes; an intent found
// at open calls for a sweep. Several goroutines may write for one job.
type job struct {
	db      *DB
	ctx     context.Context
	table   *catalog.Table
	account *memory.Account

	mu     sync.Mutex
	intent uint64 // the job's ID, once it has stored its intent
	chunks []uint64
	spaces []uint64
}

func (db *DB) newJob(ctx context.Context, def *catalog.Table) *job {
	return &job{db: db, ctx: ctx, table: def, account: db.pool.NewAccount()}
}

// announce must come before the job's first write to the store.
func (j *job) announce() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.intent != 0 {
		return nil
	}
	j.intent = j.db.newIDs(1)
	if j.db.folder == nil {
		return nil
	}
	batch := j.db.store.NewBatch()
	batch.Set(makeKey(recordKind, intentPart, j.intent), binary.AppendUvarint(nil, uint64(j.table.ID)))
	return batch.Commit()
}

// newChunkIDs returns the first of n IDs in a row.
func (j *job) newChunkIDs(n int) (uint64, error) {
	first := j.db.newIDs(n)
	j.mu.Lock()
	for i := range uint64(n) {
		j.chunks = append(j.chunks, first+i)
	}
	j.mu.Unlock()
	return first, j.announce()
}

func (db *DB) newSorter(account *memory.Account) *keysort.Sorter {
	return keysort.New(account, db.workBytes()/2, db.store.Disk(), db.store.TempPath)
}

// writeEntries stores the entries in sorter, and closes it. If observe is not nil it sees each, in order.
func (j *job) writeEntries(space *indexSpace, sorter *keysort.Sorter, observe func(entry []byte) error) error {
	defer sorter.Close()
	w := j.db.store.NewWriter(j.ctx)
	defer w.Close()
	var key []byte
	written := int64(0)
	defer func() { space.entries.Add(written) }()
	err := sorter.Each(func(entry []byte) (err error) {
		const entriesPerPoll = 4096
		if written == 0 {
			err = j.claim(space)
		} else if written%entriesPerPoll == 0 {
			err = j.ctx.Err()
		}
		if err == nil && observe != nil {
			err = observe(entry)
		}
		if err != nil {
			return err
		}
		written++
		key = space.appendStoreKey(key[:0], entry)
		return w.Add(key, nil)
	})
	if err != nil {
		return store.Failure(err)
	}
	return w.Flush()
}

func (j *job) claim(space *indexSpace) error {
	j.mu.Lock()
	j.spaces = append(j.spaces, space.id)
	j.mu.Unlock()
	return j.announce()
}

// close frees the job's memory, after all its goroutines have ended.
func (j *job) close() { j.account.Close() }

// adopt closes j, and leaves it to the end of tx to keep or remove what j wrote.
func (tx *Tx) adopt(j *job) {
	j.close()
	if j.intent != 0 {
		tx.jobs = append(tx.jobs, j)
		tx.touch(j.table.ID)
		tx.refresh()
	}
}
