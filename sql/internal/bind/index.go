package bind

import "github.com/riffledb/riffle/vexec/expr"

// An exprIndex finds entries of a list by the expressions that they hold, so that
// a wide query does not compare each entry with every other.
type exprIndex map[uint64][]int

func hashAll(exprs []*expr.Expr) (h uint64) {
	for _, e := range exprs {
		h = h*31 + e.Hash()
	}
	return h
}

func (x *exprIndex) add(position int, exprs ...*expr.Expr) {
	if *x == nil {
		*x = exprIndex{}
	}
	h := hashAll(exprs)
	(*x)[h] = append((*x)[h], position)
}

// find returns the first position that was added with exprs and is wanted, or absent.
func (x exprIndex) find(wanted func(position int) bool, exprs ...*expr.Expr) int {
	for _, position := range x[hashAll(exprs)] {
		if wanted(position) {
			return position
		}
	}
	return absent
}
