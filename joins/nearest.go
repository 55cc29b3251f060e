package joins

import (
	"slices"
	"sort"

	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A nearestIndex sorts each chain for an ASOF join, so that the rows which
// satisfy the inequality for a probe value are the tail of the chain, nearest first.
type nearestIndex struct {
	values *vector.Vector
	// sign turns "is greater" into "comes later in a chain".
	sign   int
	strict bool
	// sorted holds the chains one after another; start and end place each by its former head.
	sorted, start, end []uint32
}

func newNearestIndex(t *table, spec *Nearest) (n *nearestIndex, err error) {
	n = &nearestIndex{values: t.rows.Column(spec.Build), sign: 1}
	n.strict = spec.Compare == expr.Gt || spec.Compare == expr.Lt
	if spec.Compare == expr.Gt || spec.Compare == expr.Ge {
		n.sign = -1
	}
	for _, array := range []*[]uint32{&n.sorted, &n.start, &n.end} {
		if *array, err = makeUnlinked(t.x.Memory, t.rows.Len()); err != nil {
			return n, err
		}
	}
	n.sorted = n.sorted[:0]
	for head := range t.rows.Len() {
		if n.start[head] != noRow {
			continue // an earlier row's chain passed through it
		}
		if err := t.x.Err(); err != nil {
			return n, err
		}
		n.addChain(uint32(head), t.next)
	}
	return n, nil
}

func (n *nearestIndex) addChain(head uint32, next []uint32) {
	first := len(n.sorted)
	for row := head; row != noRow; row = next[row] {
		n.start[row] = uint32(first)
		if !n.values.IsNull(int(row)) {
			n.sorted = append(n.sorted, row)
		}
		if next == nil {
			break
		}
	}
	n.end[head] = uint32(len(n.sorted))
	chain := n.sorted[first:]
	slices.SortStableFunc(chain, func(a, b uint32) int { return n.compare(a, n.values.Value(int(b))) })
	for i := 0; i < len(chain) && next != nil; i++ {
		next[chain[i]] = noRow
		if i > 0 {
			next[chain[i-1]] = chain[i]
		}
	}
}

func (n *nearestIndex) compare(row uint32, value types.Value) int {
	return n.sign * types.Compare(n.values.Value(int(row)), value)
}

// advance moves each head on to the nearest row that satisfies the inequality
// with probe, and drops the rows that have none.
func (n *nearestIndex) advance(probe *vector.Vector, rows []uint16, heads []uint32) ([]uint16, []uint32) {
	count := 0
	for i, row := range rows {
		value := probe.Value(int(row))
		if value.IsNull() {
			continue
		}
		chain := n.sorted[n.start[heads[i]]:n.end[heads[i]]]
		at := sort.Search(len(chain), func(at int) bool {
			order := n.compare(chain[at], value)
			return order > 0 || order == 0 && !n.strict
		})
		if at < len(chain) {
			rows[count], heads[count] = row, chain[at]
			count++
		}
	}
	return rows[:count], heads[:count]
}

func (n *nearestIndex) free(account *memory.Account) {
	memory.Free(account, n.sorted)
	memory.Free(account, n.start)
	memory.Free(account, n.end)
}
