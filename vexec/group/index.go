package group

import (
	"slices"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// An index numbers the different keys that it is shown, from 0.
//
// Integer keys that fit one word are packed, and their code finds the group.
// Other keys go through a hash index, behind a cache on their dictionary codes.
type index struct {
	width  int           // the keys are the first columns; the rest only ride along
	rows   *vector.Table // a row for each group
	packer packer
	codes  codeMap
	hash   hashIndex
	cache  codeCache

	integers bool
	rising   bool // there is one integer key, and it has never fallen
	groups   []uint32
	fresh    []uint16
}

func newIndex(account *memory.Account, stored []types.Type, width int) *index {
	integers := !slices.ContainsFunc(stored[:width], func(t types.Type) bool {
		return t.Physical() != types.PhysicalInt64
	})
	return &index{
		width: width, rows: vector.NewTable(account, stored), integers: integers, rising: integers && width == 1,
		packer: packer{byValue: integers}, codes: codeMap{account: account}, hash: hashIndex{account: account},
	}
}

func (x *index) len() int { return x.rows.Len() }

// assign returns the group of each of the n rows of cols, and leaves in x.fresh
// the row that began each new group. Both are valid until the next call.
func (x *index) assign(cols []*vector.Vector, n int) (groups []uint32, err error) {
	x.groups, x.fresh = vector.Sized(x.groups, n), vector.Sized(x.fresh, n)
	if x.rising {
		if x.assignRising(cols[0]) {
			return x.groups, appendRows(x.rows, cols, x.fresh)
		}
		if err := x.stopRising(); err != nil {
			return nil, err
		}
	}
	if x.packer.byValue {
		err = x.assignByValue(cols, n)
	} else {
		err = x.assignByHash(cols, n)
	}
	return x.groups, err
}

func (x *index) assignByValue(cols []*vector.Vector, n int) (err error) {
	keys := cols[:x.width]
	if err := x.admit(keys, n); err != nil {
		return err
	}
	if !x.packer.byValue {
		return x.assignByHash(cols, n)
	}
	if x.fresh, err = x.codes.assign(x.groups, x.packer.pack(keys, n), x.fresh); err != nil {
		return err
	}
	return appendRows(x.rows, cols, x.fresh)
}

// stopRising enters the groups so far in a map.
func (x *index) stopRising() error {
	if x.rising = false; x.len() == 0 {
		return nil
	}
	return x.admit([]*vector.Vector{x.rows.Column(0)}, 0)
}

// admit widens the packing for n rows of keys, or else turns to hashing.
func (x *index) admit(keys []*vector.Vector, n int) error {
	switch x.packer.adapt(keys) {
	case doesNotFit:
		x.packer.byValue = false
		x.codes.close()
		return x.hash.adopt(x.rows, x.width)
	case fitsAnew:
		return x.repack(n)
	}
	return nil
}

// repack enters the groups under their new codes, with room for n more.
func (x *index) repack(n int) error {
	if err := x.codes.reset(x.packer.span, x.len()+n); err != nil || x.len() == 0 {
		return err
	}
	room := min(vector.BatchRows, x.len())
	b, numbers, fresh := vector.NewBatch(x.width), make([]uint32, room), make([]uint16, room)
	for first := 0; first < x.len(); first += room {
		x.rows.Read(b, first, min(room, x.len()-first))
		if _, err := x.codes.assign(numbers, x.packer.pack(b.Cols, b.N), fresh); err != nil {
			return err
		}
	}
	return nil
}

// append makes a group of every row without a search, after which x may only be appended to or cleared.
func (x *index) append(cols []*vector.Vector, n int) ([]uint32, error) {
	x.groups, x.rising = vector.Sized(x.groups, n), false
	fillAscending(x.groups, x.len())
	return x.groups, x.rows.Append(cols, n)
}

func fillAscending(numbers []uint32, first int) {
	for i := range numbers {
		numbers[i] = uint32(first + i)
	}
}

// isDirect reports whether a search is at most one look into an array.
func (x *index) isDirect() bool { return x.rising || x.packer.byValue && x.codes.direct != nil }

func (x *index) bytes() int64 {
	return x.rows.Bytes() + x.codes.bytes() + x.hash.bytes() + 4*int64(cap(x.cache.groups))
}

// clear forgets all groups, and keeps room for as many.
func (x *index) clear() {
	x.rows.Clear()
	x.codes.close()
	clear(x.hash.slots)
	clear(x.packer.digits)
	x.packer.byValue, x.rising = x.integers, x.integers && x.width == 1
}

// close forgets all groups and frees the memory of x, which may be used again.
func (x *index) close() {
	x.hash.close()
	x.clear()
	x.rows.Close()
	memory.Free(x.codes.account, x.cache.groups)
	x.cache.groups = nil
}
