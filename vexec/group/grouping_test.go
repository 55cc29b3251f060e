package group

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/internal/rowtest"
	"github.com/riffledb/riffle/vexec/order"
	"github.com/riffledb/riffle/vexec/types"
)

var keyColumns = []rowtest.Column{
	{Type: types.BigInt, Distinct: 1},
	{Type: types.BigInt, Distinct: 4, Nulls: 0.2},
	{Type: types.BigInt, Distinct: 5000},
	{Type: types.BigInt, Distinct: 3000, Rising: true},
	{Type: types.BigInt, Distinct: 3, Rising: true},
	{Type: types.BigInt, Distinct: 1 << 40},
	{Type: types.BigInt, Distinct: 900, Extreme: true, Nulls: 0.1},
	{Type: types.BigInt, Distinct: 1, Nulls: 1},
	{Type: types.HugeInt, Distinct: 90, Extreme: true, Nulls: 0.1},
	{Type: types.Double, Distinct: 20, Extreme: true, Nulls: 0.1},
	{Type: types.Interval, Distinct: 20},
	{Type: types.Varchar, Distinct: 3, Rising: true},
	{Type: types.Varchar, Distinct: 9000, Nulls: 0.01},
	{Type: types.Varchar, Distinct: 300, Extreme: true, Nulls: 0.1},
}

// The columns that calls read, which come before the keys.
const (
	number = iota
	huge
	text
	condition
	serial
	firstKey
)

func input(random *rand.Rand, n int, keys ...rowtest.Column) *Grouping {
	source := rowtest.Generate(random, n, append([]rowtest.Column{
		number:    {Type: types.BigInt, Distinct: 30, Nulls: 0.1},
		huge:      {Type: types.BigInt, Distinct: 1000, Extreme: true},
		text:      {Type: types.Varchar, Distinct: 10, Nulls: 0.3},
		condition: {Type: types.Boolean, Distinct: 2, Nulls: 0.1},
		serial:    {Type: types.BigInt, Distinct: n + 1, Rising: true},
	}, keys...)...)
	return &Grouping{Input: source, Types: source.Types, Keys: ascending(len(source.Types))[firstKey:]}
}

// call reads a name, which may end in " distinct", " filtered" and " backwards".
func (g *Grouping) call(t testing.TB, spec string, args ...int) {
	var argTypes []aggregate.Arg
	for _, arg := range args {
		argTypes = append(argTypes, aggregate.Arg{Type: g.Types[arg]})
	}
	words := strings.Fields(spec)
	f, err := aggregate.Resolve(words[0], argTypes)
	if err != nil {
		t.Fatal(err)
	}
	c := Call{Func: f, Args: args, Distinct: slices.Contains(words, "distinct"), Filter: aggregate.NoFilter}
	if slices.Contains(words, "filtered") {
		c.Filter = condition
	}
	if slices.Contains(words, "backwards") {
		c.Order = []order.Key{{Column: serial, Desc: true}}
		if c.Distinct {
			c.Order[0].Column = args[0]
		}
	}
	g.Calls = append(g.Calls, c)
}

func modelCall(c Call, rows []rowtest.Row) types.Value {
	if len(c.Order) > 0 {
		rows = slices.Clone(rows)
		slices.SortStableFunc(rows, func(a, b rowtest.Row) int {
			return rowtest.Compare(a[c.Order[0].Column], b[c.Order[0].Column], true, false)
		})
	}
	var values []types.Value
	for _, row := range rows {
		if c.Filter == aggregate.NoFilter || row[c.Filter].Bool() {
			values = append(values, append(row.Pick(c.Args), types.NewBool(true))[0])
		}
	}
	return rowtest.Aggregate(c.Func.Name, c.Distinct, values)
}

func model(g *Grouping) (result []rowtest.Row) {
	sets := g.Sets
	if sets == nil {
		sets = [][]int{ascending(len(g.Keys))}
	}
	for number, set := range sets {
		groups := make(map[string][]rowtest.Row)
		if len(set) == 0 {
			groups[""] = nil
		}
		for _, row := range g.Input.(*rowtest.Source).Rows {
			key := row.Pick(pickAll(g.Keys, set)).String()
			groups[key] = append(groups[key], row)
		}
		for _, rows := range groups {
			out := make(rowtest.Row, len(g.Keys))
			for _, key := range set {
				out[key] = rows[0][g.Keys[key]]
			}
			for _, c := range g.Calls {
				out = append(out, modelCall(c, rows))
			}
			if g.Sets != nil {
				out = append(out, types.NewInt64(types.BigInt, int64(number)))
			}
			result = append(result, out)
		}
	}
	return result
}

