package driver_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

var rewrite = flag.Bool("rewrite", false, "write testdata/api.txt anew")

// The exported API is a promise: a line of testdata/api.txt may be added, and never changed.
func TestExportedAPI(t *testing.T) {
	lines := slices.Concat(declarations(t, "."), errorAPI(t))
	slices.Sort(lines)
	got := strings.Join(lines, "\n") + "\n"
	if *rewrite {
		must(t, os.WriteFile("testdata/api.txt", []byte(got), 0o644))
	}
	want, err := os.ReadFile("testdata/api.txt")
	if must(t, err); got != strings.ReplaceAll(string(want), "\r", "") {
		t.Errorf("the API differs from testdata/api.txt; it is now:\n%s", got)
	}
}

// errorAPI describes what Error and Code, which are aliases, bring with them.
func errorAPI(t *testing.T) (lines []string) {
	for field := range reflect.TypeFor[riffle.Error]().Fields() {
		if field.IsExported() {
			lines = append(lines, fmt.Sprint("field Error.", field.Name, " ", field.Type))
		}
	}
	for method := range reflect.TypeFor[*riffle.Error]().Methods() {
		lines = append(lines, fmt.Sprint("method Error.", method.Name, " ", method.Type))
	}
	return append(lines, slices.DeleteFunc(declarations(t, "../vexec/fault"), func(line string) bool {
		return !strings.HasPrefix(line, "value ")
	})...)
}

func declarations(t *testing.T, dir string) (lines []string) {
	paths, err := filepath.Glob(dir + "/*.go")
	must(t, err)
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		must(t, err)
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			line, isDeclaration := describe(node)
			if line != "" {
				lines = append(lines, line)
			}
			return !isDeclaration
		})
	}
	return lines
}

func describe(node ast.Node) (line string, isDeclaration bool) {
	switch node := node.(type) {
	case *ast.FuncDecl:
		if node.Recv == nil {
			return "func " + node.Name.Name + " " + types.ExprString(node.Type), true
		}
		if receiver := strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
			return "method " + receiver + "." + node.Name.Name + " " + types.ExprString(node.Type), true
		}
		return "", true
	case *ast.TypeSpec:
		return "type " + node.Name.Name + " " + types.ExprString(node.Type), true
	case *ast.ValueSpec:
		return "value " + node.Names[0].Name + " " + types.ExprString(node.Values[0]), true
	}
	return "", false
}
