package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

// This file proves things about a node's rows from the plan and the declared
// constraints. Answers may rest on these, as they never may on statistics.

// hasOneRow reports whether n always gives exactly one row.
func hasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Aggregate:
		return len(n.Keys) == 0 && n.Sets == nil
	case *plan.Values:
		return len(n.Rows) == 1
	case *plan.Project:
		return hasOneRow(n.Input)
	case *plan.Sort:
		return hasOneRow(n.Input)
	case *plan.Join:
		return hasOneRow(n.Left) && (n.Kind == plan.SingleJoin || n.Kind == plan.MarkJoin ||
			n.Kind == plan.InnerJoin && len(n.Keys)+len(n.On) == 0 && n.AsOf == nil && hasOneRow(n.Right))
	}
	return false
}

// isUnique reports whether no two rows of n have equal values, none of them NULL, in all of columns.
func isUnique(n plan.Node, columns plan.ColumnSet) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return n.Table != nil && scanIsUnique(n, columns)
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Aggregate:
		return n.Sets == nil && !slices.ContainsFunc(n.Keys, func(k plan.Assignment) bool { return !columns.Has(k.ID) })
	case *plan.Limit:
		single := n.Count != nil && n.Count.Op == expr.Const && !isNull(n.Count) && n.Count.Value.Int64() <= 1
		return single || isUnique(n.Input, columns)
	case *plan.Filter, *plan.Project, *plan.Sort, *plan.Window:
		return isUnique(*n.Inputs()[0], columns)
	case *plan.Join:
		return keepsLeftRowsSingle(n) && isUnique(n.Left, columns)
	}
	return false
}

func scanIsUnique(n *plan.Scan, columns plan.ColumnSet) bool {
	var fields []int
	for i, c := range n.Columns {
		if columns.Has(c.ID) {
			fields = append(fields, n.Fields[i])
		}
	}
	for _, index := range n.Table.Indexes {
		missing := slices.ContainsFunc(index.Columns, func(field int) bool { return !slices.Contains(fields, field) })
		if index.Unique() && !missing {
			return true
		}
	}
	return slices.Contains(fields, plan.RowIDField)
}

func keepsLeftRowsSingle(j *plan.Join) bool {
	switch j.Kind {
	case plan.InnerJoin, plan.LeftJoin:
		return matchesAtMostOne(j)
	case plan.FullJoin:
		return false
	}
	return true
}

// matchesAtMostOne reports whether no Left row of j can match two Right rows.
func matchesAtMostOne(j *plan.Join) bool {
	var bound plan.ColumnSet
	right := outputs(j.Right)
	grouped := isGrouping(j.Right)
	for _, term := range conditions(j) {
		if term.Op != expr.Eq && (term.Op != expr.NotDistinct || !grouped) {
			continue
		}
		for i, arg := range term.Args {
			other := term.Args[1-i]
			if arg.Op == expr.Column && right.Has(arg.ID) && !right.Touches(other) && !isVolatile(other) {
				bound.Add(arg.ID)
			}
		}
	}
	return isUnique(j.Right, bound)
}

// isGrouping reports whether the rows of n are groups, whose keys are unique even where they are NULL.
func isGrouping(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
		return isGrouping(*n.Inputs()[0])
	case *plan.Join:
		return !offersRight(n) && isGrouping(n.Left)
	case *plan.Aggregate:
		return true
	}
	return false
}

// neverNull reports whether e is NULL for no row of n.
func neverNull(n plan.Node, e *expr.Expr) bool {
	switch e.Op {
	case expr.Const:
		return !e.Value.IsNull()
	case expr.Column:
		return columnNeverNull(n, e.ID)
	case expr.Cast:
		return e.Args[0].Type != types.JSON && neverNull(n, e.Args[0])
	case expr.Coalesce:
		return slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return neverNull(n, arg) })
	}
	return false
}

func columnNeverNull(n plan.Node, id expr.ColumnID) bool {
	switch n := n.(type) {
	case *plan.Scan:
		i := indexOfColumn(n.Columns, id)
		return i >= 0 && n.Table != nil && (n.Fields[i] == plan.RowIDField || n.Table.Columns[n.Fields[i]].NotNull) ||
			rejectsNull(n.Where, id)
	case *plan.Series:
		return n.Column.ID == id
	case *plan.Filter:
		return rejectsNull(n.Where, id) || columnNeverNull(n.Input, id)
	case *plan.Project:
		e := assignedTo(n.Items, id)
		return e != nil && neverNull(n.Input, e)
	case *plan.Aggregate:
		e := assignedTo(n.Keys, id)
		return e != nil && n.Sets == nil && neverNull(n.Input, e)
	case *plan.Sort, *plan.Limit, *plan.Window:
		return columnNeverNull(*n.Inputs()[0], id)
	case *plan.Join:
		if n.Kind == plan.InnerJoin && (rejectsNull(conditions(n), id) || columnNeverNull(n.Right, id)) {
			return true
		}
		return n.Kind != plan.FullJoin && columnNeverNull(n.Left, id)
	}
	return false
}

func rejectsNull(terms []*expr.Expr, id expr.ColumnID) bool {
	var rejected plan.ColumnSet
	for _, term := range terms {
		rejectedNulls(term, &rejected)
	}
	return rejected.Has(id)
}

func indexOfColumn(columns []plan.Column, id expr.ColumnID) int {
	return slices.IndexFunc(columns, func(c plan.Column) bool { return c.ID == id })
}

// assignedTo returns the expression that items give a column, or nil.
func assignedTo(items []plan.Assignment, id expr.ColumnID) *expr.Expr {
	for _, item := range items {
		if item.ID == id {
			return item.Expr
		}
	}
	return nil
}

// groupingColumns returns the keys of n that are in every grouping set. A test
// on them keeps or drops whole groups, so it may run before the grouping.
func groupingColumns(n *plan.Aggregate) (columns plan.ColumnSet) {
	for i, key := range n.Keys {
		lacking := slices.ContainsFunc(n.Sets, func(set []int) bool { return !slices.Contains(set, i) })
		if !lacking && !isVolatile(key.Expr) {
			columns.Add(key.ID)
		}
	}
	return columns
}

// partitionColumns returns the columns on which a test keeps or drops whole partitions of n.
func partitionColumns(n *plan.Window) (columns plan.ColumnSet) {
	for _, e := range n.Partition {
		if e.Op == expr.Column {
			columns.Add(e.ID)
		}
	}
	return columns
}

// sameWithinGroups reports whether e has one value for all rows that agree on columns.
func sameWithinGroups(e *expr.Expr, columns plan.ColumnSet) bool {
	if !columns.Touches(e) || !columns.Covers(e) {
		return false
	}
	return e.Op == expr.Column || comparedColumn(e) != nil ||
		!e.Contains(func(part *expr.Expr) bool { return part.Op == expr.Column && hasTwins(part.Type) })
}
