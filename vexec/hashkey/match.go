package hashkey

import (
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Match compares row rows[i] of probe with row at[i] of the Flat vector stored,
// and clears same[i] where they differ. Both are comparable, and NULL equals
// NULL. It reports whether every pair was equal.
func Match(same []bool, probe *vector.Vector, rows []uint16, stored *vector.Vector, at []uint32) bool {
	switch probe.Type.Physical() {
	case types.PhysicalString:
		return match[string](same, probe, rows, stored, at)
	case types.PhysicalInt128:
		return match[types.Int128](same, probe, rows, stored, at)
	}
	return match[int64](same, probe, rows, stored, at)
}

func match[T types.Native](same []bool, probe *vector.Vector, rows []uint16, stored *vector.Vector, at []uint32) bool {
	left, right := vector.Values[T](probe), vector.Values[T](stored)
	leftValid, rightValid := probe.Validity(), stored.Validity()
	same, at = same[:len(rows)], at[:len(rows)]
	all := true
	if leftValid == nil && rightValid == nil {
		for i, row := range rows {
			if left[row] != right[at[i]] {
				same[i], all = false, false
			}
		}
		return all
	}
	for i, row := range rows {
		leftSet := leftValid == nil || leftValid.Get(int(row))
		rightSet := rightValid == nil || rightValid.Get(int(at[i]))
		if leftSet != rightSet || leftSet && left[row] != right[at[i]] {
			same[i], all = false, false
		}
	}
	return all
}
