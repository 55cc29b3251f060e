package bind

import (
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/window"
)

func (f *frame) callExpr(call *ast.Call) (*expr.Expr, error) {
	name := call.Name
	isScalar, isAggregate := f.ctx.Functions.Has(name), aggregate.Exists(name)
	plain := !call.Star && !call.Distinct && !call.IgnoreNulls && call.Filter == nil && call.OrderBy == nil
	switch {
	case call.Over != nil && (isAggregate || window.Exists(name)):
		return f.windowCall(call)
	case isScalar && plain && call.Over == nil && name == "current_setting":
		return f.currentSetting(call)
	case isScalar && plain && call.Over == nil: // A program's function hides an aggregate too.
		return f.apply(call, name, call.Args...)
	case plain && call.Over == nil && (name == "grouping" || name == "grouping_id"):
		return f.groupingCall(call)
	case plain && len(call.Args) > 1 && (name == "min" || name == "max"):
		// SQLite's spelling of least and greatest.
		return f.apply(call, map[string]string{"min": "least", "max": "greatest"}[name], call.Args...)
	case isAggregate:
		return f.aggregateCall(call)
	case isScalar:
		return nil, errorAt(call, fault.Invalid,
			"%s() is not an aggregate, so it takes no *, DISTINCT, ORDER BY, FILTER or OVER", name)
	case window.Exists(name):
		return nil, errorAt(call, fault.Invalid, "%s() needs an OVER clause", name)
	}
	known := f.ctx.Functions.Names()
	for _, doc := range append(aggregate.Docs(), window.Docs()...) {
		known = append(append(known, doc.Name), doc.Aliases...)
	}
	return nil, errorAt(call, fault.NotFound, "function %q does not exist%s", name, suggest(name, known))
}

// currentSetting gives the call the setting's own type, if its name is a constant.
func (f *frame) currentSetting(call *ast.Call) (*expr.Expr, error) {
	e, err := f.apply(call, call.Name, call.Args...)
	if err != nil || e.Op != expr.Call || f.ctx.Env == nil || f.ctx.Env.Setting == nil || len(e.Args) != 1 {
		return e, err
	}
	name := e.Args[0]
	if name.Op != expr.Const || name.Type != types.Varchar || name.Value.IsNull() {
		return e, nil
	}
	value, err := f.ctx.Env.Setting(name.Value.Text())
	if err != nil {
		return nil, fault.Place(err, call.Span())
	}
	return f.cast(call, e, value.Type)
}
