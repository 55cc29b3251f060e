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

// Run checks each case of a file: an input, a line "----", and what result gives for
// that input. Blank lines separate cases, and lines before an input may be # comments.
func Run(t *testing.T, path string, result func(input string) string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var records []string
	for record := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		head, want, _ := strings.Cut(record, "\n----\n")
		input := head
		for strings.HasPrefix(input, "#") {
			_, input, _ = strings.Cut(input, "\n")
		}
		got := strings.TrimSpace(result(input))
		if got != want && !*rewrite {
			t.Errorf("%s: %s\ngot:\n%s\nwant:\n%s", path, input, got, want)
		}
		records = append(records, head+"\n----\n"+got+"\n")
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
