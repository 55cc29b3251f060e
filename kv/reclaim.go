package kv

import (
	"context"
	"time"

	"github.com/riffledb/riffle/vexec/fault"
)

// reclaimDelay lets the readers of deleted chunks finish, and Pebble drop the files that hold nothing else.
const reclaimDelay = 2 * time.Second

// reclaim gives disk space back until the database closes. Pebble does so by itself
// only while it is written to, and not for files that an idle iterator holds.
func (u *upkeep) reclaim() {
	var due <-chan time.Time
	for {
		select {
		case <-u.ctx.Done():
			return
		case <-u.db.store.FilesChanged:
			u.db.store.DropIdleIterators()
		case <-u.garbage:
			if due == nil {
				due = time.After(reclaimDelay)
			}
		case <-due:
			due = nil
			u.unreclaimed.Store(false)
			if u.compactChunks(u.ctx) != nil {
				u.unreclaimed.Store(true)
			}
		}
	}
}

// compactChunks rewrites the files of chunks if enough of their bytes are dead, and those of
// entries with them, as whole indexes tend to go with the chunks.
func (u *upkeep) compactChunks(ctx context.Context) (err error) {
	const wasteFraction, negligibleBytes = 4, 256 << 10
	defer fault.Recover(&err)
	start, end := makeKey(chunkKind), makeKey(chunkKind+1)
	used, err := u.db.store.DiskBytes(start, end)
	if live := u.db.liveChunkBytes(); err != nil || used-live < max(live/wasteFraction, negligibleBytes) {
		return err
	}
	return u.db.store.Compact(ctx, start, makeKey(entryKind+1))
}

func (db *DB) liveChunkBytes() (bytes int64) {
	for _, t := range db.publishedState().tables.All {
		for _, g := range t.groups {
			for c := range g.eachChunk {
				bytes += int64(c.size)
			}
		}
	}
	return bytes
}
