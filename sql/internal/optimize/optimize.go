package optimize

import (
	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/types"
)

// Options is what the optimizer may know beyond the query.
type Options struct {
	// Statistics describes a stored table. It, or its result, may be nil.
	Statistics func(*catalog.Table) *catalog.Statistics
	// Params guide estimates only, so the plan is right for any other values.
	Params []types.Value
	// Filters says whether runtime filters will be built. It also sways the join
	// order, so a cached plan should be made anew when it changes.
	Filters bool
}

// Optimize rewrites q in place. q.Columns keeps its order and types.
func Optimize(q *plan.Query, options Options) error {
	return nil
}
