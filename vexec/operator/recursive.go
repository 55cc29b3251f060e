package operator

import (
	"github.com/riffledb/riffle/vexec/group"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// Recursive yields the rows of Seed, and then those of Step for as long as it
// gives any. Step reads the rows of the round before through Last.
type Recursive struct {
	Seed, Step pipeline.Node
	Last       *Shared
	// Distinct drops the rows that any round has already given.
	Distinct bool
}

// Run implements pipeline.Node.
func (r *Recursive) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	defer r.Last.release()
	var seen *group.Set
	if r.Distinct {
		seen = group.NewSet(x.Memory, r.Last.Types)
		defer seen.Close()
	}
	for source := r.Seed; ; source = r.Step {
		round := vector.NewTable(x.Memory, r.Last.Types)
		err := source.Run(x, pipeline.InOrder(func(b *vector.Batch) error {
			if seen == nil {
				return round.Append(b.Cols, b.N)
			}
			fresh, err := seen.Add(b)
			if err != nil {
				return err
			}
			return round.AppendRows(b.Cols, fresh)
		}))
		r.Last.release()
		r.Last.rows = round
		if err != nil || round.Len() == 0 {
			return err
		}
		if err := x.ProduceTable(round, out); err != nil {
			return err
		}
	}
}
