package window

import "github.com/riffledb/riffle/vexec/types"

// A Func is a window function, or an aggregate used as one, resolved for its arguments.
type Func struct {
	Name string // canonical
	// Args are the types to which the caller must cast the arguments.
	Args   []types.Type
	Result types.Type
}

// A Frame says which rows of its partition a row sees.
type Frame struct {
	Unit       Unit
	Start, End Edge
	Exclude    Exclusion
}

// A Unit is what a frame's offsets count.
type Unit uint8

// The units.
const (
	Range Unit = iota
	Rows
	Groups
)

// An Edge is one end of a frame.
type Edge uint8

// The edges.
const (
	UnboundedPreceding Edge = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// An Exclusion takes rows around the current one out of its frame.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)
