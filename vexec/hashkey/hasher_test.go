package hashkey

import (
	"slices"
	"strings"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func TestEveryByteOfAStringCounts(t *testing.T) {
	seen := make(map[uint64]string)
	for n := range 70 {
		for at := -1; at < n; at++ {
			b := []byte(strings.Repeat("\x00", n))
			if at >= 0 {
				b[at] = 1
			}
			if other, ok := seen[String(string(b))]; ok {
				t.Fatalf("%q and %q collide", b, other)
			}
			seen[String(string(b))] = string(b)
		}
	}
}

func TestFormsHashAlike(t *testing.T) {
	var base, dictionary, flat vector.Vector
	copy(vector.Reset[string](&base, types.Varchar, 3), []string{"a", "stale", "ccc"})
	base.SetNull(1)
	base.Freeze()
	dictionary.SetDictionary(&base, []uint32{2, 1, 0, 1})
	vector.Copy(&flat, &dictionary)
	var one, other Hasher
	got, want := one.Hash([]*vector.Vector{&dictionary}, 4), other.Hash([]*vector.Vector{&flat}, 4)
	if !slices.Equal(got, want) || got[1] != got[3] || got[0] == got[2] {
		t.Errorf("a dictionary hashes to %x, and its expansion to %x", got, want)
	}
}
