package optimize

import (
	"math"
	"slices"

	"github.com/riffledb/riffle/runtimefilter"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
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

// passingAtMost is the share that passes if every key of build occurs at the landing, as
// when both sides were narrowed alike. Later filters count on no more being dropped.
func (p *placer) passingAtMost(build *profile, buildKeys []*expr.Expr, l landing) float64 {
	if len(buildKeys) > 1 {
		return 0
	}
	probed := p.spreadOf(p.profileOf(*l.place), present(l.keys, l.keys)[0])
	return min(1, p.spreadOf(build, buildKeys[0]).distinct/probed.distinct)
}

// passingBound is passing for a filter that stands for an inequality.
func (p *placer) passingBound(build *profile, f *plan.RuntimeFilter, l landing) float64 {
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

// forecast describes f for the gate. shares gives the rows that pass at each landing.
func (p *placer) forecast(
	f *plan.RuntimeFilter, build *profile, probe plan.Node, landings []landing, shares []float64,
) runtimefilter.Forecast {
	forecast := runtimefilter.Forecast{BuildRows: build.rows, Selectivity: slices.Min(shares)}
	if forecast.Dense = p.isDense(f, build); !forecast.Dense {
		forecast.HashCost = hashCost(f.Keys)
	}
	for i, l := range landings {
		// The guard soon pauses the filter where it drops nothing, so such landings cost little.
		if shares[i] < (1+forecast.Selectivity)/2 {
			// Earlier filters may keep more than expected, and a filter too many costs less than one too few.
			forecast.ProbeRows += p.profileOf(*l.place).rows * math.Sqrt(p.share(*l.place))
		}
	}
	probeCost := p.profileOf(probe).cost * math.Sqrt(p.share(probe))
	forecast.Saving = probeCost/max(forecast.ProbeRows, 1) + lookupCost(build.rows)
	return forecast
}

// hashCost estimates what hashing keys costs beyond one integer.
func hashCost(keys []*expr.Expr) float64 {
	const integerCost, stringCost = 0.5, 6.0
	cost := exprCost(keys...) - integerCost
	for _, key := range keys {
		if key.Type.Physical() == types.PhysicalString {
			cost += stringCost
		} else {
			cost += integerCost
		}
	}
	return cost
}

// isDense reports whether f is as cheap as a bitmap.
func (p *placer) isDense(f *plan.RuntimeFilter, build *profile) bool {
	const modestSpan = 1 << 26
	s, t := p.spreadOf(build, f.Keys[0]), f.Keys[0].Type
	return f.Compare != expr.Eq ||
		len(f.Keys) == 1 && (t.IsInteger() || t == types.Date) && s.bounded && s.high-s.low < modestSpan
}
