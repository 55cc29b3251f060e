package types

import (
	"encoding/binary"
	"encoding/hex"
)

// UUIDFromBytes returns the physical form of a UUID.
func UUIDFromBytes(b [16]byte) Int128 {
	return Int128{Hi: int64(binary.BigEndian.Uint64(b[:8]) ^ 1<<63), Lo: binary.BigEndian.Uint64(b[8:])}
}

// UUIDBytes is the inverse of [UUIDFromBytes].
func UUIDBytes(id Int128) (b [16]byte) {
	binary.BigEndian.PutUint64(b[:8], uint64(id.Hi)^1<<63)
	binary.BigEndian.PutUint64(b[8:], id.Lo)
	return b
}

// ParseUUID reads 32 hexadecimal digits, with any hyphens and optional braces.
func ParseUUID(s string) (Int128, bool) {
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	var b [16]byte
	n := 0
	for i := range len(s) {
		if s[i] == '-' {
			continue
		}
		digit := hexDigit(s[i])
		if digit > 15 || n == 32 {
			return Int128{}, false
		}
		b[n/2] = b[n/2]<<4 | digit
		n++
	}
	return UUIDFromBytes(b), n == 32
}

// AppendUUID writes a UUID in lower case, with hyphens.
func AppendUUID(dst []byte, id Int128) []byte {
	b := UUIDBytes(id)
	dst = hex.AppendEncode(dst, b[:4])
	for _, group := range [][]byte{b[4:6], b[6:8], b[8:10], b[10:]} {
		dst = hex.AppendEncode(append(dst, '-'), group)
	}
	return dst
}
