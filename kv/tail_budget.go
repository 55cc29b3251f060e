package kv

import (
	"cmp"
	"slices"
)

// Tails are not charged to the pool, so their size is bounded here: each by itself, and all together.

// boundTail folds the tail of t, which has just been written, if it has outgrown its share of memory.
// Now and then it does the same for all the tails that tx has written.
func (tx *Tx) boundTail(t *table) error {
	const alwaysFits = 8 << 10 // spares most writes the pool's lock
	if t.tail.len() >= tx.db.limits.maxTailRows || t.tail.bytes >= alwaysFits && t.tail.bytes >= tx.db.workBytes() {
		_, err := tx.fold(t, false)
		return err
	}
	if len(tx.touched) == 1 || tx.tailGrowth < alwaysFits || tx.tailGrowth < tx.db.workBytes() {
		return nil
	}
	tx.tailGrowth = 0
	var written []*table
	for id := range tx.touched {
		if t := tx.state.table(id); t != nil {
			written = append(written, t)
		}
	}
	for _, t := range tx.db.excessTails(written) {
		if _, err := tx.fold(t, false); err != nil {
			return err
		}
	}
	return nil
}

// noteTailGrowth has upkeep look at all tails each time that commits have added a share of memory to them.
// The caller is in the writer's place.
func (db *DB) noteTailGrowth(bytes int) {
	if db.tailGrowth += bytes; db.tailGrowth >= db.limits.minFoldBytes && db.tailGrowth >= db.workBytes() {
		db.tailGrowth = 0
		db.upkeep.crowded.Store(true)
		signal(db.upkeep.wake)
	}
}

// excessTails returns the tables to fold so that the tails of the others fit in two shares of memory.
func (db *DB) excessTails(tables []*table) []*table {
	slices.SortFunc(tables, func(a, b *table) int { return cmp.Compare(a.tail.bytes, b.tail.bytes) })
	room := 2 * db.workBytes()
	for i, t := range tables {
		if room -= t.tail.bytes; room < 0 && t.tail.bytes >= db.limits.minFoldBytes {
			return tables[i:]
		}
	}
	return nil
}

// growthSince returns how many bytes t has gained over the tail of old, which may be nil.
func (t *tail) growthSince(old *table) int {
	if old == nil {
		return t.bytes
	}
	return max(0, t.bytes-old.tail.bytes)
}
