package operator

import (
	"errors"

	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// Limit skips Offset rows of its input, keeps the next Count, and then stops the input.
type Limit struct {
	Input         pipeline.Node
	Count, Offset int64
}

// Run implements pipeline.Node.
func (l *Limit) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	if l.Count == 0 {
		return nil
	}
	// Each run has an error of its own, so that nested limits do not swallow each other's.
	enough := errors.New("limit reached")
	skip, keep := l.Offset, l.Count
	input := stoppable{l.Input, enough}
	return pipeline.RunInOrder(x, input, out, func(next pipeline.Operator) pipeline.Sink {
		var part *vector.Batch
		return func(b *vector.Batch) error {
			start := min(skip, int64(b.N))
			n := min(keep, int64(b.N)-start)
			skip, keep = skip-start, keep-n
			if n > 0 && n < int64(b.N) {
				if part == nil {
					part = vector.NewBatch(len(b.Cols))
				}
				part.View(b, int(start), int(n))
				b = part
			}
			if n > 0 {
				if err := next.Push(b); err != nil {
					return err
				}
			}
			if keep == 0 {
				return enough
			}
			return nil
		}
	})
}

// A stoppable is a node for which one error is a normal end.
type stoppable struct {
	node pipeline.Node
	stop error
}

func (s stoppable) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	if err := s.node.Run(x, out); !errors.Is(err, s.stop) {
		return err
	}
	return nil
}
