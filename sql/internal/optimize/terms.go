package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/types"
)

// This file answers questions about expressions. A term is one that must be
// TRUE for a row to be kept.

var (
	alwaysTrue  = expr.NewConst(types.NewBool(true))
	alwaysFalse = expr.NewConst(types.NewBool(false))
)

func isNull(e *expr.Expr) bool  { return e.Op == expr.Const && e.Value.IsNull() }
func isTrue(e *expr.Expr) bool  { return e.Op == expr.Const && !e.Value.IsNull() && e.Value.Bool() }
func isFalse(e *expr.Expr) bool { return e.Op == expr.Const && !e.Value.IsNull() && !e.Value.Bool() }

func isVolatile(e *expr.Expr) bool { return e.Volatility() == function.Volatile }

func readsColumns(e *expr.Expr) bool {
	return e.Contains(func(part *expr.Expr) bool { return part.Op == expr.Column })
}

// isFixed reports whether e has one value throughout an execution.
func isFixed(e *expr.Expr) bool { return !readsColumns(e) && !isVolatile(e) }

// isPinned reports whether e must see just the rows that the query gives it:
// it is volatile, or it fails on ordinary values, as a cast from text does.
// Arithmetic, which fails only by overflow, is not pinned. Holding it above
// joins would slow common queries for a guard that hardly any needs.
func isPinned(e *expr.Expr) bool {
	return isVolatile(e) || e.CanFail() && e.Contains(rejectsValues)
}

// rejectsValues reports whether the operation at the top of e can fail other than by overflow.
func rejectsValues(e *expr.Expr) bool {
	switch e.Op {
	case expr.Call:
		switch e.Func.Name {
		case "+", "-", "*", "/", "//", "%", "abs", "round":
			return false
		}
		return e.Func.CanFail && readsColumns(e)
	case expr.Cast:
		from := e.Args[0].Type
		if from.IsExact() && (e.Type.ID == types.DecimalID || e.Type == types.HugeInt) ||
			from == types.Date && e.Type == types.Timestamp {
			return false
		}
		return function.CastCanFail(from, e.Type) && readsColumns(e)
	}
	return false
}

func isInequality(op expr.Op) bool { return op >= expr.Lt && op <= expr.Ge }
func isEquality(op expr.Op) bool   { return op == expr.Eq || op == expr.NotDistinct }

// isStrictComparison reports whether op is a comparison that gives NULL for NULL.
func isStrictComparison(op expr.Op) bool { return op >= expr.Eq && op <= expr.Ge }

// hasTwins reports whether values of t can be equal and yet be told apart, as 0.0 and -0.0 can.
func hasTwins(t types.Type) bool { return t == types.Double || t == types.Interval }

// connect joins one or more terms by And or Or.
func connect(op expr.Op, terms []*expr.Expr) *expr.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return expr.NewTest(op, terms...)
}

func containsExpr(list []*expr.Expr, e *expr.Expr) bool {
	return slices.ContainsFunc(list, func(other *expr.Expr) bool { return expr.Equal(other, e) })
}

// maxCompared bounds the lists whose members are compared pairwise, which keeps planning linear.
const maxCompared = 128

// addTerms appends the conjuncts of more that terms lacks.
func addTerms(terms []*expr.Expr, more ...*expr.Expr) []*expr.Expr {
	for _, term := range more {
		switch {
		case term.Op == expr.And:
			terms = addTerms(terms, term.Args...)
		case isTrue(term):
		case len(terms) > maxCompared || !containsExpr(terms, term) || isVolatile(term):
			terms = append(terms, term)
		}
	}
	return terms
}

// neverHolds reports whether one of the terms is a constant other than TRUE.
func neverHolds(terms []*expr.Expr) bool {
	return slices.ContainsFunc(terms, func(term *expr.Expr) bool { return isFalse(term) || isNull(term) })
}

// comparedColumn returns the one column of a term that only compares it with
// fixed values, or nil. Such a term holds for any equal column too.
func comparedColumn(term *expr.Expr) *expr.Expr {
	switch {
	case term.Op == expr.And || term.Op == expr.Or || term.Op == expr.Not:
		column := comparedColumn(term.Args[0])
		for _, arg := range term.Args[1:] {
			if other := comparedColumn(arg); column == nil || other == nil || other.ID != column.ID {
				return nil
			}
		}
		return column
	case isStrictComparison(term.Op) || term.Op == expr.In:
		for _, arg := range term.Args[1:] {
			if !isFixed(arg) || arg.CanFail() {
				return nil
			}
		}
		if term.Args[0].Op == expr.Column {
			return term.Args[0]
		}
	}
	return nil
}

