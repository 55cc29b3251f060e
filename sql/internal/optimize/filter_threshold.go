package optimize

import (
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// placeThresholds lets a Top-N, or a lone min or max, tell the scans that stream
// into it which rows can no longer matter.
func (o *optimizer) placeThresholds() {
	if !o.Filters {
		return
	}
	plan.Walk(o.query.Root, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Limit:
			if sort, ok := n.Input.(*plan.Sort); ok && n.Count != nil && len(sort.Keys) > 0 {
				n.Threshold = o.threshold(sort.Input, sort.Keys[0])
			}
		case *plan.Aggregate:
			if key, ok := loneExtreme(n); ok {
				n.Threshold = o.threshold(n.Input, key)
			}
		}
		return true
	})
}

// threshold returns the filter for a sort key, or nil if it reaches no scan.
// Ties pass, since a later key may decide between them.
func (o *optimizer) threshold(input plan.Node, key plan.SortKey) (f *plan.RuntimeFilter) {
	streamingScans(input, key.Expr, func(scan *plan.Scan, probed *expr.Expr) {
		if f == nil {
			f = o.newFilter([]*expr.Expr{key.Expr}, []bool{key.NullsFirst}, expr.Le)
			if key.Desc {
				f.Compare = expr.Ge
			}
		}
		scan.Targets = append(scan.Targets, &plan.FilterTarget{Filter: f, Keys: []*expr.Expr{probed}})
	})
	return f
}

// streamingScans visits the scans that are still running while n gives rows,
// and whose rows give key its value unchanged.
func streamingScans(n plan.Node, key *expr.Expr, visit func(*plan.Scan, *expr.Expr)) {
	if key.Op != expr.Column || anyExpr(n, isVolatile) {
		return
	}
	switch n := n.(type) {
	case *plan.Scan:
		if n.Seek == nil {
			visit(n, key)
		}
	case *plan.Filter:
		streamingScans(n.Input, key, visit)
	case *plan.With:
		streamingScans(n.Input, key, visit)
	case *plan.Project:
		streamingScans(n.Input, assignedTo(n.Items, key.ID), visit)
	case *plan.Union:
		for i, branch := range n.Branches {
			streamingScans(branch, sourcesOf(n.Columns, n.Sources[i])[key.ID], visit)
		}
	case *plan.Join:
		keepsBuild := n.Kind == plan.FullJoin || n.Kind != plan.InnerJoin && n.BuildLeft
		if !keepsBuild && outputs(n.Probe()).Has(key.ID) {
			streamingScans(n.Probe(), key, visit)
		}
	}
}
