package install

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

// A listedPackage is what go list says of a package.
type listedPackage struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
}

func (p listedPackage) isOwn() bool { return strings.HasPrefix(p.ImportPath, module) }

// dropBodies frees most of the memory of a file whose functions are not checked.
func dropBodies(file *ast.File) {
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			function.Body.List = nil
		}
	}
}

// An importer resolves one package's imports among those already checked.
type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if renamed, ok := i.renamed[path]; ok {
		path = renamed
	}
	return i.checked[path], nil
}

// A sourceChecker keeps parsed files, since platforms share nearly all of them.
type sourceChecker struct {
	positions *token.FileSet
	parsed    map[string]*ast.File
}

func (c sourceChecker) files(t *testing.T, p listedPackage) (files []*ast.File) {
	for _, name := range p.GoFiles {
		path := filepath.Join(p.Dir, name)
		if c.parsed[path] == nil {
			file, err := parser.ParseFile(c.positions, path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			if c.parsed[path] = file; !p.isOwn() {
				dropBodies(file)
			}
		}
		files = append(files, c.parsed[path])
	}
	return files
}

func (c sourceChecker) check(t *testing.T, system, arch, tags string) {
	listed := run(t, "../..", []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch},
		"go", "list", "-deps", "-tags="+tags, "-json=ImportPath,Dir,GoFiles,ImportMap", "./driver", "./cmd/...")
	listing := json.NewDecoder(strings.NewReader(listed))
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	for listing.More() {
		var p listedPackage
		if err := listing.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		config := types.Config{
			Importer: importer{checked, p.ImportMap}, Sizes: types.SizesFor("gc", arch),
			IgnoreFuncBodies: !p.isOwn(),
		}
		var err error
		if checked[p.ImportPath], err = config.Check(p.ImportPath, c.positions, c.files(t, p), nil); err != nil {
			t.Fatalf("%s/%s: %v", system, arch, err)
		}
	}
	if checked[module+"/driver"] == nil {
		t.Errorf("%s/%s: the driver was not checked", system, arch)
	}
}

// A real build takes minutes for each platform, nearly all of them in dependencies. .ci/platforms does those.
func TestSourceIsSoundOnEveryPlatform(t *testing.T) {
	c := sourceChecker{token.NewFileSet(), map[string]*ast.File{}}
	for _, system := range []string{"linux", "darwin", "windows"} {
		for _, arch := range []string{"amd64", "arm64"} {
			c.check(t, system, arch, "")
		}
	}
	c.check(t, "linux", "amd64", "noparquet,purego")
}
