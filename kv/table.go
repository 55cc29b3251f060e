package kv

import (
	"math"
	"slices"

	"github.com/riffledb/riffle/kv/internal/row"
)

// A table is one version of a table: a body, and a tail of the changes since.
type table struct {
	*body
	tail    tail
	edition edition
	counters

	// greatest is the greatest value of the numbered column, if knowsGreatest.
	greatest      int64
	knowsGreatest bool
	// writes counts changed rows, so that statistics can tell how old they are.
	writes int64
	log    tailLog
	scan   *scanPlan // filled in by the first scan, when the version is frozen
}

// counters are the numbers that undoing a write puts back.
type counters struct {
	rows      int64
	nextRowID int64
	highWater int64 // the greatest value that the numbered column has held, or zero
}

// A tailLog tracks the records from which a tail is rebuilt at open.
type tailLog struct {
	start, end uint64 // positions
	entries    int    // in those records and in unlogged
	bytes      int
	// unlogged lists the rows that the transaction has changed, unless overgrown.
	unlogged []int64
	// overgrown asks the commit to replace the records by one that holds the whole tail.
	overgrown bool
}

func newTable(b *body) *table {
	return &table{body: b, tail: newTail(b), counters: counters{rows: b.storedRows}, scan: new(scanPlan)}
}

// copyFor returns a version that may be changed during e.
func (t *table) copyFor(e edition) *table {
	c := *t
	c.edition, c.tail.entries, c.scan = e, slices.Clone(t.tail.entries), new(scanPlan)
	return &c
}

// rebase moves t onto b, with an empty tail for the caller to fill.
func (t *table) rebase(b *body) {
	t.body, t.tail = b, newTail(b)
	t.log.unlogged, t.log.overgrown = nil, true
}

// noteChange records that the next commit must log a row.
func (t *table) noteChange(id int64, r row.Row) {
	const slackEntries, slackBytes = 4096, 1 << 20
	t.writes++
	log := &t.log
	log.entries++
	log.bytes += len(r)
	if log.entries > 2*t.tail.len()+slackEntries || log.bytes > 2*t.tail.bytes+slackBytes {
		log.unlogged, log.overgrown = nil, true
	}
	if !log.overgrown {
		log.unlogged = append(log.unlogged, id)
	}
}

// noteNumber records that the numbered column now holds n in some row.
func (t *table) noteNumber(n int64) {
	t.highWater, t.greatest = max(t.highWater, n), max(t.greatest, n)
}

// noNumber is the greatest value of an empty table.
const noNumber = math.MinInt64

// maskedRows returns how many stored rows the tail deletes or replaces.
func (t *table) maskedRows() int64 { return t.storedRows + int64(t.tail.live) - t.rows }
