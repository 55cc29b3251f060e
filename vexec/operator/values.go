package operator

import (
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Values yields the given Columns of rows of expressions that read no column.
type Values struct {
	Rows    [][]*expr.Expr
	Columns []int
	Types   []types.Type
}

// Run implements pipeline.Node.
func (v *Values) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	return x.ProduceRange(len(v.Rows), out, func(next pipeline.Operator) func(first, n int) error {
		b := vector.NewBatch(len(v.Columns))
		return func(first, n int) error {
			for i, column := range v.Columns {
				b.Cols[i].Reset(v.Types[i], n)
				for row, exprs := range v.Rows[first : first+n] {
					value, err := expr.Eval(exprs[column], x.Env)
					if err != nil {
						return err
					}
					b.Cols[i].Set(row, value)
				}
			}
			b.N = n
			return next.Push(b)
		}
	})
}