// strictIn adds to set the columns in which a NULL makes e NULL.
func strictIn(e *expr.Expr, set *plan.ColumnSet) {
	switch {
	case e.Op == expr.Column:
		set.Add(e.ID)
	case e.Op == expr.In:
		strictIn(e.Args[0], set)
	case e.Op == expr.Cast, e.Op == expr.TryCast, e.Op == expr.Not, isStrictComparison(e.Op),
		e.Op == expr.Call && e.Func.Strict:
		for _, arg := range e.Args {
			strictIn(arg, set)
		}
	}
}

// rejectedNulls adds to set the columns in which a NULL keeps term from being TRUE.
func rejectedNulls(term *expr.Expr, set *plan.ColumnSet) {
	switch term.Op {
	case expr.And:
		for _, arg := range term.Args {
			rejectedNulls(arg, set)
		}
	case expr.Or:
		var common plan.ColumnSet
		rejectedNulls(term.Args[0], &common)
		for _, arg := range term.Args[1:] {
			var own plan.ColumnSet
			rejectedNulls(arg, &own)
			common.Keep(own)
		}
		set.AddAll(common)
	case expr.IsNotNull:
		strictIn(term.Args[0], set)
	default:
		strictIn(term, set)
	}
}

// sides returns the arguments of a comparison between the two sets, with the one that reads left first.
func sides(term *expr.Expr, left, right plan.ColumnSet) (l, r *expr.Expr, op expr.Op, ok bool) {
	if !term.Op.IsComparison() || isVolatile(term) {
		return nil, nil, 0, false
	}
	l, r, op = term.Args[0], term.Args[1], term.Op
	if !left.Touches(l) {
		l, r, op = r, l, op.Mirror()
	}
	return l, r, op, left.Touches(l) && left.Covers(l) && right.Touches(r) && right.Covers(r)
}

// keyTerm returns a join key as the term that it stands for.
func keyTerm(key plan.JoinKey) *expr.Expr {
	if key.NullSafe {
		return expr.NewTest(expr.NotDistinct, key.Left, key.Right)
	}
	return expr.NewTest(expr.Eq, key.Left, key.Right)
}

// conditions returns a new list of all that must hold for two rows to match.
func conditions(j *plan.Join) []*expr.Expr {
	terms := make([]*expr.Expr, 0, len(j.Keys)+len(j.On))
	for _, key := range j.Keys {
		terms = append(terms, keyTerm(key))
	}
	return append(terms, j.On...)
}

// keysOf divides the conditions of a join into equalities that can be hashed and the rest.
// A pinned equality is hashed only if there is no other, which might be its guard.
func keysOf(terms []*expr.Expr, left, right plan.ColumnSet) (keys []plan.JoinKey, rest []*expr.Expr) {
	for _, hashPinned := range []bool{false, true} {
		rest = nil
		for _, term := range terms {
			l, r, op, ok := sides(term, left, right)
			if ok && isEquality(op) && (hashPinned && len(keys) == 0 || !isPinned(term)) {
				keys = append(keys, plan.JoinKey{Left: l, Right: r, NullSafe: op == expr.NotDistinct})
			} else {
				rest = append(rest, term)
			}
		}
		if len(keys) > 0 {
			break
		}
	}
	return keys, rest
}

func outputs(n plan.Node) plan.ColumnSet { return plan.SetOf(n.Output()) }

// definitionsOf maps each assigned column to its expression.
func definitionsOf(items []plan.Assignment) map[expr.ColumnID]*expr.Expr {
	definitions := make(map[expr.ColumnID]*expr.Expr, len(items))
	for _, item := range items {
		definitions[item.ID] = item.Expr
	}
	return definitions
}

// sourcesOf maps each of columns to the column that feeds it.
func sourcesOf(columns []plan.Column, sources []expr.ColumnID) map[expr.ColumnID]*expr.Expr {
	definitions := make(map[expr.ColumnID]*expr.Expr, len(columns))
	for i, c := range columns {
		definitions[c.ID] = expr.NewColumn(sources[i], c.Type)
	}
	return definitions
}
