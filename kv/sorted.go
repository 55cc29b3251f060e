package kv

import (
	"cmp"
	"slices"
	"sort"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A sortedGroup is a group that serves as its own part of an index on one integer
// column, and so needs no entries: its keys rise strictly, and start above those of
// the sorted groups before it. Most primary keys are like that throughout.
type sortedGroup struct {
	*group
	firstKey, lastKey int64
}

// rises reports whether v holds integers, none of them NULL, each above the one before.
func rises(v *vector.Vector) bool {
	valid := v.Validity()
	if v.Type.Physical() != types.PhysicalInt64 || valid != nil && valid.Count(v.Len()) < v.Len() {
		return false
	}
	values := vector.Values[int64](v)
	for i := 1; i < len(values); i++ {
		if values[i] <= values[i-1] {
			return false
		}
	}
	return true
}

// takeIfSorted adds g, the next group, to the sorted ones if it can be one.
func (x *index) takeIfSorted(g *group) bool {
	c := g.columns[x.Columns[0]]
	if len(x.Columns) > 1 || c == nil || !c.rises {
		return false
	}
	bounds := c.summary.Bounds(vexec.WholeMorsel)
	if n := len(x.sorted); n > 0 && x.sorted[n-1].lastKey >= bounds.Min.Int64() {
		return false
	}
	x.sorted = append(x.sorted, sortedGroup{group: g, firstKey: bounds.Min.Int64(), lastKey: bounds.Max.Int64()})
	return true
}

func (x *index) isSorted(g *group) bool {
	_, found := slices.BinarySearchFunc(x.sorted, g.firstID, func(s sortedGroup, id int64) int {
		return cmp.Compare(s.firstID, id)
	})
	return found
}

// search returns the first position in g at which a rising field is at least target,
// given the field's first and last value. It reads only where gaps leave that in doubt.
func (p *probe) search(g *group, field int, first, last, target int64) (position int, err error) {
	if target <= first {
		return 0, nil
	}
	if target > last {
		return g.rows, nil
	}
	// steps bounds how many rows apart two values are.
	steps := func(low, high int64) int { return int(min(uint64(high-low), vexec.MorselRows)) }
	low, high := max(1, g.rows-1-steps(target, last)), min(steps(first, target), g.rows-1)
	for low < high {
		middle := (low + high) / 2
		value, err := p.storedValue(g, uint16(middle), field)
		if err != nil {
			return 0, err
		}
		if there := value.Int64(); there < target {
			low, high = middle+1, min(high, middle+steps(there, target))
		} else {
			low, high = max(low, middle-steps(target, there)), middle
		}
	}
	return low, nil
}

// walkSorted visits the rows of sorted groups that have an entry in s and are not
// marked deleted, with that entry, while visit returns true.
func (p *probe) walkSorted(x *index, s span, backward bool, visit func(hit, []byte) bool) (more bool, err error) {
	low, high, ok := indexkey.IntegerRange(s.start, s.end)
	if !ok {
		return true, nil
	}
	start := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].lastKey >= low })
	end := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].firstKey > high })
	more = true
	for step := 0; step < end-start && more && err == nil; step++ {
		more, err = p.walkSortedGroup(x, x.sorted[stepAt(start, end, step, backward)], low, high, backward, visit)
	}
	return more, err
}

// stepAt returns where a walk from start up to end, or back, is after some steps.
func stepAt(start, end, steps int, backward bool) int {
	if backward {
		return end - 1 - steps
	}
	return start + steps
}

func (p *probe) walkSortedGroup(
	x *index, g sortedGroup, low, high int64, backward bool, visit func(hit, []byte) bool,
) (more bool, err error) {
	start, err := p.search(g.group, x.Columns[0], g.firstKey, g.lastKey, low)
	end := g.rows
	if high == low {
		end = min(start+1, end)
	} else if high < g.lastKey && err == nil {
		end, err = p.search(g.group, x.Columns[0], g.firstKey, g.lastKey, high+1)
	}
	if err != nil {
		return false, err
	}
	for step := range end - start {
		position := uint16(stepAt(start, end, step, backward))
		if g.isDeleted(int(position)) {
			continue
		}
		key, keyErr := p.risingValue(g.group, x.Columns[0], g.firstKey, g.lastKey, position)
		id, idErr := p.risingValue(g.group, RowIDField, g.firstID, g.lastID, position)
		if keyErr != nil || idErr != nil || key > high {
			return true, cmp.Or(keyErr, idErr)
		}
		p.sortedEntry = indexkey.AppendRowID(indexkey.AppendInteger(p.sortedEntry[:0], key), id)
		if !visit(hit{id: id, group: g.group, position: position}, p.sortedEntry) {
			return false, nil
		}
	}
	return true, nil
}

// risingValue returns a rising field of a row. If the field has no gaps that takes no read.
func (p *probe) risingValue(g *group, field int, first, last int64, position uint16) (int64, error) {
	if last-first == int64(g.rows-1) {
		return first + int64(position), nil
	}
	value, err := p.storedValue(g, position, field)
	return value.Int64(), err
}

// keySpan returns the entries that the rows of g could have.
func (g sortedGroup) keySpan() span {
	last := indexkey.AppendInteger(nil, g.lastKey)
	return span{start: indexkey.AppendInteger(nil, g.firstKey), end: append(last, indexkey.End)}
}
