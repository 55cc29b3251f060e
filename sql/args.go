package sql

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// An Arg is one argument of a script. One with a Name serves the placeholders of
// that name. The others serve the remaining placeholders by position: $N and ?N
// count from the start of the script, and the rest run on from one statement to the next.
type Arg struct {
	Name  string
	Value types.Value
}

// checkArgs makes sure that every placeholder has an argument, and every argument a placeholder.
func (s *Script) checkArgs(args []Arg) error {
	wanted, taken := 0, 0
	for i := range s.statements {
		stmt := &s.statements[i]
		position := stmt.firstPosition(taken)
		for _, name := range stmt.Params {
			if findArg(args, name) < 0 {
				position++
			}
		}
		if !stmt.Numbered {
			taken = position
		}
		wanted = max(wanted, position)
	}
	given := 0
	for i := range args {
		if name := args[i].Name; name == "" {
			given++
		} else if !s.hasPlaceholder(name) {
			return fault.New(fault.Invalid, "the statement has no placeholder named %q", name)
		}
	}
	switch {
	case given == wanted:
		return nil
	case given < len(args):
		return s.missingName(args, given, wanted)
	}
	return fault.New(fault.Invalid, "the statement takes %d arguments, and was given %d", wanted, given)
}

func (s *Script) missingName(args []Arg, given, wanted int) error {
	for i := range s.statements {
		for _, name := range s.statements[i].Params {
			if given < wanted && name != "" && findArg(args, name) < 0 {
				return fault.New(fault.Invalid, "the placeholder %q has no argument", name)
			}
		}
	}
	return fault.New(fault.Invalid, "the statement takes %d arguments without a name, and was given %d", wanted, given)
}

func (s *Script) hasPlaceholder(name string) bool {
	return slices.ContainsFunc(s.statements, func(stmt statement) bool {
		return slices.ContainsFunc(stmt.Params, func(param string) bool { return catalog.SameName(param, name) })
	})
}

// takeArgs appends the statement's arguments, which checkArgs has passed, to params.
// taken counts the arguments without a name that the statements so far used up.
func (s *statement) takeArgs(params []types.Value, args []Arg, taken int) (_ []types.Value, nowTaken int) {
	next := 0
	advance := func() types.Value {
		for args[next].Name != "" {
			next++
		}
		next++
		return args[next-1].Value
	}
	if len(s.Params) == 0 {
		return params, taken
	}
	for range s.firstPosition(taken) {
		advance()
	}
	for _, name := range s.Params {
		if i := findArg(args, name); i >= 0 {
			params = append(params, args[i].Value)
			continue
		}
		params = append(params, advance())
		if !s.Numbered {
			taken++
		}
	}
	return params, taken
}

func (s *statement) firstPosition(taken int) int {
	if s.Numbered {
		return 0
	}
	return taken
}

func findArg(args []Arg, name string) int {
	if name == "" {
		return -1
	}
	return slices.IndexFunc(args, func(arg Arg) bool { return catalog.SameName(arg.Name, name) })
}
