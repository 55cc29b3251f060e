package driver_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	riffle "github.com/riffledb/riffle/driver"
)

func TestRegisterFunc(t *testing.T) {
	db := open(t, ":memory:")
	expect(t, db, "A", "SELECT upper('a')")
	refused := errors.New("refused")
	var calls atomic.Int64
	for name, impl := range map[string]any{
		"Upper":    func(s string) string { return s + "!" },
		"half":     func(n uint8) float32 { return float32(n) / 2 },
		"describe": func(values ...any) string { return fmt.Sprintf("%#v", values) },
		"or_zero":  func(n *int) *int { return map[bool]*int{true: new(0)}[n == nil] },
		"weekday":  func(at time.Time, end []byte) []byte { return append([]byte(at.Weekday().String()), end...) },
		"median":   func(i int) int { return -i },
		"tick":     func() int64 { return calls.Add(1) },
		"refuse":   func() (bool, error) { return false, refused },
		"explode":  func(i int) string { return strings.Fields("")[i] },
	} {
		must(t, riffle.RegisterFunc(db, riffle.Func{Name: name, Impl: impl}))
	}
	expect(t, db, "a! -1", "SELECT upper('a'), median(1)")
	expect(t, db, "1.5 <nil> 0 <nil>", "SELECT half(3), half(NULL), or_zero(NULL), or_zero(4)")
	expect(t, db, `[]interface {}{1, "x", interface {}(nil)}`, "SELECT describe(1, 'x', NULL)")
	expect(t, db, "Thursday.", "SELECT decode(weekday(DATE '2024-02-29', encode('.')))")
	expect(t, db, "5000", "SELECT count(DISTINCT tick()) FROM range(5000)")
	expectFailure(t, db, riffle.CodeInvalid, "SELECT half(256)")
	expectFailure(t, db, riffle.CodeInvalid, "SELECT explode(i) FROM range(3) r(i)")
	if err := expectFailure(t, db, riffle.CodeInvalid, "SELECT refuse()"); !errors.Is(&err, refused) {
		t.Errorf("%v does not wrap the function's error", &err)
	}
	for _, impl := range []any{nil, 5, func() {}, func() any { return 1 }, func(chan int) int { return 1 }} {
		expectCode(t, riffle.RegisterFunc(db, riffle.Func{Name: "bad", Impl: impl}), riffle.CodeInvalid)
	}
}

func TestVerifyFindsADifference(t *testing.T) {
	db := open(t, ":memory:?dynamicFilter.verify=true")
	// A function that breaks its promise stands in for a faulty filter.
	calls := 0
	must(t, riffle.RegisterFunc(db, riffle.Func{Name: "drift", Deterministic: true, Impl: func(int) float64 {
		calls++
		return float64(calls)
	}}))
	expect(t, db, "4950", "SELECT sum(a.i) FROM range(100) a(i) JOIN range(1000) b(i) USING (i)")
	expectFailure(t, db, riffle.CodeInternal, "SELECT drift(i) FROM range(100) r(i)")
}
