package kv

import (
	"encoding/binary"
	"math"
)

// An encoder builds the value of a record from varints and counted bytes.
type encoder []byte

func (e *encoder) uint(n uint64) { *e = binary.AppendUvarint(*e, n) }
func (e *encoder) int(n int64)   { *e = binary.AppendVarint(*e, n) }
func (e *encoder) count(n int)   { e.uint(uint64(n)) }

// marked adds a number with a flag as its lowest bit.
func (e *encoder) marked(n uint64, flag bool) {
	if n <<= 1; flag {
		n++
	}
	e.uint(n)
}

func (e *encoder) bytes(b []byte) {
	e.count(len(b))
	*e = append(*e, b...)
}

// A decoder reads what an encoder built. After a fault it gives zeros, so callers check once, at the end.
type decoder struct {
	rest   []byte
	broken bool
}

func (d *decoder) advance(size int) bool {
	if size <= 0 {
		d.rest, d.broken = nil, true
		return false
	}
	d.rest = d.rest[size:]
	return true
}

func (d *decoder) uint() uint64 {
	n, size := binary.Uvarint(d.rest)
	d.advance(size)
	return n
}

func (d *decoder) int() int64 {
	n, size := binary.Varint(d.rest)
	d.advance(size)
	return n
}

func (d *decoder) marked() (n uint64, flag bool) {
	n = d.uint()
	return n >> 1, n&1 == 1
}

// count reads a number that must not exceed limit.
func (d *decoder) count(limit int) int {
	n := d.uint()
	if n > uint64(limit) {
		d.advance(0)
		return 0
	}
	return int(n)
}

func (d *decoder) size() int { return d.count(math.MaxInt32) }

// bytes returns a part of the decoder's input, not a copy.
func (d *decoder) bytes() []byte {
	n := d.size()
	if n > len(d.rest) {
		d.advance(0)
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// finish returns an error unless the whole input was read, and made sense.
func (d *decoder) finish(what string) error {
	if d.broken || len(d.rest) > 0 {
		return damaged("the record of %s is malformed", what)
	}
	return nil
}
