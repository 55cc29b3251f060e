package optimize

import "github.com/riffledb/riffle/sql/internal/plan"

// pushLimits moves each limit below projections, so that it meets its sort and
// fewer rows are computed.
func (o *optimizer) pushLimits() {
	o.query.Root = plan.Rewrite(o.query.Root, func(n plan.Node) plan.Node {
		if limit, ok := n.(*plan.Limit); ok {
			return sinkLimit(limit)
		}
		return n
	})
}

func sinkLimit(limit *plan.Limit) plan.Node {
	switch below := limit.Input.(type) {
	case *plan.Project:
		limit.Input = below.Input
		below.Input = sinkLimit(limit)
		return below
	case *plan.With:
		limit.Input = below.Input
		below.Input = sinkLimit(limit)
		return below
	}
	return limit
}
