package kv

import "encoding/binary"

// A keyKind is the first byte of a key. Numbers follow it, in 8 bytes each, big-endian.
// Every number but a row ID or a log position comes from one counter, so new data
// lands at the end of its kind and overlaps no file.
type keyKind byte

const (
	recordKind keyKind = 'a' // a part, then as it says
	logKind    keyKind = 'b' // table ID, position: one commit's changes to a tail
	chunkKind  keyKind = 'c' // chunk ID: the chunk
	entryKind  keyKind = 'i' // index space, entry: nothing
)

// A part is the first number in a key of recordKind. The numbers are stored, and are the order of loading.
const (
	counterPart = iota // the last ID used
	viewPart           // view ID: its description
	tablePart          // table ID: its description
	headerPart         // table ID: its counters and index spaces
	sketchPart         // table ID: a sketch for each column
	groupPart          // table ID, first row ID: a row group
	intentPart         // job ID: the table for which the job writes ahead of a commit
)

func recordKeySize(part uint64) int {
	switch part {
	case counterPart:
		return 1 + 8
	case groupPart:
		return 1 + 3*8
	}
	return 1 + 2*8
}

// entryPrefixSize is the length of what comes before an entry in its key.
const entryPrefixSize = 1 + 8

func makeKey(kind keyKind, numbers ...uint64) []byte {
	return appendKey(make([]byte, 0, 1+8*len(numbers)), kind, numbers...)
}

func appendKey(key []byte, kind keyKind, numbers ...uint64) []byte {
	key = append(key, byte(kind))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// keyNumber returns number i of a key, or zero if a damaged key lacks it.
func keyNumber(key []byte, i int) uint64 {
	if len(key) < 1+8*(i+1) {
		return 0
	}
	return binary.BigEndian.Uint64(key[1+8*i:])
}
