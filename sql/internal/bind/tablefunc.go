package bind

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

var tableFunctions = []string{"generate_series", "range", "read_csv", "read_json", "read_parquet"}

func (b *binder) tableFunc(e env, call *ast.TableFunc) (plan.Node, *scope, error) {
	if call.Name == "generate_series" || call.Name == "range" {
		return b.series(e, call)
	}
	if list, ok := soleList(call); ok && call.Name == "unnest" {
		return b.unnest(e, call, list)
	}
	var options []ast.Option
	for _, arg := range call.Args {
		options = append(options, ast.Option{Value: arg})
	}
	args, err := b.constants(append(options, call.Options...))
	if err != nil {
		return nil, nil, err
	}
	n := len(call.Args)
	rel, err := b.open(call, &TableCall{Name: call.Name, Args: args[:n:n], Options: args[n:]})
	if err != nil {
		return nil, nil, err
	}
	return expose(rel, call.Name, call.Alias)
}

func soleList(call *ast.TableFunc) (list *ast.List, ok bool) {
	if len(call.Args) == 1 && len(call.Options) == 0 {
		list, ok = call.Args[0].(*ast.List)
	}
	return list, ok && len(list.Items) > 0
}

// unnest binds unnest([a, b, …]) as VALUES.
func (b *binder) unnest(e env, call *ast.TableFunc, list *ast.List) (plan.Node, *scope, error) {
	values := &ast.Values{Pos: list.Pos}
	for _, item := range list.Items {
		values.Rows = append(values.Rows, []ast.Expr{item})
	}
	rel, err := b.values(e, values)
	if err != nil {
		return nil, nil, err
	}
	rel.columns[0].name = cmp.Or(call.Alias.Name.Text, call.Name)
	return expose(rel, call.Name, call.Alias)
}

func (b *binder) file(file *ast.File) (plan.Node, *scope, error) {
	arg := Argument{Span: file.Span(), Value: types.NewString(types.Varchar, file.Path)}
	rel, err := b.open(file, &TableCall{Args: []Argument{arg}})
	if err != nil {
		return nil, nil, err
	}
	name, _, _ := strings.Cut(path.Base(filepath.ToSlash(file.Path)), ".")
	return expose(rel, cmp.Or(name, file.Path), file.Alias)
}

func (b *binder) open(at ast.Node, call *TableCall) (relation, error) {
	if b.ctx.Open != nil {
		source, err := b.ctx.Open(call)
		if err != nil {
			return relation{}, fault.Place(err, at.Span())
		}
		if source != nil {
			return b.scanExternal(source), nil
		}
	}
	if call.Name == "" {
		return relation{}, errorAt(at, fault.Unsupported, "this file cannot be read as a table")
	}
	return relation{}, errorAt(at, fault.NotFound, "table function %q does not exist%s",
		call.Name, suggest(call.Name, tableFunctions))
}

// Constant evaluates an expression that reads no table, or a list or struct of them.
func Constant(ctx *Context, e ast.Expr) (Argument, error) { return newBinder(ctx).constant(e) }

func (b *binder) constant(e ast.Expr) (arg Argument, err error) {
	arg.Span = e.Span()
	switch e := e.(type) {
	case *ast.Struct:
		arg.Items, err = b.constants(e.Fields)
	case *ast.List:
		items := make([]ast.Option, len(e.Items))
		for i, item := range e.Items {
			items[i].Value = item
		}
		arg.Items, err = b.constants(items)
	default:
		f := &frame{binder: b, scope: &scope{}, clause: "a constant"}
		bound, err := f.expr(e)
		if err != nil {
			return arg, err
		}
		arg.Value, err = b.evaluate(bound)
		return arg, fault.Place(err, arg.Span)
	}
	return arg, err
}

func (b *binder) constants(options []ast.Option) (args []Argument, err error) {
	args = make([]Argument, len(options))
	for i, option := range options {
		if args[i], err = b.constant(option.Value); err != nil {
			return nil, err
		}
		args[i].Name = option.Name.Text
	}
	return args, nil
}
