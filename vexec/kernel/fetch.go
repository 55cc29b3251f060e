package kernel

import (
	"encoding/binary"
	"unsafe"
)

const (
	// BlockRows is the number of values in each of [Blocks] but the last.
	BlockRows = 2048
	// FetchPadding is how many bytes must follow packed offsets that are fetched one by one.
	FetchPadding = 8

	maxBlocks = 1 << 16 / BlockRows
)

// Blocks describes up to 65,536 values that are packed a block at a time. Value
// i of block b is Base[b] + i*Step[b] + Factor*(offset i of those at byte Start[b]).
type Blocks struct {
	Base, Step   [maxBlocks]int64
	Start, Width [maxBlocks]uint32
	Factor       int64
}

// At returns one value.
func (b *Blocks) At(src []byte, row uint16) int64 {
	block, i := row/BlockRows, uint32(row%BlockRows)
	width := b.Width[block]
	word := binary.LittleEndian.Uint64(src[b.Start[block]+i*width/8:])
	return b.Base[block] + int64(i)*b.Step[block] + int64(word>>(i*width%8)&(1<<width-1))*b.Factor
}

// Fetch sets dst[i] to value rows[i]. No load waits for another, so their cache misses overlap.
func (b *Blocks) Fetch(dst []int64, src []byte, rows []uint16) {
	dst = dst[:len(rows)]
	for i := fetchFast(dst, src, b, rows); i < len(rows); {
		if block := rows[i] / BlockRows; b.Step[block] == 0 && b.Factor == 1 {
			i += b.fetchRun(dst[i:], src, rows[i:], block)
		} else {
			dst[i] = b.At(src, rows[i])
			i++
		}
	}
}

// fetchRun fetches rows while they lie in a block that is plainly packed, and returns how many did.
func (b *Blocks) fetchRun(dst []int64, src []byte, rows []uint16, block uint16) int {
	base, width := b.Base[block], uint(b.Width[block])
	dst, src = dst[:len(rows)], src[b.Start[block]:]
	mask, first := widthMask(int(width)), block*BlockRows
	for i, row := range rows {
		if row-first >= BlockRows {
			return i
		}
		bit := uint(row-first) * width
		dst[i] = base + int64(load64(src, bit/8)>>(bit%8)&mask)
	}
	return len(rows)
}

// load64 reads a word with one check of its bounds.
func load64(src []byte, at uint) uint64 {
	_ = src[at+7]
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(src)), at))[:])
}

// FetchCodes sets dst[i] to offset number rows[i] of src, whose width is at most 32.
func FetchCodes(dst []uint32, src []byte, width int, rows []uint16) {
	dst = dst[:len(rows)]
	for i, mask := fetchCodesFast(dst, src, width, rows), widthMask(width); i < len(rows); i++ {
		bit := uint(rows[i]) * uint(width)
		dst[i] = uint32(load64(src, bit/8) >> (bit % 8) & mask)
	}
}
