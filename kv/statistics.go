package kv

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// agedStatistics are those of some version of a table with the same body.
type agedStatistics struct {
	catalog.Statistics
	writes int64
}

// Statistics implements [Reader].
func (r *reader) Statistics(def *catalog.Table) *catalog.Statistics {
	t, err := r.state.find(def)
	if err != nil {
		return &catalog.Statistics{Columns: make([]vexec.FieldStats, len(def.Columns))}
	}
	const tolerance = 16 // they serve until this fraction of the rows has changed
	cached := t.statistics.Load()
	if cached == nil || max(distance(t.writes, cached.writes), distance(t.rows, cached.Rows)) > cached.Rows/tolerance {
		cached = &agedStatistics{Statistics: t.measure(), writes: t.writes}
		t.statistics.Store(cached)
	}
	if cached.Rows != t.rows {
		return &catalog.Statistics{Rows: t.rows, Columns: cached.Columns}
	}
	return &cached.Statistics
}

func distance(a, b int64) int64 { return max(a-b, b-a) }

func (t *table) measure() catalog.Statistics {
	rows := make([]row.Row, 0, t.tail.live)
	for _, r := range t.tail.rows.All {
		if r != tombstone {
			rows = append(rows, r)
		}
	}
	statistics := catalog.Statistics{Rows: t.rows, Columns: make([]vexec.FieldStats, len(t.def.Columns))}
	var scratch vector.Vector
	for col := range statistics.Columns {
		statistics.Columns[col] = t.measureColumn(col, rows, &scratch)
	}
	return statistics
}

// measureColumn counts deleted and replaced rows too, and scales what it can to the rows that are left.
func (t *table) measureColumn(col int, tail []row.Row, scratch *vector.Vector) (stats vexec.FieldStats) {
	var distinct sketch.Sketch
	if t.sketches != nil {
		distinct = t.sketches[col]
	}
	seen := int64(len(tail))
	for _, g := range t.groups {
		seen += int64(g.rows)
		bounds := t.bounds(g, col, vexec.WholeMorsel)
		widen(&stats, bounds.Min)
		widen(&stats, bounds.Max)
		if c := g.columns[col]; c != nil {
			stats.Nulls += int64(c.summary.Nulls(vexec.WholeMorsel))
		} else if bounds.AllNull {
			stats.Nulls += int64(g.rows)
		}
	}
	for rows := range slices.Chunk(tail, vector.BatchRows) {
		t.layout.Read(scratch, rows, col)
		distinct.Add(scratch)
		for i := range rows {
			value := scratch.Value(i)
			if widen(&stats, value); value.IsNull() {
				stats.Nulls++
			}
		}
	}
	if seen > t.rows {
		stats.Nulls = int64(float64(stats.Nulls) * float64(t.rows) / float64(seen))
	}
	stats.Min, stats.Max = stats.Min.Clone(), stats.Max.Clone()
	stats.Distinct = t.refineDistinct(col, max(distinct.Estimate(), 1), stats)
	return stats
}

// refineDistinct corrects a sketch's estimate by what is known for certain.
func (t *table) refineDistinct(col int, estimate int64, stats vexec.FieldStats) int64 {
	values := t.rows - stats.Nulls
	if t.def.UniqueOn([]int{col}) != nil {
		return values
	}
	if !stats.Min.IsNull() && t.fieldType(col).Physical() == types.PhysicalInt64 {
		if possible := stats.Max.Int64() - stats.Min.Int64() + 1; possible > 0 {
			estimate = min(estimate, possible)
		}
	}
	return min(estimate, values)
}

func widen(stats *vexec.FieldStats, value types.Value) {
	if value.IsNull() {
		return
	}
	if stats.Min.IsNull() || types.Compare(value, stats.Min) < 0 {
		stats.Min = value
	}
	if stats.Max.IsNull() || types.Compare(value, stats.Max) > 0 {
		stats.Max = value
	}
}
