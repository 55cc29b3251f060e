package optimize

import (
	"math"
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
)

// seekPastNulls serves ORDER BY x DESC LIMIT n, which wants NULLs last, from an
// index that gives them first when it is read backwards. The sort then sees only
// the first n rows that have a value, and at most n that have none.
func (o *optimizer) seekPastNulls(limit *plan.Limit, sort *plan.Sort) {
	scan, ok := sort.Input.(*plan.Scan)
	wanted := o.rowsWanted(limit)
	if !ok || !hasIndexes(scan) || len(sort.Keys) != 1 || math.IsInf(wanted, 1) ||
		slices.ContainsFunc(scan.Where, isPinned) {
		return
	}
	key, count := sort.Keys[0], limit.Count
	if limit.Offset != nil {
		var err error
		if count, err = (expr.Builder{}).Call(fault.Span{}, "+", count, limit.Offset); err != nil {
			return
		}
		count = &expr.Expr{Op: expr.Try, Type: count.Type, Args: []*expr.Expr{count}} // NULL means no limit.
	}
	key.NullsFirst = true
	nulls := o.spreadOf(o.profileOf(scan), key.Expr).nulls * o.profileOf(scan).rows
	if !key.Desc || !o.seekInOrder(scan, []plan.SortKey{key}, 2*wanted+nulls) {
		return
	}
	union := &plan.Union{Columns: scan.Columns}
	for _, test := range []expr.Op{expr.IsNotNull, expr.IsNull} {
		copied, names := o.query.Clone(scan)
		term := names.Expr(expr.NewTest(test, key.Expr))
		var branch plan.Node = &plan.Limit{Input: copied, Count: count}
		if test == expr.IsNull {
			branch = filtered(branch, []*expr.Expr{term})
		} else {
			copied.(*plan.Scan).Where = append(copied.(*plan.Scan).Where, term)
		}
		union.Branches = append(union.Branches, branch)
		union.Sources = append(union.Sources, names.IDs(plan.IDs(scan.Columns)))
	}
	sort.Input = union
	delete(o.profiles, sort)
}
