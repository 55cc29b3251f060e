package runtimefilter

import "fmt"

// Rough costs for each row, in nanoseconds. Only their ratios matter.
const (
	bitmapInsertCost, bitmapTestCost = 1.0, 0.3
	bloomInsertCost, bloomTestCost   = 2.0, 1.0
	// leastSaving is what dropping a row saves even if nothing but the join would see it.
	leastSaving = 2.0
	// A filter whose whole cost is below this is always tried: it cannot lose
	// much, estimates are often wrong, and the guard limits the loss.
	negligibleCost = 20_000.0
)

// A Forecast is what is expected of a filter before it is tried.
type Forecast struct {
	BuildRows float64
	// ProbeRows is the number of rows that reach the filter, over all targets.
	ProbeRows float64
	// Selectivity is the share of those rows that have a match.
	Selectivity float64
	// Saving is the nanoseconds of work that a dropped row would have caused. It may be 0.
	Saving float64
	// Dense means that the key is one integer of modest span, so a bitmap will serve.
	Dense bool
}

// Worthwhile is the cost gate: it reports whether the work that a filter should
// save exceeds the cost of building and testing it, and if not says why.
func Worthwhile(f Forecast) (ok bool, reason string) {
	insert, test := bloomInsertCost, bloomTestCost
	if f.Dense {
		insert, test = bitmapInsertCost, bitmapTestCost
	}
	if f.Selectivity > DefaultSettings().MaxSelectivity {
		return false, fmt.Sprintf("expected to keep %.0f%% of the rows", 100*min(f.Selectivity, 1))
	}
	cost := f.BuildRows*insert + f.ProbeRows*test
	saved := f.ProbeRows * (1 - f.Selectivity) * max(f.Saving, leastSaving)
	if saved < cost && cost > negligibleCost {
		return false, fmt.Sprintf("expected to cost %.2g ms and save %.2g ms", cost/1e6, saved/1e6)
	}
	return true, ""
}

// bloomPays is the gate after the build. The targets' distinct counts are only
// estimates, so it refuses only a filter that is dear to build beside its use.
func (f *Filter) bloomPays(buildRows int) bool {
	probeRows := 0.0
	for _, t := range f.targets {
		probeRows += t.ExpectedRows
	}
	cost := float64(buildRows) * bloomInsertCost
	const generousSaving = 4 * leastSaving
	return cost <= negligibleCost || cost < probeRows*generousSaving
}
