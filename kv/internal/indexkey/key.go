package indexkey

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/riffledb/riffle/vexec/types"
)

// Each value starts with a tag. An integer of n bytes has zeroTag+n, or if it is negative zeroTag-1-n.
const (
	zeroTag   = 0x20
	wideTag   = 0x30
	stringTag = 0x40
	// Null is the whole encoding of NULL, which sorts after every value.
	Null = 0xfe
	// End, behind the encodings of some columns, sorts after every entry that starts with them.
	End = 0xff

	// RowIDSize is the bytes at the end of an entry that hold its row ID.
	RowIDSize = 6
)

// Append adds the encoding of v to key.
func Append(key []byte, v types.Value) []byte {
	switch {
	case v.IsNull():
		return append(key, Null)
	case v.Type.ID == types.DoubleID:
		return appendInt(key, types.FloatKey(v.Float64()))
	case v.Type.ID == types.IntervalID:
		return appendInt(key, v.Int128().Hi)
	}
	switch v.Type.Physical() {
	case types.PhysicalString:
		return appendString(key, v.Text())
	case types.PhysicalInt128:
		key = binary.BigEndian.AppendUint64(append(key, wideTag), uint64(v.Int128().Hi)^1<<63)
		return binary.BigEndian.AppendUint64(key, v.Int128().Lo)
	}
	return appendInt(key, v.Int64())
}

func appendInt(key []byte, n int64) []byte {
	size := (bits.Len64(uint64(n^n>>63)) + 7) / 8
	tag := zeroTag + size
	if n < 0 {
		tag = zeroTag - 1 - size
	}
	return appendLowBytes(append(key, byte(tag)), n, size)
}

func appendLowBytes(key []byte, n int64, size int) []byte {
	return binary.BigEndian.AppendUint64(key, uint64(n)<<(64-8*size))[:len(key)+size]
}

// appendString ends s with 00 01, and writes each zero byte in it as 00 02.
func appendString(key []byte, s string) []byte {
	key = append(key, stringTag)
	for {
		before, after, found := strings.Cut(s, "\x00")
		if key = append(key, before...); !found {
			return append(key, 0, 1)
		}
		key, s = append(key, 0, 2), after
	}
}

// AppendRowID makes key an entry. The ID is from 0 to 2^47.
func AppendRowID(key []byte, id int64) []byte { return appendLowBytes(key, id, RowIDSize) }

// Split returns the two parts of an entry, which has at least RowIDSize bytes.
func Split(entry []byte) (key []byte, id int64) {
	key, tail := entry[:len(entry)-RowIDSize], entry[len(entry)-RowIDSize:]
	return key, int64(binary.BigEndian.Uint16(tail))<<32 | int64(binary.BigEndian.Uint32(tail[2:]))
}

// HasNull reports whether a column is NULL in a key that [Append] made.
func HasNull(key []byte) bool {
	for len(key) > 0 {
		switch tag := int(key[0]); {
		case tag == Null:
			return true
		case tag == stringTag:
			key = key[bytes.Index(key, []byte{0, 1})+2:]
		case tag == wideTag:
			key = key[1+16:]
		default:
			key = key[1+max(tag-zeroTag, zeroTag-1-tag):]
		}
	}
	return false
}
