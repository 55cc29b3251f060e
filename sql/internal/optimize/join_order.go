package optimize

import (
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// orderJoins chooses the order of joins, and the keys and the build side of each.
func (o *optimizer) orderJoins() {
	ord := ordering{optimizer: o, carried: plan.SetOf(o.query.Columns)}
	plan.Walk(o.query.Root, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Scan, *plan.Join:
		case *plan.Union:
			for _, sources := range n.Sources {
				ord.carry(sources)
			}
		case *plan.CTEScan:
			ord.carry(n.Sources)
		default:
			plan.VisitExprs(n, ord.carried.AddReads)
		}
		return true
	})
	o.query.Root = ord.order(o.query.Root)
}

type ordering struct {
	*optimizer
	// carried holds the columns that some step other than a scan or a join reads.
	carried plan.ColumnSet
}

func (o *ordering) carry(ids []expr.ColumnID) {
	for _, id := range ids {
		o.carried.Add(id)
	}
}

// carriedWidth estimates how much of a row of n travels through the joins above it.
func (o *ordering) carriedWidth(n plan.Node) float64 {
	width := 0.5 // Keys go part of the way.
	for _, c := range n.Output() {
		if o.carried.Has(c.ID) {
			width += typeWidth(c.Type)
		}
	}
	return width
}

func (o *ordering) order(n plan.Node) plan.Node {
	if isInGraph(n) {
		g := o.newJoinGraph(n)
		if o.err() != nil {
			return n
		}
		return g.assemble(g.bestTree())
	}
	for i, input := range n.Inputs() {
		*input = o.order(*input)
		if i == 0 {
			o.defineAhead(n)
		}
	}
	if j, ok := n.(*plan.Join); ok {
		j.Keys, j.On = keysOf(conditions(j), outputs(j.Left), outputs(j.Right))
		left := load{o.profileOf(j.Left).rows, o.carriedWidth(j.Left)}
		right := load{o.profileOf(j.Right).rows, o.carriedWidth(j.Right)}
		_, j.BuildLeft = cheaperBuild(j, left, right)
	}
	return n
}

// defineAhead estimates a CTE, whose readers are ordered next.
func (o *ordering) defineAhead(n plan.Node) {
	switch n := n.(type) {
	case *plan.With:
		o.define(n.CTE, o.profileOf(n.Definition))
	case *plan.Recursive:
		o.define(n.CTE, guessed(n.CTE.Columns, o.profileOf(n.Seed).rows))
	}
}

func offersRight(j *plan.Join) bool {
	return j.Kind != plan.SemiJoin && j.Kind != plan.AntiJoin && j.Kind != plan.MarkJoin
}

func cheaperInnerBuild(left, right load, hashed bool) (cost float64, buildLeft bool) {
	onLeft, onRight := joinCost(left, right, hashed), joinCost(right, left, hashed)
	return min(onLeft, onRight), onLeft < onRight
}

func cheaperBuild(j *plan.Join, left, right load) (cost float64, buildLeft bool) {
	if !offersRight(j) {
		right.width = float64(len(j.On))
	}
	if j.AsOf != nil || j.Test != nil && !hashesTest(j) {
		return joinCost(right, left, isHashed(j)), false
	}
	return cheaperInnerBuild(left, right, isHashed(j))
}

// assemble turns a tree into nodes.
func (g *joinGraph) assemble(t *joinTree) plan.Node {
	if t.left == nil {
		return g.withTerms(g.relations[t.set.first()].node, g.termsAt(t.set, 0, 0))
	}
	left := g.assemble(t.left)
	if r := g.attached(t.right); r != nil {
		j := r.join
		j.Left, j.BuildLeft = left, t.buildLeft
		g.remember(j, g.joinProfile(j, g.profileOf(left).rows*r.growth))
		return filtered(j, g.termsAt(t.set, t.left.set, 0))
	}
	j := &plan.Join{Left: left, Right: g.assemble(t.right)}
	leftSet, rightSet := t.left.set, t.right.set
	if t.buildLeft {
		j.Left, j.Right, leftSet, rightSet = j.Right, j.Left, rightSet, leftSet
	}
	var terms []*expr.Expr
	for i := range g.classes {
		if c := &g.classes[i]; c.relations&leftSet != 0 && c.relations&rightSet != 0 {
			key := plan.JoinKey{Left: g.spokesman(c, leftSet), Right: g.spokesman(c, rightSet), NullSafe: c.nullSafe}
			terms = append(terms, keyTerm(key))
		}
	}
	j.Keys, j.On = keysOf(append(terms, g.termsAt(t.set, leftSet, rightSet)...), outputs(j.Left), outputs(j.Right))
	for i, key := range j.Keys {
		j.Keys[i].NullSafe = key.NullSafe && !neverNull(j.Left, key.Left) && !neverNull(j.Right, key.Right)
	}
	g.remember(j, g.joinProfile(j, t.rows))
	return j
}

// termsAt returns the terms that set can test, and a and b cannot.
func (g *joinGraph) termsAt(set, a, b relationSet) (terms []*expr.Expr) {
	for _, t := range g.terms {
		if set.has(t.relations) && !a.has(t.relations) && !b.has(t.relations) {
			terms = append(terms, t.expr)
		}
	}
	return terms
}

func (g *joinGraph) withTerms(n plan.Node, terms []*expr.Expr) plan.Node {
	scan, ok := n.(*plan.Scan)
	if !ok || len(terms) == 0 {
		return filtered(n, terms)
	}
	scan.Where = addTerms(scan.Where, terms...)
	delete(g.profiles, n)
	return n
}

// spokesman picks the member that stands for a class in a set. That of the
// largest relation is likely to stream, and so need not be kept in a hash table.
func (g *joinGraph) spokesman(c *class, set relationSet) *expr.Expr {
	var best *member
	for i := range c.members {
		m := &c.members[i]
		if set.has(only(m.relation)) &&
			(best == nil || g.relations[m.relation].rows > g.relations[best.relation].rows) {
			best = m
		}
	}
	return best.expr
}
