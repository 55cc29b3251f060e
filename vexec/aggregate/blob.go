package aggregate

import (
	"encoding/binary"
	"iter"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// An encoder makes the state of each row by itself, and may fill scratch with them.
type encoder func(scratch *vector.Vector, args []*vector.Vector) (*vector.Vector, error)

// A blobs accumulator keeps a string for each group. Another state either
// replaces it or is added to its end.
type blobs struct {
	buffers
	typ    types.Type
	encode encoder
	// prefer reports whether a later state replaces an earlier one. If it is nil, states are joined.
	prefer  func(later, earlier string) bool
	scratch vector.Vector
}

func blobPart(p part, encode encoder, prefer func(later, earlier string) bool) part {
	p.make = func(account *memory.Account) accumulator {
		b := &blobs{typ: p.partial, encode: encode, prefer: prefer}
		b.account = account
		return b
	}
	return p
}

// A contest picks one row of each group. Unlike a blobPart it encodes only the rows that take the lead.
type contest struct {
	blobs
	// judge returns a test of whether a row of args beats a state, like prefer.
	judge     func(args []*vector.Vector) func(row int, state string) bool
	appendRow rowEncoder
	encoded   []byte
}

func contestPart(p part, rules contest) part {
	p.partial = types.Blob
	p.make = func(account *memory.Account) accumulator {
		c := rules
		c.typ, c.account = types.Blob, account
		return &c
	}
	return p
}

func (c *contest) update(groups []uint32, args []*vector.Vector) error {
	beats := c.judge(args)
	for row, group := range groups {
		if c.has(group) && !beats(row, vector.AsString(c.get(group))) {
			continue
		}
		if c.encoded = c.appendRow(c.encoded[:0], args, row); len(c.encoded) == 0 {
			continue
		}
		if err := c.set(group, vector.AsString(c.encoded)); err != nil {
			return err
		}
	}
	return nil
}

func (b *blobs) update(groups []uint32, args []*vector.Vector) error {
	encoded, err := b.encode(&b.scratch, args)
	if err != nil {
		return err
	}
	return b.merge(groups, encoded)
}

func (b *blobs) merge(groups []uint32, partial *vector.Vector) error {
	valid := partial.Validity()
	for i, state := range vector.Values[string](partial) {
		if valid != nil && !valid.Get(i) {
			continue
		}
		if err := b.add(groups[i], state); err != nil {
			return err
		}
	}
	return nil
}

func (b *blobs) combine(dst, src []uint32) error {
	for i, from := range src {
		if !b.has(from) {
			continue
		}
		if err := b.add(dst[i], vector.AsString(b.get(from))); err != nil {
			return err
		}
	}
	return nil
}

func (b *blobs) add(group uint32, state string) error {
	switch {
	case b.prefer == nil:
		return b.append(group, state)
	case !b.has(group) || b.prefer(state, vector.AsString(b.get(group))):
		return b.set(group, state)
	}
	return nil
}

func (b *blobs) export(out *vector.Vector, groups []uint32) {
	states := vector.Reset[string](out, b.typ, len(groups))
	for i, group := range groups {
		if states[i] = vector.AsString(b.get(group)); !b.has(group) {
			out.SetNull(i)
		}
	}
}

// finishBlobs finishes each state that is not empty; the others give empty.
func finishBlobs(empty types.Value, finish func(state string) types.Value) finisher {
	return func(out *vector.Vector, result types.Type, partials []*vector.Vector) error {
		out.Reset(result, partials[0].Len())
		for i, state := range vector.Values[string](partials[0]) {
			if partials[0].IsNull(i) {
				out.Set(i, empty)
			} else {
				out.Set(i, finish(state))
			}
		}
		return nil
	}
}

func asItIs(_ *vector.Vector, args []*vector.Vector) (*vector.Vector, error) { return args[0], nil }

// A rowEncoder appends one row's state. If it appends nothing, the row is left out.
type rowEncoder func(dst []byte, args []*vector.Vector, row int) []byte

func encodeRows(appendRow rowEncoder) encoder {
	return func(scratch *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
		var state []byte
		states := vector.Reset[string](scratch, types.Blob, args[0].Len())
		for row := range states {
			state = appendRow(state[:0], args, row)
			if states[row] = scratch.KeepBytes(state); len(state) == 0 {
				scratch.SetNull(row)
			}
		}
		return scratch, nil
	}
}

// appendItem appends a value that is not NULL: a number as it lies in memory,
// or a string behind its length.
func appendItem(dst []byte, value types.Value) []byte {
	switch value.Type.Physical() {
	case types.PhysicalString:
		return append(binary.NativeEndian.AppendUint64(dst, uint64(len(value.Text()))), value.Text()...)
	case types.PhysicalInt128:
		dst = binary.NativeEndian.AppendUint64(dst, value.Int128().Lo)
		return binary.NativeEndian.AppendUint64(dst, uint64(value.Int128().Hi))
	}
	return binary.NativeEndian.AppendUint64(dst, uint64(value.Int64()))
}

// cutItem reads what appendItem wrote.
func cutItem(t types.Type, data string) (value types.Value, rest string) {
	word, rest := binary.NativeEndian.Uint64(vector.AsBytes(data)), data[8:]
	switch t.Physical() {
	case types.PhysicalString:
		return types.NewString(t, rest[:word]), rest[word:]
	case types.PhysicalInt128:
		hi := binary.NativeEndian.Uint64(vector.AsBytes(rest))
		return types.NewInt128(t, types.Int128{Lo: word, Hi: int64(hi)}), rest[8:]
	}
	return types.NewInt64(t, int64(word)), rest
}

func items(t types.Type, data string) iter.Seq[types.Value] {
	return func(yield func(types.Value) bool) {
		for rest := data; rest != ""; {
			var value types.Value
			if value, rest = cutItem(t, rest); !yield(value) {
				return
			}
		}
	}
}

// appendNullable appends a byte, and then the value unless it is NULL.
func appendNullable(dst []byte, value types.Value) []byte {
	if dst = append(dst, 0); value.IsNull() {
		return dst
	}
	return appendItem(dst, value)
}

// readNullable reads what appendNullable wrote at the end of a state.
func readNullable(t types.Type, data string) types.Value {
	if len(data) == 1 {
		return types.NullOf(t)
	}
	value, _ := cutItem(t, data[1:])
	return value
}

// listPart collects the values of the first argument as items.
func listPart(name string, t types.Type) part {
	p := part{name: name, args: []int{0}, partial: types.Blob}
	if t.Physical().Width() > 8 {
		return blobPart(p, encodeRows(func(dst []byte, args []*vector.Vector, row int) []byte {
			return appendItem(dst, args[0].Value(row))
		}), nil)
	}
	return blobPart(p, func(scratch *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
		words := vector.Values[int64](args[0])
		states := vector.Reset[string](scratch, types.Blob, len(words))
		for i := range states {
			states[i] = vector.AsString(bytesOf(&words[i]))
		}
		return scratch, nil
	}, nil)
}
