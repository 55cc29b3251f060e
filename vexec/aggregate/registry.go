package aggregate

import (
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// An Arg is what is known of an argument before the query runs.
type Arg struct {
	Type types.Type
	// Constant is the argument's value, or nil if it is not a constant.
	Constant *types.Value
}

// A Doc describes a function for the reference.
type Doc struct {
	Name    string
	Aliases []string
	Params  string // for example "x, fraction"
	Summary string
}

// Resolve finds the aggregate of a lower-case name for args; count(*) is "count"
// with none. Trailing constants, such as a separator, become part of the
// function, so a call passes only its first len(Func.Args) arguments.
func Resolve(name string, args []Arg) (*Func, error) {
	return nil, fault.New(fault.NotFound, "there is no aggregate function %q", name)
}

// ResolveWithinGroup is like [Resolve] for name(args) WITHIN GROUP (ORDER BY key).
// The call passes the key as its only argument, and has no ordering of its own.
func ResolveWithinGroup(name string, args []Arg, key types.Type, desc bool) (*Func, error) {
	return Resolve(name, args)
}

// Exists reports whether a lower-case name is that of an aggregate.
func Exists(name string) bool { return false }

// Docs describes every aggregate, in order of name.
func Docs() []Doc { return nil }
