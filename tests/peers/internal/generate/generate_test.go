package generate

import (
	"slices"
	"strings"
	"testing"
)

func TestASeedRepeats(t *testing.T) {
	for seed := range uint64(20) {
		a, b := New(seed, seed == 0), New(seed, seed == 0)
		if !slices.Equal(a.Setup, b.Setup) {
			t.Fatalf("seed %d makes two schemas", seed)
		}
		for range 250 {
			if first, second := a.Query().String(), b.Query().String(); first != second {
				t.Fatalf("seed %d makes two queries:\n%s\n%s", seed, first, second)
			}
		}
	}
}

func TestShrinkKeepsOnlyTheCause(t *testing.T) {
	cause, other := fill("f(%)", lit("long_name").or(lit("x"))), lit("g(y)")
	query := fill("SELECT %%", fill("% + %", other, cause).or(other, cause), lit(" WHERE z").optional())
	query.Shrink(func(sql string) bool { return strings.Contains(sql, "f(") })
	if got := query.String(); got != "SELECT f(x)" {
		t.Errorf("got %s", got)
	}
}
