package install

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

// A block is a fenced block of the README or of a page under docs.
type block struct{ page, text string }

func blocks(t *testing.T, language string) (found []block) {
	pages, _ := filepath.Glob("../../docs/*.md") // The pattern is well formed.
	fence := regexp.MustCompile("(?ms)^```" + language + "\n(.*?)^```")
	for _, page := range append([]string{"../../README.md"}, pages...) {
		for _, match := range fence.FindAllStringSubmatch(read(t, page), -1) {
			found = append(found, block{filepath.Base(page), match[1]})
		}
	}
	if found == nil {
		t.Fatalf("the docs have no %s block", language)
	}
	return found
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r", "")
}

// The blocks of a page run in order, on the tables and files of testdata/shop.sql and an empty folder "export".
func TestSQLExamples(t *testing.T) {
	shop, pages := read(t, "testdata/shop.sql"), map[string][]string{}
	for _, b := range blocks(t, "sql") {
		pages[b.page] = append(pages[b.page], b.text)
	}
	for page, examples := range pages {
		t.Run(page, func(t *testing.T) {
			t.Chdir(t.TempDir())
			db, err := sql.Open(riffle.Name, ":memory:")
			if err := errors.Join(err, os.Mkdir("export", 0o700)); err != nil {
				t.Fatal(err)
			}
			defer func() { _ = db.Close() }() // It holds nothing of worth.
			for _, text := range append([]string{shop}, examples...) {
				if _, err := db.Exec(text); err != nil {
					t.Errorf("%v\n%s", err, text)
				}
			}
		})
	}
}

// The first Go block is the README's program. Each other is the body of a function, which
// testdata/fragments.go calls before that program starts, so that one build serves all.
func TestGoExamples(t *testing.T) {
	dir, fragments := writeExample(t), read(t, "testdata/fragments.go")
	for _, b := range blocks(t, "go")[1:] {
		if !strings.HasPrefix(b.text, "import ") {
			fragments += fmt.Sprintf("\nvar _ = try(%q, func(ctx context.Context, db *sql.DB) error {\n{\n%s}\nreturn nil\n})\n",
				b.page, b.text)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "fragments.go"), []byte(fragments), 0o600); err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(dir, "example.exe")
	run(t, ".", nil, "go", "build", "-o", program, filepath.Join(dir, "main.go"), filepath.Join(dir, "fragments.go"))
	if got, want := run(t, dir, nil, program), blocks(t, "text")[0].text; got != want {
		t.Errorf("the example printed\n%swant\n%s", got, want)
	}
}

// The go commands take minutes, so only their paths are checked. The shell's tests run its own examples.
func TestCommandsNameWhatExists(t *testing.T) {
	path := regexp.MustCompile(` (\./\w[\w/]*|tests/[\w/.]+)`)
	for _, b := range blocks(t, "sh") {
		for _, match := range path.FindAllStringSubmatch(strings.ReplaceAll(b.text, "./riffle", ""), -1) {
			if _, err := os.Stat(filepath.Join("../..", match[1])); err != nil {
				t.Errorf("%s: %v", b.page, err)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md") // The pattern is well formed.
	link := regexp.MustCompile(`\]\(([\w/-]*\.[\w./-]+)(#[\w-]+)?\)`)
	for _, page := range append(pages, "../../README.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
