package kv

import (
	"sync/atomic"

	"github.com/riffledb/riffle/kv/internal/cache"
	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A group describes a row group. It never changes, and versions of it share chunks.
type group struct {
	rows            int
	firstID, lastID int64
	// ids holds the ascending row IDs. It is nil if they have no gaps.
	ids *storedChunk
	// columns follows the table's. One that was added later is nil, and reads as its Backfill.
	columns []*storedChunk

	deleted     vector.Bitmap // nil if no row is
	deletedRows int
}

// A storedChunk describes one chunk, and is its place in the cache.
type storedChunk struct {
	id           uint64
	size         int
	decodedBytes int
	typ          types.Type
	rises        bool // see [rises]
	summary      chunk.Summary
	summaryBytes []byte

	slot cache.Slot[*chunk.Chunk]
	// damage is remembered because Pebble spends seconds on each attempt to read a bad block.
	damage atomic.Pointer[fault.Error]
}

func (g *group) liveRows() int { return g.rows - g.deletedRows }

func (g *group) isDeleted(position int) bool { return g.deleted != nil && g.deleted.Get(position) }

// bytes returns about how much memory the rows take when decoded.
func (g *group) bytes() (bytes int) {
	for c := range g.eachChunk {
		bytes += c.decodedBytes
	}
	return bytes
}

func (g *group) eachChunk(yield func(*storedChunk) bool) {
	for _, c := range g.columns {
		if c != nil && !yield(c) {
			return
		}
	}
	if g.ids != nil {
		yield(g.ids)
	}
}

// chunkOf returns the chunk that holds a field, or nil if the field needs none.
func (g *group) chunkOf(field int) *storedChunk {
	if field == RowIDField {
		return g.ids
	}
	return g.columns[field]
}

// bounds describes a field of a block of g, or of vexec.WholeMorsel.
func (b *body) bounds(g *group, field, block int) vexec.Bounds {
	if c := g.chunkOf(field); c != nil {
		return c.summary.Bounds(block)
	}
	if field != RowIDField {
		value := b.def.Columns[field].Backfill
		return vexec.Bounds{Min: value, Max: value, NoNulls: !value.IsNull(), AllNull: value.IsNull()}
	}
	first, last := g.firstID, g.lastID
	if block != vexec.WholeMorsel {
		first += int64(block * vector.BatchRows)
		last = min(last, first+vector.BatchRows-1)
	}
	return vexec.Bounds{Min: rowID(first), Max: rowID(last), NoNulls: true}
}

func rowID(id int64) types.Value { return types.NewInt64(types.BigInt, id) }

func blockCount(rows int) int { return (rows + vector.BatchRows - 1) / vector.BatchRows }

// blockSpan returns the first row of a block, and how many it has, out of rows.
func blockSpan(rows, block int) (start, n int) {
	start = block * vector.BatchRows
	return start, min(vector.BatchRows, rows-start)
}
