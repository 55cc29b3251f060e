package bind

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// The collation NOCASE leaves no trace in a plan: wherever such text is compared,
// sorted or grouped, its lower case is used in its place.

// collate returns x under the collation that e names.
func (b *binder) collate(e *ast.Collate, x *expr.Expr) (*expr.Expr, error) {
	if x.Type != types.Varchar && x.Type != types.Null {
		return nil, errorAt(e, fault.TypeMismatch, "COLLATE needs text, not %s", x.Type)
	}
	if !slices.Contains([]string{"nocase", "binary", "c", "posix", "default"}, e.Collation) {
		return nil, errorAt(e, fault.Unsupported, "there is no collation %q, only NOCASE and BINARY", e.Collation)
	}
	own := *x
	return b.collated(&own, e.Collation == "nocase"), nil
}

// collated marks e, which may be nil, as NOCASE if caseless is set and e is text.
func (b *binder) collated(e *expr.Expr, caseless bool) *expr.Expr {
	if !caseless || e == nil || e.Type != types.Varchar {
		return e
	}
	if b.caseless == nil {
		b.caseless = map[*expr.Expr]bool{}
	}
	own := *e
	b.caseless[&own] = true
	return &own
}

func (b *binder) anyCaseless(exprs []*expr.Expr) bool {
	return b.caseless != nil && slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return b.caseless[e] })
}

// comparable returns the value by which e is sorted and grouped.
func (b *binder) comparable(e *expr.Expr) *expr.Expr {
	if b.caseless[e] {
		return foldCase(e)
	}
	return e
}

func (b *binder) comparables(columns []column) []*expr.Expr {
	keys := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		keys[i] = b.comparable(b.read(c, fault.Span{}))
	}
	return keys
}

func foldCase(e *expr.Expr) *expr.Expr {
	if e.Type != types.Varchar {
		return e
	}
	folded, _ := expr.Builder{}.Call(e.Span, "lower", e) // It takes any text.
	return folded
}
