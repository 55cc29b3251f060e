package golden

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec/types"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the golden files")

// A Case is an input, a line "----", and what the input should give. Blank lines
// separate cases, and lines before an input may be # comments.
type Case struct {
	Input, Want string
	head        string // the input with its comments
}

// Read returns the cases of a file.
func Read(tb testing.TB, path string) (cases []Case) {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	for record := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		var c Case
		c.head, c.Want, _ = strings.Cut(record, "\n----\n")
		for c.Input = c.head; strings.HasPrefix(c.Input, "#"); {
			_, c.Input, _ = strings.Cut(c.Input, "\n")
		}
		cases = append(cases, c)
	}
	return cases
}

// Run checks that result gives what each case of a file wants.
func Run(t *testing.T, path string, result func(input string) string) {
	t.Helper()
	var records []string
	for _, c := range Read(t, path) {
		got := strings.TrimSpace(result(c.Input))
		if got != c.Want && !*rewrite {
			t.Errorf("%s: %s\ngot:\n%s\nwant:\n%s", path, c.Input, got, c.Want)
		}
		records = append(records, c.head+"\n----\n"+got+"\n")
	}
	if *rewrite {
		if err := os.WriteFile(path, []byte(strings.Join(records, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// Shop returns a schema of customers and their orders.
func Shop() *catalog.Catalog {
	return catalog.New([]*catalog.Table{{
		Name: "customers",
		Columns: []catalog.Column{
			{Name: "id", Type: types.BigInt, NotNull: true},
			{Name: "name", Type: types.Varchar, NoCase: true},
			{Name: "joined", Type: types.Date, Default: "'2024-01-01'"},
		},
		Indexes: []*catalog.Index{{Name: "customers_pkey", Kind: catalog.PrimaryKey, Columns: []int{0}}},
	}, {
		Name: "orders",
		Columns: []catalog.Column{
			{Name: "id", Type: types.BigInt},
			{Name: "customer", Type: types.BigInt},
			{Name: "total", Type: types.Decimal(10, 2)},
			{Name: "note", Type: types.Varchar},
		},
	}}, []*catalog.View{
		{Name: "spending", Columns: []string{"who"}, SQL: "SELECT customer, sum(total) spent FROM orders GROUP BY 1"},
		{Name: "broken", SQL: "SELECT gone FROM orders"},
		{Name: "endless", SQL: "SELECT * FROM endless"},
	})
}
