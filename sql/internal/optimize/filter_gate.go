package optimize

import (
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// passing estimates the share of the rows at a landing that have one of the keys of build.
func (p *placer) passing(build *profile, buildKeys []*expr.Expr, l landing) float64 {
	keys := make([]plan.JoinKey, len(buildKeys))
	for i, key := range present(l.keys, l.keys) {
		keys[i] = plan.JoinKey{Left: key, Right: buildKeys[i]}
	}
	share := p.matchKeys(p.profileOf(*l.place), build, keys, nil).matched
	for _, key := range buildKeys {
		// If terms on other columns left few of the build side's values, then they
		// left few of the probed ones, even where those are a small part of the domain.
		s := p.spreadOf(build, key)
		share = min(share, s.distinct/s.domain)
	}
	return share
}

// passingBound is passing for a filter that stands for an inequality.
func (p *placer) passingBound(build *profile, f *plan.RuntimeFilter, l landing) float64 {
	if f.Compare == expr.Eq {
		return 1
	}
	bound, probed := p.spreadOf(build, f.Keys[0]), p.spreadOf(p.profileOf(*l.place), l.keys[0])
	// The most extreme of a few values is seldom at the very end of their range.
	slack := 1 / (bound.distinct + 1)
	switch {
	case !bound.bounded || !probed.bounded:
		return 1 - slack
	case f.Compare == expr.Lt || f.Compare == expr.Le:
		return probed.cut(f.Compare, bound.high-slack*(bound.high-bound.low))
	}
	return probed.cut(f.Compare, bound.low+slack*(bound.high-bound.low))
}

// worthwhile asks the gate about one landing of f, which passes the given share of its rows.
func (p *placer) worthwhile(f *plan.RuntimeFilter, build *profile, probe plan.Node, l landing, share float64) bool {
	rows := p.profileOf(*l.place).rows * p.share(*l.place)
	saved := p.profileOf(probe).cost*p.share(probe)/max(rows, 1) + lookupCost(build.rows)
	return share < 0.9 && rows*(1-share)*saved > build.rows*float64(len(f.Keys))+rows*0.5
}
