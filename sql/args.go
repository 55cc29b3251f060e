package sql

import (
	"strings"

	"github.com/riffledb/riffle/sql/internal/ast"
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

// A dealer hands a script's arguments to its statements, in order.
type dealer struct {
	args    []Arg
	unnamed []int          // positions in args, like the values of named
	named   map[string]int // by lower-case name
	used    []bool
	taken   int // of unnamed, by the statements so far
}

// start makes sure that every placeholder has an argument, and every argument a placeholder.
func (d *dealer) start(statements []statement, args []Arg) error {
	d.index(args)
	wanted, unserved := 0, ""
	for i := range statements {
		d.deal(statements[i].Parsed, func(p ast.Placeholder, arg, position int) {
			if arg >= 0 {
				d.used[arg] = true
			} else if unserved == "" {
				unserved = p.Name
			}
			wanted = max(wanted, position)
		})
	}
	d.taken = 0
	for i := range args {
		if name := args[i].Name; name != "" && !d.used[d.named[strings.ToLower(name)]] {
			return fault.New(fault.Invalid, "the statement has no placeholder named %q", name)
		}
	}
	switch given := len(d.unnamed); {
	case given == wanted:
		return nil
	case given == len(args):
		return fault.New(fault.Invalid, "the statement takes %d arguments, and was given %d", wanted, given)
	case given < wanted && unserved != "":
		return fault.New(fault.Invalid, "the placeholder %q has no argument", unserved)
	default:
		return fault.New(fault.Invalid, "the statement takes %d arguments without a name, and was given %d", wanted, given)
	}
}

func (d *dealer) index(args []Arg) {
	d.args, d.unnamed, d.used, d.taken = args, d.unnamed[:0], d.used[:0], 0
	clear(d.named)
	for i := range args {
		d.used = append(d.used, false)
		switch {
		case args[i].Name == "":
			d.unnamed = append(d.unnamed, i)
		case d.named == nil:
			d.named = map[string]int{strings.ToLower(args[i].Name): i}
		default:
			d.named[strings.ToLower(args[i].Name)] = i
		}
	}
}

// next appends the arguments of the next statement to params.
func (d *dealer) next(stmt *ast.Parsed, params []types.Value) []types.Value {
	d.deal(stmt, func(_ ast.Placeholder, arg, position int) {
		if arg < 0 {
			arg = d.unnamed[position-1]
		}
		params = append(params, d.args[arg].Value)
	})
	return params
}

// deal calls serve for each placeholder of the next statement, with the argument of its
// name. If there is none, arg is -1 and position counts the unnamed ones from 1.
func (d *dealer) deal(stmt *ast.Parsed, serve func(p ast.Placeholder, arg, position int)) {
	before := d.taken
	if stmt.Numbered {
		before = 0
	}
	for _, p := range stmt.Params {
		if p.Name != "" {
			if arg, ok := d.named[strings.ToLower(p.Name)]; ok {
				serve(p, arg, 0)
				before--
				continue
			}
		}
		if serve(p, -1, before+p.Number); !stmt.Numbered {
			d.taken++
		}
	}
}
