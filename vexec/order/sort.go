package order

import (
	"math"

	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

// Sort orders its input.
type Sort struct {
	Input  pipeline.Node
	Types  []types.Type // of the input's columns
	Keys   []Key
	Output []int // the input's columns to pass on
}

// Run implements [pipeline.Node].
func (s *Sort) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	return s.runRange(x, 0, math.MaxInt64, out)
}

func (s *Sort) runRange(x *pipeline.Execution, from, to int64, out pipeline.Consumer) error {
	sorter := NewSorter(x, s.Types, s.Keys)
	defer sorter.Close()
	if err := s.Input.Run(x, sorter.Collect); err != nil {
		return err
	}
	return sorter.emitRange(s.Output, from, to, out)
}
