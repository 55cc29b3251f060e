package window

import (
	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/fault"
)

// Resolve finds the window function or aggregate of a lower-case name for args.
// A call passes only its first len(Func.Args) arguments.
func Resolve(name string, args []aggregate.Arg) (*Func, error) {
	return nil, fault.New(fault.NotFound, "there is no window function %q", name)
}

// Exists reports whether a lower-case name is that of a function that needs OVER.
func Exists(name string) bool { return false }

// Docs describes every function that needs OVER, in order of name.
func Docs() []aggregate.Doc { return nil }
