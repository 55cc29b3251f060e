package kv

import (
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
			_ = u.compactChunks() // the space waits for the next deletion, or a vacuum
		}
	}
}

// compactChunks rewrites the files of chunks if enough of their bytes are dead.
func (u *upkeep) compactChunks() (err error) {
	const wasteFraction, negligibleBytes = 4, 256 << 10
	defer fault.Recover(&err)
	start, end := makeKey(chunkKind), makeKey(chunkKind+1)
	used, err := u.db.store.DiskBytes(start, end)
	if live := u.db.liveChunkBytes(); err != nil || used-live < max(live/wasteFraction, negligibleBytes) {
		return err
	}
	return u.db.store.Compact(u.ctx, start, end)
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
