package aggregate

import "github.com/riffledb/riffle/vexec/types"

// A Func is an aggregate function, resolved for its arguments. It is immutable.
type Func struct {
	Name string // canonical
	// Args are the types to which the caller must cast the arguments.
	Args   []types.Type
	Result types.Type
	// Empty is the result over no rows.
	Empty types.Value
}

// NoFilter stands for the column of a FILTER clause in a call that has none.
const NoFilter = -1
