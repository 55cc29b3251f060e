package operator

import (
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Shared holds rows that several nodes read. Definition runs when they are first read.
type Shared struct {
	Definition pipeline.Node
	Types      []types.Type
	rows       *vector.Table
}

func (s *Shared) release() {
	if s.rows != nil {
		s.rows.Close()
		s.rows = nil
	}
}

// With yields the rows of Input, and then lets go of the Shared rows that it read.
type With struct {
	Shared *Shared
	Input  pipeline.Node
}

// Run implements pipeline.Node.
func (w *With) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	defer w.Shared.release()
	return w.Input.Run(x, out)
}

// ReadShared yields the given Columns of Shared rows.
type ReadShared struct {
	Shared  *Shared
	Columns []int
}

// Run implements pipeline.Node.
func (r *ReadShared) Run(x *pipeline.Execution, out pipeline.Consumer) (err error) {
	if s := r.Shared; s.rows == nil {
		if s.rows, err = pipeline.Collect(x, s.Definition, s.Types); err != nil {
			return err
		}
	}
	rows := r.Shared.rows
	return x.ProduceRange(rows.Len(), out, func(next pipeline.Operator) func(first, n int) error {
		b := vector.NewBatch(len(r.Columns))
		return func(first, n int) error {
			for i, column := range r.Columns {
				b.Cols[i].View(rows.Column(column), first, n)
			}
			b.N = n
			return next.Push(b)
		}
	})
}
