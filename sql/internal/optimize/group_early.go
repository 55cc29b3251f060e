package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
)

// groupEarly adds a partial grouping below joins, where few groups then stand
// for many rows in those joins and in the final grouping.
func (o *optimizer) groupEarly() {
	o.query.Root = plan.Rewrite(o.query.Root, func(n plan.Node) plan.Node {
		switch n := n.(type) {
		case *plan.Aggregate:
			return o.groupBelow(n)
		case *plan.Join:
			if !offersRight(n) { // Repeated Right rows change nothing, as under a DISTINCT.
				var read plan.ColumnSet
				plan.VisitExprs(n, read.AddReads)
				distinct := &plan.Aggregate{Input: n.Right, Keys: plan.Pass(columnsIn(n.Right, read))}
				if !anyExpr(n, isVolatile) && o.groupBelow(distinct) != distinct {
					o.reconsider(n)
				}
			}
		}
		return n
	})
}

func columnsIn(n plan.Node, set plan.ColumnSet) []plan.Column {
	return slices.DeleteFunc(slices.Clone(n.Output()), func(c plan.Column) bool { return !set.Has(c.ID) })
}

// groupBelow returns final itself if no partial grouping pays.
func (o *optimizer) groupBelow(final *plan.Aggregate) plan.Node {
	if anyExpr(final, isVolatile) {
		return final
	}
	top := cut{place: &final.Input, above: []plan.Node{final}, work: o.streamingCost(final, final.Input)}
	plan.VisitExprs(&plan.Aggregate{Keys: final.Keys}, top.needed.AddReads)
	best := o.bestCut(final, top)
	if best.gain <= 0 {
		return final
	}
	results := plan.Pass((&plan.Aggregate{Keys: final.Keys, Sets: final.Sets, SetIndex: final.SetIndex}).Output())
	d := division{query: o.query, below: outputs(*best.place)}
	for _, call := range final.Calls {
		results = append(results, plan.Assignment{ID: call.Column.ID, Expr: d.divide(call)})
	}
	if d.err != nil {
		return final
	}
	groups := o.profileOf(final).rows
	final.Calls = d.final
	*best.place = &plan.Aggregate{Input: *best.place, Keys: best.keys, Calls: d.partial}
	for _, n := range slices.Backward(best.above) {
		o.reconsider(n)
	}
	o.profileOf(final).rows = min(groups, max(o.profileOf(final.Input).rows, 1))
	return &plan.Project{Input: final, Items: results}
}

// reconsider estimates n again, after its inputs have changed.
func (o *optimizer) reconsider(n plan.Node) {
	delete(o.profiles, n)
	if j, ok := n.(*plan.Join); ok {
		_, j.BuildLeft = cheaperBuild(j, o.profileOf(j.Left).load(), o.profileOf(j.Right).load())
	}
}

// A cut is a place for a partial grouping.
type cut struct {
	place *plan.Node
	// above lists the steps from the final grouping down to the place. They read
	// the needed columns, and spend work on the rows that come from there.
	above  []plan.Node
	needed plan.ColumnSet
	work   float64
	// padded means that the place is the padded side of a left join.
	padded bool

	keys []plan.Assignment
	gain float64
}

// A partial grouping must save this much, and this share of the work above it, since estimates err.
const (
	leastGain      = 100_000
	leastGainShare = 0.25
)

// bestCut returns the cut under from that gains most.
func (o *optimizer) bestCut(final *plan.Aggregate, from cut) (best cut) {
	n := *from.place
	if from.padded || len(from.above) > maxDescent || anyExpr(n, isVolatile) {
		return best
	}
	for _, place := range groupableInputs(n) {
		c := cut{place: place, above: append(slices.Clip(from.above), n), needed: from.needed.Clone()}
		plan.VisitExprs(n, c.needed.AddReads)
		c.work = from.work + o.streamingCost(n, *place)
		if j, ok := n.(*plan.Join); ok {
			c.padded = j.Kind == plan.LeftJoin && place == &j.Right
		}
		if !o.weigh(final, &c) {
			continue
		}
		for _, candidate := range []cut{c, o.bestCut(final, c)} {
			if candidate.gain > best.gain {
				best = candidate
			}
		}
	}
	return best
}

// groupableInputs returns the inputs whose rows n treats alike if they agree on the columns that it reads.
func groupableInputs(n plan.Node) []*plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		return n.Inputs()
	case *plan.Join:
		switch {
		case n.Kind == plan.FullJoin:
		case n.AsOf == nil && (n.Kind == plan.InnerJoin || n.Kind == plan.LeftJoin):
			return n.Inputs()
		default:
			return n.Inputs()[:1]
		}
	}
	return nil
}

// weigh finds the keys and the gain of c. It reports whether the calls can be divided there.
func (o *optimizer) weigh(final *plan.Aggregate, c *cut) bool {
	below, needed := outputs(*c.place), c.needed.Clone()
	var partials int
	var argumentCost float64
	for _, call := range final.Calls {
		plan.VisitExprs(&plan.Aggregate{Calls: []plan.AggregateCall{readAbove(call, below)}}, needed.AddReads)
		switch how := howToDivide(call, below); {
		case how == indivisible, c.padded && how != leftWhole && (how == byBranches || countsPadding(call)):
			return false
		case how == plainly:
			partials, argumentCost = partials+1, argumentCost+exprCost(call.Args...)
		}
	}
	keys := columnsIn(*c.place, needed)
	// A grouping without keys would make a row out of none.
	if len(keys) == 0 || slices.ContainsFunc(keys, func(c plan.Column) bool { return hasTwins(c.Type) }) {
		return true
	}
	c.keys = plan.Pass(keys)
	rows := o.profileOf(*c.place).rows
	groups := groupsOf(o.estimateItems(o.profileOf(*c.place), c.keys).columns, rows)
	gain := c.work*(1-groups/max(rows, 1)) - rows*(argumentCost+groupCost(groups, widthOf(keys), partials))
	if gain > max(leastGain, leastGainShare*c.work) {
		c.gain = gain
	}
	return true
}