func expectModel(t *testing.T, g *Grouping, settings ...rowtest.Setting) {
	t.Helper()
	want := model(g)
	for _, s := range settings {
		s.Expect(t, g, want, false)
	}
}

var callSpecs = []struct {
	spec string
	args []int
}{
	{"count", nil}, {"count", []int{text}}, {"sum", []int{number}}, {"sum", []int{huge}}, {"avg", []int{number}},
	{"min", []int{huge}}, {"max", []int{text}}, {"count filtered", nil}, {"sum filtered", []int{number}},
	{"count distinct", []int{text}}, {"sum distinct filtered", []int{number}}, {"median", []int{text}},
	{"first", []int{text}}, {"last filtered", []int{number}}, {"string_agg", []int{text}},
	{"string_agg backwards", []int{text}}, {"string_agg distinct backwards", []int{text}},
}

func TestGroupingAgainstModel(t *testing.T) {
	for seed := range 5 * len(keyColumns) {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 2))
			keys := []rowtest.Column{keyColumns[seed%len(keyColumns)]}
			for range seed / len(keyColumns) % 3 {
				keys = append(keys, keyColumns[random.IntN(len(keyColumns))])
			}
			if seed%9 == 8 {
				keys = nil
			}
			g := input(random, []int{0, 40, 7000, 7000, 10_000}[random.IntN(5)], keys...)
			for range random.IntN(5) {
				c := callSpecs[random.IntN(len(callSpecs))]
				g.call(t, c.spec, c.args...)
			}
			for range seed % 4 / 3 * (1 + random.IntN(4)) {
				g.Sets = append(g.Sets, random.Perm(len(keys))[:random.IntN(len(keys)+1)])
			}
			expectModel(t, g, rowtest.Settings[seed%3], rowtest.Settings[3])
		})
	}
}

func TestManyGroups(t *testing.T) {
	cases := map[string]rowtest.Column{
		"dense":     {Type: types.BigInt, Distinct: 100_000},
		"clustered": {Type: types.BigInt, Distinct: 60_000, Rising: true},
		"unique":    {Type: types.BigInt, Distinct: 1 << 40},
		"text":      {Type: types.Varchar, Distinct: 1 << 22},
	}
	for name, key := range cases {
		t.Run(name, func(t *testing.T) {
			g := input(rand.New(rand.NewPCG(1, 3)), 100_000, key)
			g.call(t, "sum", number)
			expectModel(t, g, rowtest.Setting{Threads: 3}, rowtest.Setting{Threads: 2, Limit: 4 << 20})
		})
	}
}

func TestCutoffReachesTheResult(t *testing.T) {
	for _, name := range []string{"min", "max"} {
		g := input(rand.New(rand.NewPCG(1, 4)), 20_000)
		g.call(t, name, serial)
		var latest types.Value
		g.Cutoff = func(v types.Value) { latest = v }
		if got := (rowtest.Setting{Threads: 3}).Run(t, g)[0][0]; got != latest {
			t.Errorf("%s is %v, but the last cut-off was %v", name, got, latest)
		}
	}
}

func TestGroupingFailsCleanly(t *testing.T) {
	g := input(rand.New(rand.NewPCG(1, 5)), 4000, keyColumns[12], keyColumns[2])
	g.call(t, "sum", huge)
	g.call(t, "string_agg distinct backwards", text)
	g.Sets = [][]int{{0, 1}, {1}}
	rowtest.ExpectCleanFailures(t, g)
}

func TestGroupingMeetsABadDisk(t *testing.T) {
	g := input(rand.New(rand.NewPCG(1, 5)), 4000, keyColumns[12], keyColumns[2])
	g.call(t, "sum", huge)
	rowtest.ExpectCleanDiskFailures(t, g)
}
