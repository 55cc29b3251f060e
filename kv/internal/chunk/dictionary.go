package chunk

import (
	"hash/maphash"
	"math/bits"
	"unsafe"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

const (
	// A dictionary pays if each entry serves this many rows on average.
	minRowsPerEntry = 4
	// If nearly all of the first trialRows rows differ, the rest are not tried.
	trialRows, maxTrialEntries = 4096, 3800
)

// A dictionary chunk holds each distinct string once, and a packed code for each
// row. If there are NULLs, they have the code after the last string.
type dictionary struct {
	entries vector.Vector
	width   int
	codes   []byte
}

// A dictionaryBuilder finds the distinct strings of a column.
type dictionaryBuilder struct {
	entries []string
	codes   []uint32
	slots   []uint16 // an entry's number plus one, or zero
}

var dictionarySeed = maphash.MakeSeed()

// build reports whether vals repeat enough for a dictionary.
func (d *dictionaryBuilder) build(vals []string, valid vector.Bitmap) bool {
	const null = ^uint32(0)
	limit := len(vals) / minRowsPerEntry
	d.codes = vector.Sized(d.codes, len(vals))
	d.slots = vector.Sized(d.slots, 2<<bits.Len(uint(max(limit, 2)-1)))
	clear(d.slots)
	for i, s := range vals {
		if valid != nil && !valid.Get(i) {
			d.codes[i] = null
			continue
		}
		d.codes[i] = d.codeOf(s)
		if len(d.entries) > limit || i < trialRows && len(d.entries) > maxTrialEntries {
			return false
		}
	}
	if valid != nil {
		for i, code := range d.codes {
			d.codes[i] = min(code, uint32(len(d.entries)))
		}
	}
	return true
}

func (d *dictionaryBuilder) codeOf(s string) uint32 {
	mask := uint64(len(d.slots) - 1)
	for at := maphash.String(dictionarySeed, s); ; at++ {
		slot := &d.slots[at&mask]
		if *slot == 0 {
			d.entries = append(d.entries, s)
			*slot = uint16(len(d.entries))
		} else if d.entries[*slot-1] != s {
			continue
		}
		return uint32(*slot - 1)
	}
}

// release drops the references to the caller's strings.
func (d *dictionaryBuilder) release() {
	clear(d.entries)
	d.entries = d.entries[:0]
}

func (e *Encoder) appendDictionary(dst []byte, hasNulls bool) []byte {
	d := &e.dictionary
	nulls := 0
	if hasNulls {
		nulls = 1
	}
	dst = appendHeader(dst, encodingDictionary, len(d.codes), nil)
	dst = e.appendPlain(appendCount(appendCount(dst, len(d.entries)), nulls), d.entries, nil)
	dst = kernel.Pack(dst, d.codes, 0, codeWidth(len(d.entries)+nulls))
	return append(dst, make([]byte, padding)...)
}

func codeWidth(entries int) int { return bits.Len(uint(entries - 1)) }

func openDictionary(in *input, t types.Type, rows int) *dictionary {
	count, nulls := in.count(vexec.MorselRows), in.count(1)
	if count == 0 || count > rows {
		in.fail("its dictionary has the wrong size")
		return nil
	}
	stored := openPlain(in, t, count)
	d := &dictionary{width: codeWidth(count + nulls)}
	d.codes = in.bytes(kernel.PackedBytes(rows, d.width) + padding)
	if in.err != nil {
		return nil
	}
	entries := vector.Reset[string](&d.entries, t, count+nulls)
	for block := range blockCount(count) {
		if stored.fillBlock(blockOf(entries[:count], block), block) != nil {
			in.fail("its dictionary's offsets are out of order")
		}
	}
	if nulls == 1 {
		d.entries.SetNull(count)
	}
	d.entries.Freeze()
	if !d.codesInRange(rows) {
		in.fail("a code is not in its dictionary")
	}
	return d
}

// codesInRange checks once what every consumer of the codes relies on.
func (d *dictionary) codesInRange(rows int) bool {
	if d.entries.Len() == 1<<d.width {
		return true
	}
	scratch := borrowBlock()
	defer blockScratch.Put(scratch)
	for first := 0; first < rows; first += blockRows {
		codes := scratch[:min(blockRows, rows-first)]
		kernel.Unpack(codes, d.codesFrom(first), 0, d.width)
		if _, greatest := kernel.MinMaxInt64(codes); greatest >= int64(d.entries.Len()) {
			return false
		}
	}
	return true
}

// codesFrom returns the packed codes from a row on, which is a multiple of 8.
func (d *dictionary) codesFrom(row int) []byte { return d.codes[row/8*d.width:] }

func (d *dictionary) readBlock(block, n int, out *vector.Vector) error {
	kernel.UnpackCodes(out.ResetDictionary(&d.entries, n), d.codesFrom(block*blockRows), d.width)
	return nil
}

func (d *dictionary) readRows(rows []uint16, out *vector.Vector) error {
	dst := out.ResetDictionary(&d.entries, len(rows))
	if !isDense(rows) {
		kernel.FetchCodes(dst, d.codes, d.width, rows)
		return nil
	}
	scratch := borrowBlock()
	codes := (*[blockRows]uint32)(unsafe.Pointer(scratch))
	for len(rows) > 0 {
		run := firstBlockRun(rows)
		first, n := spanOf(run)
		kernel.UnpackCodes(codes[:n], d.codesFrom(int(first)), d.width)
		kernel.GatherFrom(dst, codes[:n], run, first)
		dst, rows = dst[len(run):], rows[len(run):]
	}
	blockScratch.Put(scratch)
	return nil
}

func (d *dictionary) heapBytes() int {
	return int(unsafe.Sizeof(*d)) + d.entries.Len()*types.PhysicalString.Width()
}
