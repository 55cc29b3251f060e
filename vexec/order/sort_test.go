package order

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/riffledb/riffle/vexec/internal/rowtest"
	"github.com/riffledb/riffle/vexec/types"
)

var keyColumns = []rowtest.Column{
	{Type: types.BigInt, Distinct: 1},
	{Type: types.BigInt, Distinct: 3, Nulls: 0.2},
	{Type: types.BigInt, Distinct: 5000},
	{Type: types.BigInt, Distinct: 5000, Rising: true},
	{Type: types.BigInt, Distinct: 50, Extreme: true, Nulls: 0.1},
	{Type: types.BigInt, Distinct: 1, Nulls: 1},
	{Type: types.HugeInt, Distinct: 90, Nulls: 0.1},
	{Type: types.HugeInt, Distinct: 90, Extreme: true},
	{Type: types.HugeInt, Distinct: 1, Nulls: 1},
	{Type: types.Double, Distinct: 20, Extreme: true, Nulls: 0.1},
	{Type: types.Interval, Distinct: 20},
	{Type: types.Varchar, Distinct: 2},
	{Type: types.Varchar, Distinct: 9000, Nulls: 0.01},
	{Type: types.Varchar, Distinct: 300, Extreme: true, Nulls: 0.1},
}

// randomSort returns a sort of n rows, whose last column is the row's number, and its result.
func randomSort(seed uint64, n int) (*Sort, []rowtest.Row) {
	random := rand.New(rand.NewPCG(seed, 1))
	columns := []rowtest.Column{keyColumns[seed%uint64(len(keyColumns))]}
	for range random.IntN(3) {
		columns = append(columns, keyColumns[random.IntN(len(keyColumns))])
	}
	s := &Sort{Output: []int{len(columns)}}
	for i := range columns {
		s.Keys = append(s.Keys, Key{i, random.IntN(2) == 0, random.IntN(2) == 0})
		s.Output = append(s.Output, i)
	}
	serial := rowtest.Column{Type: types.BigInt, Distinct: n + 1, Rising: true}
	source := rowtest.Generate(random, n, append(columns, serial)...)
	s.Input, s.Types = source, source.Types
	want := slices.Clone(source.Rows)
	slices.SortStableFunc(want, func(a, b rowtest.Row) int {
		for _, key := range s.Keys {
			if c := rowtest.Compare(a[key.Column], b[key.Column], key.Desc, key.NullsFirst); c != 0 {
				return c
			}
		}
		return 0
	})
	for i, row := range want {
		want[i] = row.Pick(s.Output)
	}
	return s, want
}

func TestSortIsStable(t *testing.T) {
	for seed := range uint64(3 * len(keyColumns)) {
		n := []int{int(seed), 700, 20_000}[int(seed)/len(keyColumns)]
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			s, want := randomSort(seed, n)
			for _, setting := range rowtest.Settings {
				setting.Expect(t, s, want, true)
			}
		})
	}
}

func TestSortMergesManyRuns(t *testing.T) {
	s, want := randomSort(2, 3*maxFanIn*500)
	rowtest.Setting{Threads: 2, Spill: true}.Expect(t, s, want, true)
	rowtest.Setting{Threads: 1, Limit: 2 << 20}.Expect(t, s, want, true)
}

func TestTopN(t *testing.T) {
	ranges := [][2]int64{{0, 1}, {5, 100}, {0, 0}, {2500, 10}, {6990, 100}, {7001, 5}, {3, math.MaxInt64}, {200_000, 1}}
	for seed := range uint64(2 * len(keyColumns)) {
		t.Run(fmt.Sprintf("seed=%d", seed), func(t *testing.T) {
			s, all := randomSort(seed, 7000)
			for i, r := range ranges {
				want := all[min(r[0], 7000):]
				want = want[:min(r[1], int64(len(want)))]
				top := &TopN{Sort: *s, Offset: r[0], Count: r[1]}
				top.Cutoff = func(cutoff types.Value) {
					key := s.Keys[0]
					if rowtest.Compare(want[len(want)-1][1], cutoff, key.Desc, key.NullsFirst) > 0 {
						t.Errorf("the cut-off %v rules out the wanted row %v", cutoff, want[len(want)-1])
					}
				}
				rowtest.Settings[(i+int(seed))%len(rowtest.Settings)].Expect(t, top, want, true)
			}
		})
	}
}

func TestCutoffOnlyTightens(t *testing.T) {
	var got []int64
	cutoff := Cutoff{Desc: true, Publish: func(v types.Value) { got = append(got, v.Int64()) }}
	cutoff.Offer(types.NullOf(types.BigInt))
	for _, n := range []int64{3, 1, 3, 7, 5} {
		cutoff.Offer(types.NewInt64(types.BigInt, n))
	}
	if !slices.Equal(got, []int64{3, 7}) {
		t.Errorf("published %v", got)
	}
}

func TestSortFailsCleanly(t *testing.T) {
	s, _ := randomSort(12, 17_000)
	rowtest.ExpectCleanFailures(t, s)
}

func TestSortMeetsABadDisk(t *testing.T) {
	s, _ := randomSort(2, 2*maxFanIn*500)
	rowtest.ExpectCleanDiskFailures(t, s)
}
