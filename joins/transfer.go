package joins

import (
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

// Transfer yields the rows of Input, having first run Source for the sole purpose
// of publishing a filter. That lets a table on a join's probe side shrink its build side.
type Transfer struct {
	Source pipeline.Node
	Types  []types.Type // of Source's columns
	Filter Filter
	Input  pipeline.Node
}

// Run implements pipeline.Node.
func (t *Transfer) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	defer t.Filter.Withdraw(x.Memory)
	// No answer depends on the filter, so only a failure of the machine itself is
	// an error. Source may fail on rows that the query proper never gets to.
	err := t.publish(x)
	if code := fault.CodeOf(err); code == fault.Canceled || code == fault.Internal {
		return err
	}
	return t.Input.Run(x, out)
}

func (t *Transfer) publish(x *pipeline.Execution) error {
	rows, err := pipeline.Collect(x, t.Source, t.Types)
	if err != nil {
		return err
	}
	defer rows.Close()
	return t.Filter.Publish(x.Memory, tableColumns(x, rows, t.Filter.Columns))
}
