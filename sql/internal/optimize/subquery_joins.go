package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// simplifySubqueryJoins turns the mark and single joins that stand for
// subqueries into kinds that are cheaper, and that can be reordered and filtered.
func (o *optimizer) simplifySubqueryJoins() {
	var reads map[expr.ColumnID]int
	o.query.Root = plan.Rewrite(o.query.Root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Join:
			simplifySubqueryJoin(n)
		case *plan.Filter:
			n.Where = slices.DeleteFunc(n.Where, func(term *expr.Expr) bool {
				return useMarks(n.Input, term, func(mark expr.ColumnID) bool {
					if reads == nil {
						reads = countReads(o.query)
					}
					return reads[mark] == 1
				})
			})
		}
		return n
	})
}

func simplifySubqueryJoin(j *plan.Join) {
	switch j.Kind {
	case plan.MarkJoin:
		if t := j.Test; t != nil && isStrictComparison(t.Op) && neverNullIn(j, t.Args[0]) && neverNullIn(j, t.Args[1]) {
			matchOnTest(j)
		}
	case plan.SingleJoin:
		if len(j.On) == 0 && !hasOneRow(j.Left) {
			// An uncorrelated subquery becomes one row, which can join wherever it is needed.
			if !hasOneRow(j.Right) {
				j.Right = &plan.Join{Kind: plan.SingleJoin, Left: oneRow(), Right: j.Right}
			}
			j.Kind = plan.InnerJoin
		} else if matchesAtMostOne(j) {
			j.Kind = plan.LeftJoin
		}
	}
	if j.Kind == plan.LeftJoin && len(j.On) == 0 && j.AsOf == nil && hasOneRow(j.Right) {
		j.Kind = plan.InnerJoin
	}
}

func neverNullIn(j *plan.Join, e *expr.Expr) bool {
	return neverNull(j.Left, e) || neverNull(j.Right, e)
}

// matchOnTest makes the mark of j FALSE where it would be NULL.
func matchOnTest(j *plan.Join) {
	if j.Test != nil {
		j.On, j.Test = addTerms(j.On, simplify(j.Test)), nil
	}
}

// useMarks simplifies the mark joins under input that only term reads. It
// reports whether a join now does the whole work of the term.
func useMarks(input plan.Node, term *expr.Expr, readOnce func(expr.ColumnID) bool) bool {
	mark := term
	if term.Op == expr.Not {
		mark = term.Args[0]
	}
	if mark.Op != expr.Column {
		forgetUnknowns(input, term, readOnce)
		return false
	}
	j := markJoinOf(input, mark.ID)
	if j == nil || !readOnce(mark.ID) || mark != term && j.Test != nil {
		return false
	}
	matchOnTest(j)
	j.Kind, j.Mark = plan.SemiJoin, plan.Column{}
	if mark != term {
		j.Kind = plan.AntiJoin
	}
	return true
}

// forgetUnknowns uses the fact that under AND and OR a filter cannot tell NULL from FALSE.
func forgetUnknowns(input plan.Node, e *expr.Expr, readOnce func(expr.ColumnID) bool) {
	switch e.Op {
	case expr.And, expr.Or:
		for _, arg := range e.Args {
			forgetUnknowns(input, arg, readOnce)
		}
	case expr.Column:
		if j := markJoinOf(input, e.ID); j != nil && readOnce(e.ID) {
			matchOnTest(j)
		}
	}
}

// markJoinOf finds the join that makes a mark, if dropping its rows is the same as dropping those of n.
func markJoinOf(n plan.Node, mark expr.ColumnID) *plan.Join {
	switch n := n.(type) {
	case *plan.Filter:
		return markJoinOf(n.Input, mark)
	case *plan.Join:
		if n.Kind == plan.MarkJoin && n.Mark.ID == mark {
			return n
		}
		if n.Kind != plan.FullJoin {
			return markJoinOf(n.Left, mark)
		}
	}
	return nil
}

// countReads counts the places that read each column.
func countReads(q *plan.Query) map[expr.ColumnID]int {
	reads := map[expr.ColumnID]int{}
	count := func(ids []expr.ColumnID) {
		for _, id := range ids {
			reads[id]++
		}
	}
	for _, c := range q.Columns {
		reads[c.ID]++
	}
	plan.Walk(q.Root, func(n plan.Node) bool {
		plan.VisitExprs(n, func(e *expr.Expr) {
			e.Walk(func(part *expr.Expr) bool {
				if part.Op == expr.Column {
					reads[part.ID]++
				}
				return true
			})
		})
		switch n := n.(type) {
		case *plan.Union:
			count(slices.Concat(n.Sources...))
		case *plan.CTEScan:
			count(n.Sources)
		case *plan.Recursive:
			count(slices.Concat(n.SeedSources, n.StepSources))
		}
		return true
	})
	return reads
}
