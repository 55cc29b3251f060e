package runtimefilter

import (
	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A bloomSet holds hashes of keys of any number and type.
type bloomSet struct{ words kernel.Bloom }

func makeBloom(b *builder) keySet {
	if !b.filter.settings.forced() && !b.filter.bloomPays(b.rows) {
		return nil
	}
	// A small filter stays in the cache regardless, so it gets more room.
	const cachedWords = 4096
	needed := kernel.BloomWords(b.rows)
	words, err := memory.MakeZeroed[uint64](b.account, max(needed, min(4*needed, cachedWords)))
	if err != nil {
		return nil
	}
	return &bloomSet{words}
}

func (s *bloomSet) add(b *builder, keys []*vector.Vector, n int, rows []uint16) {
	b.hashes = vector.Sized(b.hashes, len(rows))
	kernel.Gather(b.hashes, b.hasher.Hash(keys, n), rows)
	s.words.Insert(b.hashes)
}

func (s *bloomSet) test(t *tester, keys []*vector.Vector, n int, dst []uint16) []uint16 {
	return s.words.Select(dst, t.hasher.Hash(keys, n))
}

func (*bloomSet) Seal()                                        {}
func (*bloomSet) overlaps(_, _ types.Value) bool               { return true }
func (*bloomSet) values(types.Type, int) ([]types.Value, bool) { return nil, false }
func (s *bloomSet) free(account *memory.Account)               { memory.Free(account, s.words) }
