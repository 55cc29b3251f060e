package chunk

import (
	"encoding/binary"

	"github.com/riffledb/riffle/vexec/fault"
)

// An input hands out stored bytes in order. After its first failure it gives
// zeros and nils, so a parser checks err only before it relies on what it read.
type input struct {
	rest []byte
	err  error
}

func damaged(why string) error {
	return fault.New(fault.Corrupt, "a stored column is damaged: %s", why)
}

func (in *input) fail(why string) {
	if in.err == nil {
		in.err = damaged(why)
	}
	in.rest = nil
}

func (in *input) bytes(n int) []byte {
	if n < 0 || n > len(in.rest) {
		in.fail("it is cut short")
		return nil
	}
	b := in.rest[:n:n]
	in.rest = in.rest[n:]
	return b
}

func (in *input) byte() byte {
	if b := in.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

// count reads an unsigned varint of at most limit.
func (in *input) count(limit int) int {
	n, size := binary.Uvarint(in.rest)
	if size <= 0 || n > uint64(limit) {
		in.fail("a count is out of range")
		return 0
	}
	in.rest = in.rest[size:]
	return int(n)
}

func (in *input) varint() int64 {
	n, size := binary.Varint(in.rest)
	if size <= 0 {
		in.fail("a number is malformed")
		return 0
	}
	in.rest = in.rest[size:]
	return n
}

// finish returns the first failure. Bytes left over are one.
func (in *input) finish() error {
	if len(in.rest) > 0 {
		in.fail("it has bytes past its end")
	}
	return in.err
}

func appendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }
