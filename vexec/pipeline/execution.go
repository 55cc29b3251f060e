package pipeline

import (
	"context"
	"sync/atomic"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/memory"
)

// An Execution is what all the operators of one running statement share.
type Execution struct {
	Context context.Context
	// Threads is the most workers that a pipeline uses, at least 1.
	Threads int
	// Memory is closed by whoever made the execution, after it ends.
	Memory *memory.Account
	Env    *function.Env
	// SpillDir holds temporary files. Empty means the system's folder for them.
	SpillDir string
	// ForceSpill makes every operator that can spill do so, for tests.
	ForceSpill bool

	pipelines atomic.Int64
	helpers   helpers
}

// End returns once none of the execution's goroutines is left. Without it they
// end by themselves, a moment after the last pipeline.
func (x *Execution) End() { x.helpers.dismiss() }

// Err returns an error once the statement is cancelled. A loop that may run for
// long without ending a unit calls it between batches.
func (x *Execution) Err() error {
	if x.Context.Err() == nil {
		return nil
	}
	return fault.New(fault.Canceled, "statement cancelled: %w", x.Context.Err())
}

// ShouldSpill reports whether a worker's structure of held bytes should move to
// disk. It says so well before the limit, because arrays grow by doubling and
// the operators downstream need room too.
func (x *Execution) ShouldSpill(held int64) bool {
	if x.ForceSpill {
		return true
	}
	const negligible = 256 << 10
	if held < negligible {
		return false
	}
	pool := x.Memory.Pool()
	limit := pool.Limit()
	return held > limit/32/int64(x.Threads) && pool.Working() > limit*2/5
}
