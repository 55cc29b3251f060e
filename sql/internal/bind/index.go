package bind

import (
	"strings"

	"github.com/riffledb/riffle/vexec/expr"
)

// An exprIndex finds entries of a list by the expressions that they hold, so that
// a wide query does not compare each entry with every other.
type exprIndex map[uint64][]int

func hashAll(exprs []*expr.Expr) (h uint64) {
	for _, e := range exprs {
		if e != nil {
			h = h*31 + e.Hash()
		}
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

// An itemIndex finds the entries of a select list by name.
type itemIndex map[string][]int

func indexItems(items []item) itemIndex {
	x := make(itemIndex, len(items))
	for i := range items {
		key := strings.ToLower(items[i].name)
		x[key] = append(x[key], i)
	}
	return x
}

// find returns the positions of the items of this name, in order.
func (x itemIndex) find(name string) []int { return x[strings.ToLower(name)] }
