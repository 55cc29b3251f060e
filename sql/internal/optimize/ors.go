package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// factor returns the OR of arms, turning (a AND b) OR (a AND c) into a AND (b OR c).
func factor(arms []*expr.Expr) *expr.Expr {
	shared := sharedConjuncts(arms)
	if len(shared) == 0 {
		return connect(expr.Or, mergeEqualities(arms))
	}
	rest := make([]*expr.Expr, len(arms))
	for i, arm := range arms {
		own := slices.DeleteFunc(plan.Conjuncts(nil, arm), func(e *expr.Expr) bool { return containsExpr(shared, e) })
		if len(own) == 0 {
			return connect(expr.And, shared)
		}
		rest[i] = connect(expr.And, own)
	}
	return expr.NewTest(expr.And, plan.Conjuncts(shared, simplifyConnective(expr.NewTest(expr.Or, rest...)))...)
}

// sharedConjuncts returns what every arm demands, and can be tested ahead of the rest.
func sharedConjuncts(arms []*expr.Expr) []*expr.Expr {
	shared := slices.DeleteFunc(plan.Conjuncts(nil, arms[0]), func(e *expr.Expr) bool {
		return e.CanFail() || isVolatile(e)
	})
	for _, arm := range arms[1:] {
		if len(shared) == 0 || len(shared) > maxCompared {
			return nil
		}
		own := plan.Conjuncts(nil, arm)
		shared = slices.DeleteFunc(shared, func(e *expr.Expr) bool { return !containsExpr(own, e) })
	}
	return shared
}

// mergeEqualities turns the arms that list constants for one column into an IN.
func mergeEqualities(arms []*expr.Expr) []*expr.Expr {
	var merged []*expr.Expr
	type list struct {
		place int
		args  []*expr.Expr
	}
	lists := map[expr.ColumnID]*list{}
	for _, arm := range arms {
		if !listsConstants(arm) {
			merged = append(merged, arm)
		} else if l := lists[arm.Args[0].ID]; l != nil {
			l.args = append(l.args, arm.Args[1:]...)
		} else {
			lists[arm.Args[0].ID] = &list{place: len(merged), args: slices.Clip(arm.Args)}
			merged = append(merged, arm)
		}
	}
	for _, l := range lists {
		if len(l.args) == len(merged[l.place].Args) {
			continue
		}
		if len(l.args) <= maxCompared {
			l.args = distinctExprs(l.args)
		}
		merged[l.place] = simplifyIn(expr.NewTest(expr.In, l.args...))
	}
	return merged
}

func listsConstants(e *expr.Expr) bool {
	return (e.Op == expr.Eq || e.Op == expr.In) && e.Args[0].Op == expr.Column &&
		!slices.ContainsFunc(e.Args[1:], func(item *expr.Expr) bool { return item.Op != expr.Const })
}

func distinctExprs(list []*expr.Expr) (distinct []*expr.Expr) {
	for _, e := range list {
		if !containsExpr(distinct, e) {
			distinct = append(distinct, e)
		}
	}
	return distinct
}

// weaken returns a term that reads only columns, cannot fail, and holds wherever
// term does. It is nil if there is none: when some arm of an OR says nothing of them.
func weaken(term *expr.Expr, columns plan.ColumnSet) *expr.Expr {
	if columns.Covers(term) && !term.CanFail() && !isVolatile(term) {
		return term
	}
	if term.Op != expr.And && term.Op != expr.Or {
		return nil
	}
	var parts []*expr.Expr
	for _, arg := range term.Args {
		if part := weaken(arg, columns); part != nil {
			parts = append(parts, part)
		} else if term.Op == expr.Or {
			return nil
		}
	}
	if len(parts) == 0 {
		return nil
	}
	return simplifyConnective(expr.NewTest(term.Op, parts...))
}

// implied returns what the ORs among terms demand of columns alone.
func (o *optimizer) implied(terms []*expr.Expr, columns plan.ColumnSet) (weaker []*expr.Expr) {
	for _, term := range terms {
		if term.Op != expr.Or {
			continue
		}
		if part := weaken(term, columns); part != nil {
			weaker = addTerms(weaker, part)
			o.noteWeakened(term, weakenedShare)
		}
	}
	return weaker
}

func (o *optimizer) noteWeakened(term *expr.Expr, share float64) {
	if o.weakened == nil {
		o.weakened = map[*expr.Expr]float64{}
	}
	o.weakened[term] = share
}
