package optimize

import (
	"math"
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// keyValues returns the number of values from which both sides of an equality
// draw: two rows match with a chance of one in that.
func keyValues(a, b spread) float64 { return max(a.distinct, b.distinct, min(a.domain, b.domain)) }

// A keyPair describes the two sides of one equality.
type keyPair struct{ left, right spread }

// compositeValues is keyValues for several equalities between two tables. Such
// keys are seldom independent: they usually name one row of a parent table.
// That is the smaller table, unless it lacks values that the larger has.
func compositeValues(pairs []keyPair) float64 {
	const sketchError = 0.85
	product, widest := 1.0, 1.0
	var leftRows, rightRows float64
	var leftLacks, rightLacks bool
	for _, pair := range pairs {
		values := keyValues(pair.left, pair.right)
		product, widest = min(product*values, maxRows), max(widest, values)
		leftRows, rightRows = max(leftRows, pair.left.universe), max(rightRows, pair.right.universe)
		leftLacks = leftLacks || pair.left.domain < sketchError*pair.right.domain
		rightLacks = rightLacks || pair.right.domain < sketchError*pair.left.domain
	}
	parent := min(leftRows, rightRows)
	if leftRows < rightRows && leftLacks || rightRows < leftRows && rightLacks {
		parent = max(leftRows, rightRows)
	}
	return max(min(product, parent), widest)
}

// A matching estimates how the rows of one side meet those of another.
type matching struct {
	fanOut  float64 // matches for each left row
	matched float64 // the share of left rows that have one
}

func (o *optimizer) matchKeys(left, right *profile, keys []plan.JoinKey, rest []*expr.Expr) matching {
	pairs := make([]keyPair, len(keys))
	rightKeys := make([]spread, len(keys))
	for i, key := range keys {
		pairs[i] = keyPair{o.spreadOf(left, key.Left), o.spreadOf(right, key.Right)}
		rightKeys[i] = pairs[i].right
	}
	values := compositeValues(pairs)
	present := max(min(groupsOf(rightKeys, right.rows), values), math.SmallestNonzeroFloat64)
	m := matching{fanOut: right.rows / values, matched: present / values}
	if len(rest) > 0 {
		both := &profile{rows: left.rows * right.rows, columns: slices.Concat(left.columns, right.columns)}
		share := o.restrict(both, rest)
		m.fanOut *= share
		m.matched *= 1 - math.Pow(1-share, max(right.rows/present, 1))
	}
	return m
}

// growth returns the rows that a join gives for each Left row, apart from a full join's padded Right rows.
func (m matching) growth(j *plan.Join) float64 {
	const leastUnmatched = 0.2 // Nobody asks for the rows without a match if there are none.
	switch {
	case j.Kind == plan.SemiJoin, j.AsOf != nil && j.Kind == plan.InnerJoin:
		return m.matched
	case j.Kind == plan.AntiJoin:
		return max(1-m.matched, leastUnmatched)
	case j.Kind == plan.MarkJoin, j.Kind == plan.SingleJoin, j.AsOf != nil:
		return 1
	case j.Kind == plan.InnerJoin:
		return m.fanOut
	}
	return max(m.fanOut+1-m.matched, 1)
}

func (o *optimizer) estimateJoin(j *plan.Join) *profile {
	left, right := o.profileOf(j.Left), o.profileOf(j.Right)
	rows := left.rows * o.matchKeys(left, right, j.Keys, j.On).growth(j)
	if j.Kind == plan.FullJoin {
		rows = max(rows, right.rows)
	}
	return o.joinProfile(j, rows)
}

// joinProfile describes the result of j, given the number of its rows.
func (o *optimizer) joinProfile(j *plan.Join, rows float64) *profile {
	left, right := o.profileOf(j.Left), o.profileOf(j.Right)
	p := shrunk(left, rows)
	switch j.Kind {
	case plan.SemiJoin, plan.AntiJoin:
	case plan.MarkJoin:
		p.columns = append(p.columns, guess(j.Mark.ID, 2))
	default:
		p.columns = append(p.columns, shrunk(right, rows).columns...)
	}
	p.rows = rows
	if j.Kind == plan.InnerJoin || j.Kind == plan.SemiJoin {
		for _, key := range j.Keys {
			shareValues(p, key, o.spreadOf(left, key.Left), o.spreadOf(right, key.Right))
		}
	}
	build, probe := o.profileOf(j.Build()), o.profileOf(j.Probe())
	p.cost = left.cost + right.cost + joinCost(build.load(), probe.load(), isHashed(j)) + outputCost(p.load())
	return p
}

func shrunk(p *profile, rows float64) *profile {
	p = p.clone()
	if rows < p.rows {
		p.thin(rows / p.rows)
	}
	return p
}

// shareValues leaves both columns of a key with only the values that they have in common.
func shareValues(p *profile, key plan.JoinKey, left, right spread) {
	common := max(min(left.distinct*right.distinct/keyValues(left, right), p.rows), 1)
	for _, e := range []*expr.Expr{key.Left, key.Right} {
		if s := p.column(e.ID); s != nil {
			s.distinct, s.domain, s.nulls = common, min(left.domain, right.domain), 0
		}
	}
}

// isHashed reports whether j finds matches by hashing, and not by trying every pair.
func isHashed(j *plan.Join) bool { return len(j.Keys) > 0 || hashesTest(j) }

func hashesTest(j *plan.Join) bool {
	if j.Test == nil || j.Test.Op != expr.Eq || len(j.Keys)+len(j.On) > 0 {
		return false
	}
	return outputs(j.Left).Covers(j.Test.Args[0]) && outputs(j.Right).Covers(j.Test.Args[1])
}
