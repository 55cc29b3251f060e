package optimize

import (
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

// Costs are rough nanoseconds of one core for one row. Only their ratios matter.
const (
	fetchCost   = 0.7 // to read or copy one integer column
	compareCost = 0.4
	buildCost   = 6
	keepCost    = 2 // to keep one more column in a hash table
	pairCost    = 2 // to try one pair in a nested loop
	sortCost    = 40
	seekCost    = 1500 // to find a row by an index and fetch it
	stringWidth = 3    // a string column, in integer columns
)

// widthOf measures a row in integer columns.
func widthOf(columns []plan.Column) (width float64) {
	for _, c := range columns {
		width += typeWidth(c.Type)
	}
	return width
}

func typeWidth(t types.Type) float64 {
	if t.Physical() == types.PhysicalString {
		return stringWidth
	}
	return 1
}

func exprCost(exprs ...*expr.Expr) (cost float64) {
	for _, e := range exprs {
		switch {
		case len(e.Args) == 0:
		case e.Op == expr.Call && typeWidth(e.Args[0].Type) > 1:
			cost += 10 + exprCost(e.Args...)
		default:
			cost += compareCost*typeWidth(e.Args[0].Type) + exprCost(e.Args...)
		}
	}
	return cost
}

// lookupCost rises as a hash table outgrows the caches.
func lookupCost(entries float64) float64 {
	const halfCached = 200_000
	return 1.5 + 8*entries/(entries+halfCached)
}

func groupCost(groups, keyWidth float64, calls int) float64 {
	return min(keyWidth, 2)*lookupCost(groups) + 1.5*keyWidth + float64(calls)
}

// A load is the rows on one side of a join, and the width of what is carried with them.
type load struct{ rows, width float64 }

func outputCost(result load) float64 { return result.rows * (1 + fetchCost*result.width) }

// joinCost is the cost of finding the matches.
func joinCost(build, probe load, hashed bool) float64 {
	cost := build.rows * (buildCost + keepCost*build.width)
	if hashed {
		return cost + (probe.rows+build.rows)*lookupCost(build.rows)
	}
	return cost + probe.rows*build.rows*pairCost
}

// streamingCost estimates the work of n that grows with the rows of one input.
func (o *optimizer) streamingCost(n, input plan.Node) float64 {
	if _, ok := n.(*plan.Union); ok {
		return 0
	}
	cost := o.profileOf(n).cost
	for _, side := range n.Inputs() {
		cost -= o.profileOf(*side).cost
	}
	j, ok := n.(*plan.Join)
	if !ok {
		return cost
	}
	building := joinCost(o.profileOf(j.Build()).load(), load{}, true)
	if j.Build() == input {
		return building
	}
	return max(cost-building, 0)
}

// work estimates the cost of the tree under n, with its runtime filters.
func (o *optimizer) work(n plan.Node) (work float64) {
	inputs := n.Inputs()
	if len(inputs) == 0 {
		p := o.profileOf(n)
		return p.cost - (1-o.share(n))*p.rows*max(widthOf(n.Output())-1, 0)*fetchCost
	}
	for _, input := range inputs {
		work += o.work(*input) + o.streamingCost(n, *input)*o.share(*input)
	}
	return work
}
