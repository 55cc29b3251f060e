package kv

import (
	"sync/atomic"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// RowIDField is the field of a scan that holds each row's BIGINT row ID.
const RowIDField = -1

// A Reader is a [Snapshot], or a [Tx], which sees all its own writes at once.
// Tables and indexes passed to it must come from a catalog of the same version.
type Reader interface {
	// Catalog hides TEMP objects; use its For method to see one connection's.
	Catalog() *catalog.Catalog
	// Rows returns the exact number of rows, in constant time.
	Rows(t *catalog.Table) int64
	// GreatestNumber returns the greatest value that the numbered column has ever held, or zero.
	GreatestNumber(t *catalog.Table) int64
	// Statistics returns estimates, usually from a cache. Do not change them.
	Statistics(t *catalog.Table) *catalog.Statistics
	// Lookup appends to ids, in key order, the IDs of at most limit rows (0 means
	// all) whose leading key columns equal prefix. The values have those columns'
	// types. A NULL among them matches nothing.
	Lookup(ids []int64, t *catalog.Table, x *catalog.Index, prefix []types.Value, limit int) ([]int64, error)
	// Fetch fills out with the given fields of a row, or with all columns if
	// fields is nil, and reports whether the row exists. Strings stay valid for good.
	Fetch(out []types.Value, t *catalog.Table, id int64, fields []int) (bool, error)
}

// A reader is a state with the snapshot of the store that backs it.
type reader struct {
	db    *DB
	state *state
	disk  *store.Snapshot
	// unsettled is set while a unique index may hold a key twice, in mid-statement.
	unsettled bool
}

// A Snapshot is a state that never changes. It is safe for concurrent use.
type Snapshot struct {
	reader
	closed atomic.Bool
}

// Close releases s, after every cursor on it has closed. It may be called twice.
func (s *Snapshot) Close() {
	if !s.closed.Swap(true) {
		s.disk.Release()
		_ = s.db.release() // only DB.Close has a caller to report to
	}
}

// Catalog implements [Reader].
func (r *reader) Catalog() *catalog.Catalog { return r.state.catalog }

// Rows implements [Reader].
func (r *reader) Rows(def *catalog.Table) int64 {
	if t := r.state.table(def.ID); t != nil {
		return t.rows
	}
	return 0
}

// GreatestNumber implements [Reader].
func (r *reader) GreatestNumber(def *catalog.Table) int64 {
	if t := r.state.table(def.ID); t != nil {
		return t.highWater
	}
	return 0
}

// Lookup implements [Reader].
func (r *reader) Lookup(
	ids []int64, def *catalog.Table, key *catalog.Index, prefix []types.Value, limit int,
) ([]int64, error) {
	t, err := r.state.find(def)
	if err != nil {
		return ids, err
	}
	i, err := t.findIndex(key)
	if err != nil {
		return ids, err
	}
	p := r.newProbe(t)
	defer p.close()
	hits, err := p.lookup(p.hits[:0], i, prefix, limit)
	for _, h := range hits {
		ids = append(ids, h.id)
	}
	if len(hits) <= maxKeptHits {
		clear(hits)
		p.hits = hits
	}
	return ids, err
}

// Fetch implements [Reader].
func (r *reader) Fetch(out []types.Value, def *catalog.Table, id int64, fields []int) (bool, error) {
	t, err := r.state.find(def)
	if err != nil {
		return false, err
	}
	p := r.newProbe(t)
	defer p.close()
	h, found, err := p.find(id)
	if !found {
		return false, err
	}
	count := len(fields)
	if fields == nil {
		count = len(def.Columns)
	}
	for i := range count {
		field := i
		if fields != nil {
			field = fields[i]
		}
		if out[i], err = p.value(h, field); err != nil {
			return false, err
		}
		if h.group != nil && out[i].Text() != "" {
			out[i] = out[i].Clone()
		}
	}
	return true, nil
}

// pin returns a chunk, which stays in memory until its slot is unpinned.
func (r *reader) pin(b *body, c *storedChunk) (*chunk.Chunk, error) {
	if opened, ok := c.slot.TryPin(); ok {
		return opened, nil
	}
	if damage := c.damage.Load(); damage != nil {
		return nil, damage
	}
	opened, err := r.db.chunks.Pin(&c.slot, c.size, func(page []byte) (*chunk.Chunk, error) { return r.load(c, page) })
	if fault.CodeOf(err) == fault.Corrupt {
		damage := fault.New(fault.Corrupt, "cannot read table %q: %w", b.def.Name, err)
		c.damage.Store(damage)
		return nil, damage
	}
	return opened, err
}

// load reads a chunk from the store into page.
func (r *reader) load(c *storedChunk, page []byte) (*chunk.Chunk, error) {
	if err := r.disk.Read(makeKey(chunkKind, c.id), page); err != nil {
		return nil, err
	}
	opened, err := chunk.Open(c.typ, page)
	if err == nil && opened.Rows() != c.summary.Rows() {
		return nil, damaged("a chunk has %d rows, not %d", opened.Rows(), c.summary.Rows())
	}
	return opened, err
}

func damaged(format string, args ...any) error {
	return fault.New(fault.Corrupt, "the database is damaged: "+format, args...)
}
