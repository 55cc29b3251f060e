package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// removeRenamings gives a value one ID from where it is made to the result, and
// drops the projections that then compute nothing. Joins in views and
// subqueries thereby meet those around them.
func (o *optimizer) removeRenamings() {
	r := renamer{names: plan.Renaming{}}
	o.query.Root = r.node(o.query.Root)
	if len(r.names) > 0 {
		o.query.Columns = r.columns(o.query.Columns)
	}
}

type renamer struct{ names plan.Renaming }

func (r renamer) node(n plan.Node) plan.Node {
	for i, input := range n.Inputs() {
		*input = r.node(*input)
		if with, ok := n.(*plan.With); ok && i == 0 {
			with.CTE.Columns = distinctBy(r.columns(with.CTE.Columns), func(c plan.Column) expr.ColumnID {
				return c.ID
			})
		}
	}
	if len(r.names) > 0 {
		plan.RewriteExprs(n, r.names.Expr)
	}
	switch n := n.(type) {
	case *plan.Project:
		n.Items = r.assignments(n.Items)
		if !slices.ContainsFunc(n.Items, computes) {
			return n.Input
		}
	case *plan.Aggregate:
		if n.Sets == nil { // A grouping set makes NULLs, so there a key is not its input.
			n.Keys = r.assignments(n.Keys)
		}
	case *plan.Union:
		for i, sources := range n.Sources {
			n.Sources[i] = r.names.IDs(sources)
		}
	case *plan.CTEScan:
		n.Sources = r.names.IDs(n.Sources)
	case *plan.Recursive:
		n.SeedSources, n.StepSources = r.names.IDs(n.SeedSources), r.names.IDs(n.StepSources)
	}
	return n
}

func computes(item plan.Assignment) bool { return item.Expr.Op != expr.Column }

func (r renamer) assignments(items []plan.Assignment) []plan.Assignment {
	for i, item := range items {
		if !computes(item) && item.ID != item.Expr.ID {
			r.names[item.ID] = item.Expr.ID
			items[i].ID = item.Expr.ID
		}
	}
	return distinctBy(items, func(item plan.Assignment) expr.ColumnID { return item.ID })
}

func (r renamer) columns(columns []plan.Column) []plan.Column {
	renamed := make([]plan.Column, len(columns))
	for i, c := range columns {
		renamed[i] = r.names.Column(c)
	}
	return renamed
}

// distinctBy drops, in place, the items whose ID came before.
func distinctBy[T any](items []T, id func(T) expr.ColumnID) []T {
	var seen plan.ColumnSet
	kept := items[:0]
	for _, item := range items {
		if !seen.Has(id(item)) {
			seen.Add(id(item))
			kept = append(kept, item)
		}
	}
	return kept
}
