package kv

import "github.com/riffledb/riffle/vexec"

// MaxRowBytes is the most that one row may hold.
const MaxRowBytes = 512 << 20

// limits are the sizes at which data moves from one form to the next.
type limits struct {
	groupRows int
	// minLoadRows is the fewest rows for which a load makes a row group.
	minLoadRows int
	// A tail of minFoldRows, or more in a large table, is folded in the background.
	// One of maxTailRows is folded by the writer itself, which bounds its memory.
	minFoldRows, maxTailRows int
	// minFoldBytes is the least that a tail is folded for when all tails together are too large.
	minFoldBytes int
	// maxNotes bounds the writes that a statement lists to undo, and the keys that it lists to check.
	maxNotes    int
	ingestBytes int
	sweepStep   int // the entries that a sweep looks at for each turn in the writer's place
	// workBytes bounds a group, a tail and a sorted run, whatever memory_limit allows.
	workBytes int
}

var (
	usualLimits = limits{
		groupRows: vexec.MorselRows, minLoadRows: 2048, minFoldRows: 4096, maxTailRows: vexec.MorselRows,
		minFoldBytes: 16 << 10, maxNotes: 1 << 16, ingestBytes: 256 << 10, sweepStep: 8192, workBytes: 32 << 20,
	}
	smallLimits = limits{
		groupRows: 48, minLoadRows: 12, minFoldRows: 8, maxTailRows: 40,
		minFoldBytes: 256, maxNotes: 12, ingestBytes: 768, sweepStep: 32, workBytes: 16 << 10,
	}
)

// workBytes returns how much memory one group, tail or sorted run may take.
func (db *DB) workBytes() int {
	const least, shares = 256 << 10, 16
	return int(min(max(db.pool.Limit()/shares, least), int64(db.limits.workBytes)))
}
