package bind

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

// A row that holds a NULL may or may not equal many others, so the three-valued
// (a, b) IN (query) cannot be hashed as it is. It is the OR of three tests: a hashed
// one for an exact match, and two that compare pairwise, but only the rows of
// either side that hold a NULL.

// splitRowIn rewrites n if it is such a test, and its subquery does not read the row.
func (b *binder) splitRowIn(n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if !ok || join.Kind != plan.MarkJoin || join.Lateral || !isRowEquality(join.Test) {
		return n
	}
	rows := &plan.CTE{Name: "rows", Columns: join.Right.Output(), Materialized: true}
	exact, unknownRight, unknownLeft := b.markAgainst(join, rows), b.markAgainst(join, rows), b.markAgainst(join, rows)

	exact.Left, exact.On, exact.Test = join.Left, slices.Clone(exact.Test.Args), nil

	unknownRight.Left = exact
	unknownRight.Right = filter(unknownRight.Right, []*expr.Expr{holdsNull(unknownRight.Test, 1)})

	// As a key, the condition on the left row keeps all others from being paired.
	unknownLeft.Left = unknownRight
	first := unknownLeft.Test.Args[0].Args[1]
	always := expr.NewTest(expr.Or, expr.NewTest(expr.IsNull, first), expr.NewTest(expr.IsNotNull, first))
	unknownLeft.On = []*expr.Expr{expr.NewTest(expr.Eq, holdsNull(unknownLeft.Test, 0), always)}

	mark := expr.NewTest(expr.Or, exact.Mark.Ref(), unknownRight.Mark.Ref(), unknownLeft.Mark.Ref())
	items := append(plan.Pass(join.Left.Output()), plan.Assignment{ID: join.Mark.ID, Expr: mark})
	return &plan.With{CTE: rows, Definition: join.Right, Input: &plan.Project{Input: unknownLeft, Items: items}}
}

func isRowEquality(test *expr.Expr) bool {
	return test != nil && test.Op == expr.And &&
		!slices.ContainsFunc(test.Args, func(term *expr.Expr) bool { return term.Op != expr.Eq })
}

// markAgainst returns a join with the test of join, whose right side reads rows.
func (b *binder) markAgainst(join *plan.Join, rows *plan.CTE) *plan.Join {
	scan, names := &plan.CTEScan{CTE: rows, Sources: plan.IDs(rows.Columns)}, plan.Renaming{}
	for _, c := range rows.Columns {
		fresh := b.plan.NewColumn(b.plan.Labels[c.ID], c.Type)
		scan.Columns, names[c.ID] = append(scan.Columns, fresh), fresh.ID
	}
	mark := b.plan.NewColumn("mark", types.Boolean)
	return &plan.Join{Kind: plan.MarkJoin, Right: scan, Mark: mark, Test: names.Expr(join.Test)}
}

// holdsNull tests whether one side of a row equality has a NULL.
func holdsNull(test *expr.Expr, side int) *expr.Expr {
	terms := make([]*expr.Expr, len(test.Args))
	for i, equality := range test.Args {
		terms[i] = expr.NewTest(expr.IsNull, equality.Args[side])
	}
	return expr.NewTest(expr.Or, terms...)
}
