package window

import (
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/order"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

// A Call is a window function of the input's columns.
type Call struct {
	Func        *Func
	Args        []int
	Distinct    bool
	IgnoreNulls bool
	// Filter is the BOOLEAN column that says which rows count, or aggregate.NoFilter.
	Filter int
	Frame  Frame
	// Start and End are the columns of the frame's Preceding and Following edges,
	// and are not read for others. For Rows and Groups they hold BIGINT offsets.
	// For Range they hold the edge's own value, in the type of the one sort key.
	Start, End int
}

// A Window offers its input's columns, then Calls.
type Window struct {
	Input     pipeline.Node
	Types     []types.Type // of the input's columns
	Partition []int
	Order     []order.Key
	Calls     []Call
}

// Run implements [pipeline.Node].
func (w *Window) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	return fault.New(fault.Unsupported, "windows are not supported")
}
