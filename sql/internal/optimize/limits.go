package optimize

import (
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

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
	case *plan.Sort:
		// What the sort does not read is computed only for the rows that it keeps.
		if project, ok := below.Input.(*plan.Project); ok && sortsByInputs(below, project) {
			below.Input, project.Input = project.Input, limit
			return project
		}
	case *plan.With:
		limit.Input = below.Input
		below.Input = sinkLimit(limit)
		return below
	}
	return limit
}

func sortsByInputs(sort *plan.Sort, project *plan.Project) bool {
	return !anyExpr(project, isVolatile) && !anyExpr(sort, func(key *expr.Expr) bool {
		return key.Op != expr.Column || assignedTo(project.Items, key.ID).ID != key.ID
	})
}
