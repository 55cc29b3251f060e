package group

import (
	"slices"
	"testing"

	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func newAccount(t testing.TB) *memory.Account {
	pool := memory.NewPool(1 << 30)
	account := pool.NewAccount()
	t.Cleanup(pool.Close)
	t.Cleanup(account.Close)
	return account
}

func integers(values ...int64) *vector.Batch {
	b := vector.NewBatch(1)
	vector.Wrap(b.Cols[0], types.BigInt, values, nil)
	b.N = len(values)
	return b
}

func TestHashIndexTellsApartKeysWithOneTag(t *testing.T) {
	byTag := make(map[uint64]int64)
	var a, b int64
	for found := false; !found; {
		b++
		tag := kernel.Hash(uint64(b)) & tagMask
		a, found = byTag[tag]
		byTag[tag] = b
	}
	account := newAccount(t)
	h, rows := hashIndex{account: account}, vector.NewTable(account, []types.Type{types.BigInt})
	for range 2 {
		groups := make([]uint32, 5)
		if _, err := h.assign(groups, rows, integers(a, b, -1, b, a).Cols, 1, nil); err != nil {
			t.Fatal(err)
		}
		if want := []uint32{0, 2, 1, 2, 0}; !slices.Equal(groups, want) {
			t.Errorf("groups are %v, want %v", groups, want)
		}
	}
}

func TestSetReturnsNewRows(t *testing.T) {
	set := NewSet(newAccount(t), []types.Type{types.BigInt})
	defer set.Close()
	steps := []struct {
		values []int64
		want   []uint16
	}{
		{[]int64{5, 5, 7}, []uint16{0, 2}},
		{[]int64{7, 8, 5, 1 << 40}, []uint16{1, 3}},
		{[]int64{-1 << 63, 8, 1<<63 - 1, 1 << 40}, []uint16{0, 2}},
		{[]int64{5, 7, 8}, nil},
	}
	for _, step := range steps {
		if got, err := set.Add(integers(step.values...)); err != nil || !slices.Equal(got, step.want) {
			t.Errorf("adding %v gave %v, %v; want %v", step.values, got, err, step.want)
		}
	}
}
