package memory

import (
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/fault"
)

func TestLimitNamesTheSetting(t *testing.T) {
	a := NewPool(1 << 20).NewAccount()
	defer a.Close()
	if _, err := Make[byte](a, 600<<10); err != nil {
		t.Fatal(err)
	}
	_, err := Make[byte](a, 600<<10)
	if fault.CodeOf(err) != fault.OutOfMemory || !strings.Contains(err.Error(), "memory_limit") {
		t.Errorf("got %v, want an error that names memory_limit", err)
	}
}

func TestCloseFreesEverything(t *testing.T) {
	pool := NewPool(64 << 20)
	a := pool.NewAccount()
	var s []int64
	for n := 1; n < 1<<20; n = n*3 + 1 {
		old := len(s)
		var err error
		if s, err = Grow(a, s, n); err != nil {
			t.Fatal(err)
		}
		for i := old; i < n; i++ {
			s[i] = int64(i)
		}
	}
	for i, v := range s {
		if v != int64(i) {
			t.Fatalf("element %d became %d as the slice grew", i, v)
		}
	}
	if err := a.Reserve(1000); err != nil {
		t.Fatal(err)
	}
	a.Close()
	pool.Close()
	if a.Held() != 0 || pool.Working() != 0 || pool.idleBytes != 0 {
		t.Errorf("held %d, working %d, idle %d", a.Held(), pool.Working(), pool.idleBytes)
	}
}

func TestFreedPagesAreReused(t *testing.T) {
	a := NewPool(64 << 20).NewAccount()
	defer a.Close()
	first, _ := Make[byte](a, 1<<20)
	Free(a, first)
	if second, _ := Make[byte](a, 1<<20); &second[0] != &first[0] {
		t.Error("a freed page was not reused")
	}
}

func TestCachesGiveWay(t *testing.T) {
	pool := NewPool(1 << 20)
	var cache *Account
	cache = pool.NewCacheAccount(func(int64) { cache.Close() })
	if _, err := Make[byte](cache, 800<<10); err != nil || pool.Working() != 0 {
		t.Fatalf("error %v, with %d working bytes", err, pool.Working())
	}
	query := pool.NewAccount()
	defer query.Close()
	if _, err := Make[byte](query, 800<<10); err != nil || cache.Held() != 0 {
		t.Errorf("error %v, with %d bytes still cached", err, cache.Held())
	}
}
