package operator

import "github.com/riffledb/riffle/vexec/pipeline"

// Union yields the rows of each of its inputs in turn.
type Union []pipeline.Node

// Run implements pipeline.Node.
func (u Union) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	for _, input := range u {
		if err := input.Run(x, out); err != nil {
			return err
		}
	}
	return nil
}
