package order

import (
	"github.com/riffledb/riffle/vexec/fault"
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
	return fault.New(fault.Unsupported, "sorting is not supported")
}

// TopN skips the first Offset rows of a sort and keeps the next Count.
type TopN struct {
	Sort
	Count, Offset int64
	// Cutoff, if set, learns that a row whose first key sorts after the given value
	// is of no use. The value is not NULL and may be kept. Calls never overlap,
	// and each is tighter than the last.
	Cutoff func(types.Value)
}
