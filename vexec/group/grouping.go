package group

import (
	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/order"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Call is an aggregate of the input's columns.
type Call struct {
	Func     *aggregate.Func
	Args     []int
	Distinct bool
	// Filter is the BOOLEAN column that says which rows count, or aggregate.NoFilter.
	Filter int
	Order  []order.Key
}

// A Grouping offers Keys, then Calls, then the row's place in Sets if there are
// any. With no keys it gives one row.
type Grouping struct {
	Input pipeline.Node
	Types []types.Type // of the input's columns
	Keys  []int
	Calls []Call
	// Sets, if not nil, lists grouping sets as positions in Keys.
	Sets [][]int
	// Cutoff may be set if there are no keys and the one call is min or max. It
	// learns the best value so far, which is not NULL and may be kept. Calls never
	// overlap, and each is tighter than the last.
	Cutoff func(types.Value)
}

// Run implements [pipeline.Node].
func (g *Grouping) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	return fault.New(fault.Unsupported, "grouping is not supported")
}

// A Set remembers rows, in memory. NULLs equal each other. One goroutine uses it at a time.
type Set struct{}

// NewSet returns an empty set of rows with the given columns.
func NewSet(account *memory.Account, columnTypes []types.Type) *Set { return &Set{} }

// Add remembers the rows of b, and returns those not seen before. The result is valid until the next call.
func (s *Set) Add(b *vector.Batch) ([]uint16, error) {
	return nil, fault.New(fault.Unsupported, "grouping is not supported")
}

// Close frees the set's memory.
func (s *Set) Close() {}
