package function_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/window"
)

var rewrite = flag.Bool("rewrite", false, "write docs/functions.md anew")

const (
	referencePath = "../../docs/functions.md"
	introduction  = `# Functions

<!-- Generated from the registries by: go test ./vexec/function -run Reference -rewrite -->

Names ignore case. Where DuckDB, PostgreSQL and SQLite give one name different meanings, it has DuckDB's.
Unless its line says otherwise, a scalar function gives NULL if any argument is NULL. [Types](types.md) explains how
arguments are converted.
`
)

func TestReferenceIsCurrent(t *testing.T) {
	want := reference()
	if *rewrite {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	got, err := os.ReadFile(referencePath)
	if err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
		t.Errorf("%s is out of date (%v); run this test with -rewrite", referencePath, err)
	}
}

func reference() string {
	page := introduction
	sections := append(function.Sections(),
		section("Aggregates", "Each takes DISTINCT, FILTER and ORDER BY, and can run OVER a window.", aggregate.Docs()),
		section("Window functions", "", window.Docs()))
	for _, s := range sections {
		page += "\n## " + s.Title + "\n\n"
		if s.Note != "" {
			page += s.Note + "\n\n"
		}
		page += "| Call | Result | Other names |\n|---|---|---|\n"
		for _, e := range s.Entries {
			aliases := ""
			if len(e.Aliases) > 0 {
				aliases = "`" + strings.Join(e.Aliases, "`, `") + "`"
			}
			page += fmt.Sprintf("| `%s` | %s | %s |\n", cell(e.Signature), cell(e.Summary), aliases)
		}
	}
	return page
}

func cell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }

func section(title, note string, docs []aggregate.Doc) function.Section {
	s := function.Section{Title: title, Note: note}
	for _, d := range docs {
		s.Entries = append(s.Entries, function.Entry{
			Signature: d.Name + "(" + d.Params + ")", Summary: d.Summary, Aliases: d.Aliases,
		})
	}
	return s
}
