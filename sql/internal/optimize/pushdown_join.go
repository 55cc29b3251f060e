package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

func isInner(n plan.Node) (*plan.Join, bool) {
	j, ok := n.(*plan.Join)
	return j, ok && j.Kind == plan.InnerJoin && j.AsOf == nil
}

func (p *pusher) pushJoin(j *plan.Join, terms []*expr.Expr) plan.Node {
	if _, ok := isInner(j); ok {
		known := addFacts(slices.Clone(terms), j)
		return p.pushInner(j, addTerms(terms, acrossEqualities(known, outputs(j))...))
	}
	if j.Kind == plan.FullJoin {
		j.Left, j.Right = p.push(j.Left, nil), p.push(j.Right, nil)
		return filtered(j, terms)
	}
	right := outputs(j.Right)
	if j.Kind == plan.LeftJoin && j.AsOf == nil {
		if i := slices.IndexFunc(terms, func(e *expr.Expr) bool { return keepsOnlyPadding(j, e, right) }); i >= 0 {
			return p.push(asAntiJoin(j), slices.Delete(terms, i, i+1))
		}
	}
	return p.pushOneSided(j, terms, outputs(j.Left), right)
}

// asAntiJoin returns the padded rows of the left join j.
func asAntiJoin(j *plan.Join) plan.Node {
	items := plan.Pass(j.Left.Output())
	for _, c := range j.Right.Output() {
		items = append(items, plan.Assignment{ID: c.ID, Expr: expr.NewConst(types.NullOf(c.Type))})
	}
	j.Kind = plan.AntiJoin
	return &plan.Project{Input: j, Items: items}
}

// pushInner leaves pinned terms at the join: other tables' terms, or the match itself, may be their guards.
func (p *pusher) pushInner(j *plan.Join, terms []*expr.Expr) plan.Node {
	terms = addTerms(j.On, terms...)
	if neverHolds(terms) {
		return noRows(j)
	}
	left, right := outputs(j.Left), outputs(j.Right)
	var toLeft, toRight, above []*expr.Expr
	j.On = nil
	for _, term := range terms {
		switch {
		case isPinned(term) && !joinsRelations(term, j):
			above = append(above, term)
			if left.Covers(term) {
				toLeft = p.addLenient(toLeft, term)
			} else if right.Covers(term) {
				toRight = p.addLenient(toRight, term)
			}
		case left.Covers(term):
			toLeft = append(toLeft, term)
		case right.Covers(term):
			toRight = append(toRight, term)
		default:
			j.On = append(j.On, term)
		}
	}
	j.Left = p.pushSide(j.Left, addTerms(toLeft, p.implied(j.On, left)...))
	j.Right = p.pushSide(j.Right, addTerms(toRight, p.implied(j.On, right)...))
	switch {
	case isEmpty(j.Left) || isEmpty(j.Right):
		return noRows(j)
	case isUnit(j.Left):
		return filtered(j.Right, above)
	}
	return filtered(j, above)
}

// isUnit reports whether n is the one row without columns that a SELECT without FROM reads.
func isUnit(n plan.Node) bool {
	values, ok := n.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Columns) == 0
}

// addLenient appends a copy of a pinned term that passes the rows on which it
// fails, and so may go anywhere. The term itself still decides on those rows.
func (p *pusher) addLenient(terms []*expr.Expr, term *expr.Expr) []*expr.Expr {
	if isVolatile(term) {
		return terms
	}
	p.noteWeakened(term, 1)
	tried := expr.NewTest(expr.Try, expr.NewTest(expr.Coalesce, term, alwaysFalse))
	return append(terms, expr.NewTest(expr.Coalesce, tried, alwaysTrue))
}

// pushSide does not derive terms again for an inner join under another.
func (p *pusher) pushSide(side plan.Node, terms []*expr.Expr) plan.Node {
	if j, ok := isInner(side); ok {
		return p.pushInner(j, terms)
	}
	return p.push(side, terms)
}

// joinsRelations reports whether term could be the hash key of n, or of an inner join in it.
func joinsRelations(term *expr.Expr, n plan.Node) bool {
	j, ok := isInner(n)
	if !ok || !isEquality(term.Op) {
		return false
	}
	_, _, _, ok = sides(term, outputs(j.Left), outputs(j.Right))
	return ok || joinsRelations(term, j.Left) || joinsRelations(term, j.Right)
}

// pushOneSided handles the joins whose rows each come from one Left row, and
// for which a Right row that fails the condition might as well not exist.
func (p *pusher) pushOneSided(j *plan.Join, terms []*expr.Expr, left, right plan.ColumnSet) plan.Node {
	toLeft, above := split(terms, func(term *expr.Expr) bool {
		drops := j.Kind == plan.SemiJoin || j.Kind == plan.AntiJoin || j.Kind == plan.InnerJoin
		return left.Covers(term) && (!drops || !isPinned(term))
	})
	toLeft = addTerms(toLeft, p.implied(above, left)...)
	var toRight, on []*expr.Expr
	for _, term := range j.On {
		switch {
		case isPinned(term):
			on = append(on, term)
		case right.Covers(term):
			toRight = append(toRight, term)
		case left.Covers(term) && j.Kind == plan.SemiJoin:
			toLeft = addTerms(toLeft, term)
		default:
			on = append(on, term)
		}
	}
	j.On = on
	if j.Kind == plan.SemiJoin {
		toLeft = addTerms(toLeft, acrossEqualities(addFacts(slices.Concat(on, toRight), j.Right), left)...)
	}
	j.Left = p.push(j.Left, toLeft)
	toRight = addTerms(toRight, acrossEqualities(addFacts(slices.Clone(on), j.Left), right)...)
	j.Right = p.push(j.Right, addTerms(toRight, p.implied(on, right)...))
	if isEmpty(j.Left) || j.Kind == plan.SemiJoin && isEmpty(j.Right) {
		return noRows(j)
	}
	return filtered(j, above)
}
