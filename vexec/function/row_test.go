package function

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// callOn runs a function on a batch in which every row has the same values.
func callOn(t *testing.T, env *Env, name string, values ...types.Value) error {
	args, inputs := make([]Arg, len(values)), make([]*vector.Vector, len(values))
	for i, v := range values {
		args[i].Type, inputs[i] = v.Type, new(vector.Vector)
		inputs[i].SetConstant(v, vector.BatchRows)
	}
	s, err := (*Library)(nil).Resolve(name, args)
	if err != nil {
		t.Fatal(err)
	}
	return s.NewKernel(env)(new(vector.Vector), inputs, vector.BatchRows)
}

func varchar(s string) types.Value { return types.NewString(types.Varchar, s) }

func TestLimitsOfSize(t *testing.T) {
	long, small := varchar(strings.Repeat("a", maxPatternBytes+1)), &Env{MemoryLimit: 4 << 20}
	number := func(n int64) types.Value { return types.NewInt64(types.BigInt, n) }
	for _, c := range []struct {
		name string
		env  *Env
		args []types.Value
		want fault.Code
	}{
		{"repeat", nil, []types.Value{varchar("ab"), number(types.MaxStringBytes)}, fault.LimitExceeded},
		{"concat", nil, slices.Repeat([]types.Value{long}, 300), fault.LimitExceeded},
		{"like", nil, []types.Value{long, long}, fault.LimitExceeded},
		{"glob", nil, []types.Value{long, long}, fault.LimitExceeded},
		{"regexp_matches", nil, []types.Value{long, long}, fault.LimitExceeded},
		{"strptime", nil, []types.Value{long, long}, fault.LimitExceeded},
		{"repeat", small, []types.Value{varchar("ab"), number(10_000)}, fault.OutOfMemory},
		{"quote", small, []types.Value{long}, fault.OutOfMemory},
		{"quote_ident", small, []types.Value{long}, fault.OutOfMemory},
		{"url_encode", small, []types.Value{long}, fault.OutOfMemory},
		{"json_array", small, []types.Value{long}, fault.OutOfMemory},
		{"repeat", small, []types.Value{varchar("ab"), number(1000)}, ""},
	} {
		if err := callOn(t, c.env, c.name, c.args...); fault.CodeOf(err) != c.want {
			t.Errorf("%s gives %v, want the code %q", c.name, err, c.want)
		}
	}
}

// Each of these would take from seconds to hours.
func TestSlowCallsAreCanceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	as := func(n int) string { return strings.Repeat("a", n) }
	long := varchar(as(1 << 19))
	deep := types.NewString(types.JSON, strings.Repeat(`{"a":`, 9000)+"1"+strings.Repeat("}", 9000))
	for name, args := range map[string][]types.Value{
		"levenshtein":      {varchar(as(3000)), varchar(as(3000))},
		"like":             {long, varchar("%_" + as(1<<18) + "b%")},
		"ilike":            {long, varchar("%b%")},
		"regexp_matches":   {long, varchar("b")},
		"regexp_count":     {varchar(as(100_000)), varchar("a*b|a")},
		"translate":        {long, varchar(strings.ToUpper(as(1 << 19))), varchar("")},
		"md5":              {long},
		"json_contains":    {deep, types.NewString(types.JSON, "2")},
		"json_extract":     {deep, varchar("$" + strings.Repeat(".a", 9000))},
		"json_merge_patch": {deep, deep},
		"json_strip_nulls": {deep},
		"json_remove":      {deep, varchar("$" + strings.Repeat(".a", 9000))},
	} {
		if err := callOn(t, &Env{Context: ctx}, name, args...); !errors.Is(err, context.Canceled) {
			t.Errorf("%s gives %v", name, err)
		}
	}
}
