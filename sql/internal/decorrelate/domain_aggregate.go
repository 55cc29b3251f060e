package decorrelate

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

// aggregate groups by the tags too. An empty grouping gives a row even over no
// input, so the members that have none are then put back.
func (p *pusher) aggregate(n *plan.Aggregate) (plan.Node, tags) {
	if n.Sets != nil {
		return p.groupingSets(n)
	}
	output, total := n.Output(), len(n.Keys) == 0
	t := p.pushBelow(n, &n.Input)
	n.Keys = append(n.Keys, plan.Pass(t)...)
	if !total {
		return n, t
	}
	domain, all := p.scanDomain()
	padded := &plan.Join{Kind: plan.LeftJoin, Left: domain, Right: n, On: all.equals(t)}
	return projectOnto(padded, slices.Concat(output, all), restoreEmpty(p.query, n.Calls)), all
}

func (p *pusher) groupingSets(n *plan.Aggregate) (plan.Node, tags) {
	output := n.Output()
	var emptySets []int
	below, t := p.pushBelow(n, &n.Input), p.newTags()
	sets := make([][]int, len(n.Sets))
	for i, set := range n.Sets {
		if len(set) == 0 {
			emptySets = append(emptySets, i)
		}
		sets[i] = slices.Clone(set)
		for k := range t {
			sets[i] = append(sets[i], len(n.Keys)+k)
		}
	}
	n.Sets = sets
	for i, column := range t {
		n.Keys = append(n.Keys, plan.Assignment{ID: column.ID, Expr: below[i].Ref()})
	}
	if len(emptySets) == 0 {
		return n, t
	}
	return p.restoreEmptySets(n, t, output, emptySets)
}

// restoreEmptySets makes sure that every member has a row for each of the sets of n that were empty.
func (p *pusher) restoreEmptySets(n *plan.Aggregate, t tags, output []plan.Column, sets []int) (plan.Node, tags) {
	index := p.query.NewColumn("set", types.BigInt)
	required := &plan.Values{Columns: []plan.Column{index}}
	for _, set := range sets {
		required.Rows = append(required.Rows, []*expr.Expr{expr.NewConst(types.NewInt64(types.BigInt, int64(set)))})
	}
	domain, all := p.scanDomain()
	computed := restoreEmpty(p.query, n.Calls)
	setIndex := n.SetIndex
	n.SetIndex = p.query.NewColumn("set", types.BigInt)
	computed[setIndex.ID] = coalesce(n.SetIndex.Ref(), index.Ref())
	either := p.newTags()
	for i, column := range either {
		computed[column.ID] = coalesce(t[i].Ref(), all[i].Ref())
	}
	both := &plan.Join{
		Kind: plan.FullJoin, Left: n, Right: &plan.Join{Left: domain, Right: required},
		On: append(t.equals(all), expr.NewTest(expr.Eq, n.SetIndex.Ref(), index.Ref())),
	}
	return projectOnto(both, slices.Concat(output, either), computed), either
}
