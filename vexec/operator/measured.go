package operator

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// Measured counts the rows of its input and times it, for EXPLAIN ANALYZE.
type Measured struct {
	Input pipeline.Node

	Runs int
	Rows atomic.Int64
	// Elapsed is the time of Input and all below it, without that of its consumer.
	Elapsed time.Duration
}

// Run implements pipeline.Node.
func (m *Measured) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	downstream := make([]time.Duration, x.Threads)
	start := time.Now()
	err := m.Input.Run(x, func(w *pipeline.Worker) (pipeline.Operator, error) {
		next, err := out(w)
		if err != nil {
			return nil, err
		}
		return pipeline.Step(next, func(b *vector.Batch) error {
			m.Rows.Add(int64(b.N))
			pushed := time.Now()
			err := next.Push(b)
			downstream[w.ID] += time.Since(pushed)
			return err
		}), nil
	})
	m.Runs++
	m.Elapsed += time.Since(start) - slices.Max(downstream)
	return err
}
