package expr

import (
	"cmp"

	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/kernel"
)

// traits are what compiling asks of every part of an expression.
type traits struct {
	hash        uint64
	volatility  function.Volatility
	column      ColumnID // one that is read, or zero
	moreColumns bool
	parts       int
}

// traitsOf remembers its answers for large expressions, or else a long chain would be walked anew for each link.
func (s *scope) traitsOf(e *Expr) traits {
	const fewParts = 16
	if t, ok := s.large[e]; ok {
		return t
	}
	t := traits{hash: e.ownHash(), volatility: e.ownVolatility(), parts: 1}
	if e.Op == Column {
		t.column = e.ID
	}
	for _, arg := range e.Args {
		a := s.traitsOf(arg)
		t.hash, t.volatility = kernel.Combine(t.hash, a.hash), max(t.volatility, a.volatility)
		t.column, t.parts = cmp.Or(t.column, a.column), t.parts+a.parts
		t.moreColumns = t.moreColumns || a.moreColumns || a.column != 0 && a.column != t.column
	}
	if t.parts > fewParts {
		if s.large == nil {
			s.large = map[*Expr]traits{}
		}
		s.large[e] = t
	}
	return t
}

// soleColumn returns the one column on which the value depends, or zero.
func (t traits) soleColumn() ColumnID {
	if t.moreColumns || t.volatility != function.Immutable {
		return 0
	}
	return t.column
}
