package expr

import (
	"slices"

	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Eval computes an expression that reads no column. env may be nil if e is Immutable.
func Eval(e *Expr, env *function.Env) (types.Value, error) {
	switch e.Op {
	case Const:
		return e.Value, nil
	case Param:
		v, err := param(e, env)
		return v, place(err, e)
	case Cast:
		v, err := Eval(e.Args[0], env)
		if err != nil {
			return v, err
		}
		v, err = function.CastValue(v, e.Type)
		return v, place(err, e)
	}
	result, err := newScope(nil, env).compile(e).run(&vector.Batch{N: 1}, 1)
	if err != nil {
		return types.NullOf(e.Type), err
	}
	return result.Value(0).Clone(), nil
}

// Fold replaces each constant part of e by its value, and leaves those that fail
// as they are. With a nil env, parameters and Stable calls do not count as constant.
func Fold(e *Expr, env *function.Env) *Expr {
	most := function.Stable
	if env == nil {
		most = function.Immutable
	}
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op == Column || part.Op == Const || part.Op == Param && env == nil ||
			part.Op == Call && part.Func.Volatility > most {
			return part
		}
		if slices.ContainsFunc(part.Args, func(arg *Expr) bool { return arg.Op != Const }) {
			return Uncast(part)
		}
		if v, err := Eval(part, env); err == nil {
			return typedConst(v, part.Span)
		}
		return part
	})
}
