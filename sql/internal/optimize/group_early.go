package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// groupEarly adds a partial grouping below joins, where few groups then stand
// for many rows in those joins and in the final grouping.
func (o *optimizer) groupEarly() {
	o.query.Root = plan.Rewrite(o.query.Root, func(n plan.Node) plan.Node {
		final, ok := n.(*plan.Aggregate)
		if !ok || len(final.Calls) == 0 || anyExpr(final, isPinned) || slices.ContainsFunc(final.Calls, isIndivisible) {
			return n
		}
		if best := o.bestCut(final); best.place != nil {
			return o.groupAt(final, best)
		}
		return n
	})
}

// isIndivisible reports whether a call cannot be computed from its results over parts of a group.
func isIndivisible(call plan.AggregateCall) bool {
	if call.Distinct || len(call.Order) > 0 {
		return true
	}
	switch call.Func.Name {
	case "count", "min", "max":
		return false
	case "sum":
		return !call.Args[0].Type.IsNumeric()
	case "avg":
		return !call.Args[0].Type.IsInteger() && call.Args[0].Type != types.Double
	}
	return true
}

// A cut is a place for a partial grouping.
type cut struct {
	place *plan.Node
	keys  []plan.Assignment
	// above lists the steps from the final grouping down to the place.
	above []plan.Node
}

// bestCut follows the side of each join that holds all the arguments.
func (o *optimizer) bestCut(final *plan.Aggregate) (best cut) {
	const leastGain = 0.25
	var arguments, needed plan.ColumnSet
	plan.VisitExprs(&plan.Aggregate{Calls: final.Calls}, arguments.AddReads)
	plan.VisitExprs(&plan.Aggregate{Keys: final.Keys}, needed.AddReads)
	c := cut{place: &final.Input, above: []plan.Node{final}}
	work := o.profileOf(final).cost - o.profileOf(final.Input).cost
	bestGain := 0.0
	for {
		n := *c.place
		next, padded := sideWith(n, arguments, final.Calls)
		if next == nil {
			return best
		}
		plan.VisitExprs(n, needed.AddReads)
		work += o.streamingCost(n, *next)
		c = cut{place: next, above: append(c.above, n)}
		if !c.findKeys(needed) {
			return best
		}
		input := o.profileOf(*next)
		partial := o.estimateAggregate(&plan.Aggregate{Input: *next, Keys: c.keys, Calls: final.Calls})
		gain := work*(1-partial.rows/max(input.rows, 1)) - (partial.cost - input.cost)
		if gain > max(bestGain, leastGain*work, leastWorthwhileCost) {
			best, bestGain = c, gain
		}
		if padded {
			return best
		}
	}
}

// leastWorthwhileCost is the saving below which a plan is left as simple as it is.
const leastWorthwhileCost = 100_000

// sideWith returns the input of n that has all the arguments, if n treats alike
// the rows of that input which agree on the columns that it reads.
func sideWith(n plan.Node, arguments plan.ColumnSet, calls []plan.AggregateCall) (side *plan.Node, padded bool) {
	if anyExpr(n, isVolatile) {
		return nil, false
	}
	has := func(side plan.Node) bool { return outputs(side).HasAll(arguments) }
	switch n := n.(type) {
	case *plan.Filter:
		return &n.Input, false
	case *plan.Join:
		_, inner := isInner(n)
		switch {
		case n.Kind == plan.FullJoin:
		case inner && arguments.Empty() && n.BuildLeft:
			return &n.Right, false
		case has(n.Left):
			return &n.Left, false
		case inner && has(n.Right):
			return &n.Right, false
		case n.Kind == plan.LeftJoin && n.AsOf == nil && has(n.Right) && !slices.ContainsFunc(calls, countsPadding):
			return &n.Right, true
		}
	}
	return nil, false
}

// countsPadding reports whether a row of NULLs can change the result of a call.
func countsPadding(call plan.AggregateCall) bool {
	var strict plan.ColumnSet
	for _, arg := range call.Args {
		strictIn(arg, &strict)
	}
	return strict.Empty()
}

// findKeys groups by all that the steps above read. A grouping without keys would make a row out of none.
func (c *cut) findKeys(needed plan.ColumnSet) bool {
	columns := slices.DeleteFunc(slices.Clone((*c.place).Output()), func(c plan.Column) bool { return !needed.Has(c.ID) })
	c.keys = plan.Pass(columns)
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(c plan.Column) bool { return hasTwins(c.Type) })
}

// A division splits calls into a partial and a final half.
type division struct {
	query          *plan.Query
	partial, final []plan.AggregateCall
	err            error
}

func (o *optimizer) groupAt(final *plan.Aggregate, c cut) plan.Node {
	d := division{query: o.query}
	results := plan.Pass((&plan.Aggregate{Keys: final.Keys, Sets: final.Sets, SetIndex: final.SetIndex}).Output())
	for _, call := range final.Calls {
		results = append(results, plan.Assignment{ID: call.Column.ID, Expr: d.divide(call)})
	}
	if d.err != nil {
		return final
	}
	final.Calls = d.final
	*c.place = &plan.Aggregate{Input: *c.place, Keys: c.keys, Calls: d.partial}
	for _, n := range slices.Backward(c.above) {
		delete(o.profiles, n)
		if j, ok := n.(*plan.Join); ok {
			left, right := o.profileOf(j.Left), o.profileOf(j.Right)
			_, j.BuildLeft = cheaperBuild(j, left.load(), right.load(), 0)
		}
	}
	return &plan.Project{Input: final, Items: results}
}

// divide returns the value of call in terms of final halves.
func (d *division) divide(call plan.AggregateCall) *expr.Expr {
	switch name := call.Func.Name; name {
	case "count":
		zero := expr.NewConst(types.NewInt64(types.BigInt, 0))
		total := expr.NewCast(d.halves(call, name, "sum"), types.BigInt)
		return &expr.Expr{Op: expr.Coalesce, Type: types.BigInt, Args: []*expr.Expr{total, zero}}
	case "avg":
		sum, count := d.halves(call, "sum", "sum"), d.halves(call, "count", "sum")
		mean, err := expr.Builder{}.Call(fault.Span{}, "/", expr.NewCast(sum, types.Double), expr.NewCast(count, types.Double))
		if err != nil {
			d.err = err
		}
		return mean
	default:
		return d.halves(call, name, name)
	}
}

// halves adds a call of one function below the joins, and of another on its results.
func (d *division) halves(call plan.AggregateCall, partial, final string) *expr.Expr {
	label := d.query.Label(call.Column.ID)
	first := d.call(partial, "partial "+label, call.Args...)
	first.Filter = call.Filter
	second := d.call(final, label, first.Column.Ref())
	d.partial, d.final = append(d.partial, first), append(d.final, second)
	return second.Column.Ref()
}

func (d *division) call(name, label string, args ...*expr.Expr) plan.AggregateCall {
	described := make([]aggregate.Arg, len(args))
	for i, arg := range args {
		described[i].Type = arg.Type
	}
	f, err := aggregate.Resolve(name, described)
	if err != nil {
		d.err = err
		return plan.AggregateCall{}
	}
	call := plan.AggregateCall{Column: d.query.NewColumn(label, f.Result), Func: f}
	for i, t := range f.Args {
		call.Args = append(call.Args, expr.NewCast(args[i], t))
	}
	return call
}
