package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
)

// removeNeedlessDistincts drops a DISTINCT over rows that cannot repeat.
func (o *optimizer) removeNeedlessDistincts() {
	o.query.Root = plan.Rewrite(o.query.Root, func(node plan.Node) plan.Node {
		n, ok := node.(*plan.Aggregate)
		if !ok || len(n.Calls) > 0 || len(n.Keys) == 0 || n.Sets != nil ||
			slices.ContainsFunc(n.Keys, func(key plan.Assignment) bool { return key.Expr.ID != key.ID }) {
			return node
		}
		keys := outputs(n)
		if !isGrouping(n.Input) { // A unique index lets NULLs repeat.
			for _, key := range n.Keys {
				if !neverNull(n.Input, key.Expr) {
					keys.Remove(key.ID)
				}
			}
		}
		if isUnique(n.Input, keys) {
			return n.Input
		}
		return node
	})
}
