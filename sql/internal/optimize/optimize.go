package optimize

import (
	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/decorrelate"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// Options is what the optimizer may know beyond the query.
type Options struct {
	// Statistics describes a stored table. It, or its result, may be nil.
	Statistics func(*catalog.Table) *catalog.Statistics
	// Params guide estimates only, so the plan is right for any other values.
	Params []types.Value
	// Filters says whether to place runtime filters. A cached plan should be
	// made anew when it changes.
	Filters bool
	// Err, if set, ends the planning once it gives an error, as it must from then on.
	Err func() error
}

func (o Options) err() error {
	if o.Err == nil {
		return nil
	}
	return o.Err()
}

// A pass rewrites the plan. It is skipped if the plan has none of the features that it needs.
type pass struct {
	name  string
	needs feature
	run   func(*optimizer)
}

// rewrites are the passes that need no estimate.
var rewrites = []pass{
	{"inline CTEs", hasCTE, (*optimizer).inlineCTEs},
	{"simplify expressions", always, (*optimizer).simplifyExpressions},
	{"remove renamings", always, (*optimizer).removeRenamings},
	{"prune columns", always, (*optimizer).pruneColumns},
	{"simplify subquery joins", hasJoin, (*optimizer).simplifySubqueryJoins},
	{"hash three-valued IN", hasJoin, (*optimizer).splitUnknownTests},
	{"simplify outer joins", hasJoin, (*optimizer).simplifyOuterJoins},
	{"push predicates", always, (*optimizer).pushPredicates},
	{"prune columns again", hasJoin | hasCTE, (*optimizer).pruneColumns},
	{"remove renamings again", hasJoin | hasCTE, (*optimizer).removeRenamings},
	{"remove needless distincts", hasAggregate, (*optimizer).removeNeedlessDistincts},
	{"push limits", hasLimit, (*optimizer).pushLimits},
	{"limit ranks", hasWindow, (*optimizer).limitRanks},
	{"fuse aggregates", hasJoin, (*optimizer).fuseAggregates},
}

// choices are the passes that follow, which weigh costs.
var choices = []pass{
	{"order joins", hasJoin, (*optimizer).orderJoins},
	{"group early", hasJoin, (*optimizer).groupEarly},
	{"drop constant keys", hasJoin | hasAggregate, (*optimizer).dropConstantKeys},
	{"choose seeks", always, (*optimizer).chooseSeeks},
	{"estimate rows", always, (*optimizer).estimateRows},
	{"place runtime filters", hasJoin, (*optimizer).placeFilters},
	{"place thresholds", hasLimit | hasAggregate, (*optimizer).placeThresholds},
	{"drop dependent keys", hasAggregate, (*optimizer).dropDependentKeys},
}

// Optimize rewrites q in place. q.Columns keeps its order and types, but not its IDs.
func Optimize(q *plan.Query, options Options) error {
	features, joins := survey(q.Root)
	if joins > maxJoins {
		return fault.New(fault.LimitExceeded, "the statement has %d joins and subqueries; the limit is %d",
			joins, maxJoins)
	}
	if features&hasLateral != 0 {
		if err := decorrelate.Run(q); err != nil {
			return err
		}
		features, _ = survey(q.Root)
	}
	o := &optimizer{Options: options, query: q}
	o.run(rewrites, features)
	var other *optimizer
	if features&hasCTE != 0 && o.err() == nil {
		other = o.specialized()
	}
	o.run(choices, features)
	if other != nil {
		if other.run(choices, features); o.err() == nil && other.beats(o) {
			*q = *other.query
		}
	}
	return o.err()
}

func (o *optimizer) run(passes []pass, features feature) {
	for _, p := range passes {
		if features&p.needs != 0 && o.err() == nil {
			p.run(o)
		}
	}
}

// An optimizer holds what the passes share while they work on one query.
type optimizer struct {
	Options
	query *plan.Query

	// weakened holds the terms of which a weaker one was pushed down, with the
	// share of the remaining rows that they are expected to pass.
	weakened map[*expr.Expr]float64
	// profiles holds the estimates made so far, and definitions those of each CTE.
	profiles    map[plan.Node]*profile
	definitions map[*plan.CTE]*profile
	// kept is the share of a node's rows that pass the runtime filters placed so far, if not all do.
	kept       map[plan.Node]float64
	lastFilter int
}

// A feature is a set of kinds of node. Knowing them lets a simple statement skip most passes.
type feature uint8

const (
	always feature = 1 << iota
	hasJoin
	hasLateral
	hasCTE
	hasLimit
	hasAggregate
	hasWindow
)

// maxJoins is the most joins in a statement. Planning them takes time that grows with their square.
const maxJoins = 2000

func survey(root plan.Node) (features feature, joins int) {
	features = always
	plan.Walk(root, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Join:
			features |= hasJoin
			joins++
			if n.Lateral {
				features |= hasLateral
			}
		case *plan.With:
			features |= hasCTE
		case *plan.Window:
			features |= hasWindow
		case *plan.Limit:
			features |= hasLimit
		case *plan.Aggregate:
			features |= hasAggregate
		}
		return true
	})
	return features, joins
}

// anyNode reports whether some node of the tree passes test.
func anyNode(root plan.Node, test func(plan.Node) bool) bool {
	found := false
	plan.Walk(root, func(n plan.Node) bool {
		found = found || test(n)
		return !found
	})
	return found
}

// anyExpr reports whether some whole expression of n itself passes test.
func anyExpr(n plan.Node, test func(*expr.Expr) bool) bool {
	found := false
	plan.VisitExprs(n, func(e *expr.Expr) { found = found || test(e) })
	return found
}
