package group

import (
	"math"
	"math/bits"

	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A packer turns the keys of a row into one code, with a digit for each key. It
// learns the digits' ranges from the batches that it meets.
type packer struct {
	digits []digit
	span   uint64 // all codes are below it
	// byValue is set if every key is an integer and is packed as one, so that
	// equal keys have equal codes. Otherwise that holds only the other way round.
	byValue bool
	codes   []uint64
}

type digitKind uint8

const (
	unknownDigit    digitKind = iota
	integerDigit              // 0 for NULL, or else 1 more than the value's distance from least
	dictionaryDigit           // the dictionary code
	impliedDigit              // always 0: the key is constant, or has the very codes of an earlier one
)

type digit struct {
	kind  digitKind
	size  uint64
	least int64
	// What must stay the same for a dictionary or an implied digit to keep its meaning.
	dictionary uint64
	follows    int
	constant   types.Value
}

// A fit is what a batch needed of a packer.
type fit uint8

const (
	fitsAsItWas fit = iota
	fitsAnew        // earlier codes have lost their meaning
	doesNotFit
)

// adapt makes p able to pack keys.
func (p *packer) adapt(keys []*vector.Vector) fit {
	if p.digits == nil {
		p.digits = make([]digit, len(keys))
	}
	result := fitsAsItWas
	p.span = 1
	for i, key := range keys {
		d := &p.digits[i]
		switch {
		case key.Form() == vector.Constant && !p.byValue:
			result = max(result, d.adaptToConstant(key.Value(0)))
		case key.Form() == vector.Dictionary && !p.byValue:
			result = max(result, d.adaptToDictionary(keys, i))
		case key.Type.Physical() == types.PhysicalInt64:
			result = max(result, d.adaptToIntegers(key))
		default:
			result = doesNotFit
		}
		var overflow uint64
		if overflow, p.span = bits.Mul64(p.span, d.size); overflow != 0 || result == doesNotFit {
			clear(p.digits)
			return doesNotFit
		}
	}
	return result
}

func (d *digit) adaptToConstant(value types.Value) fit {
	if d.kind == impliedDigit && d.dictionary == 0 && d.constant == value {
		return fitsAsItWas
	}
	*d = digit{kind: impliedDigit, size: 1, constant: value.Clone()}
	return fitsAnew
}

func (d *digit) adaptToDictionary(keys []*vector.Vector, i int) fit {
	base, codes := keys[i].Base(), keys[i].Codes()
	if base.ID() == 0 && base.Len() > len(codes)/4 {
		return doesNotFit
	}
	wanted := digit{kind: dictionaryDigit, size: uint64(base.Len()), dictionary: base.ID()}
	for earlier, key := range keys[:i] {
		if key.Form() == vector.Dictionary && &key.Codes()[0] == &codes[0] {
			wanted.kind, wanted.size, wanted.follows = impliedDigit, 1, earlier
			break
		}
	}
	if *d == wanted && base.ID() != 0 {
		return fitsAsItWas
	}
	*d = wanted
	return fitsAnew
}

// adaptToIntegers leaves room to spare, so that a range grows only a few times.
func (d *digit) adaptToIntegers(key *vector.Vector) fit {
	least, greatest, ok := integerBounds(key)
	known := d.kind == integerDigit && d.size > 1
	if !ok && d.kind != integerDigit {
		*d = digit{kind: integerDigit, size: 1}
		return fitsAnew
	}
	oldLeast, oldGreatest := d.least, d.least+int64(d.size-2)
	if !ok || known && oldLeast <= least && greatest <= oldGreatest {
		return fitsAsItWas
	}
	below, above := uint64(greatest-least)/16, uint64(greatest-least)/16
	if known {
		least, greatest = min(least, oldLeast), max(greatest, oldGreatest)
		below, above = 0, 0
		if spare := uint64(greatest-least) / 2; least < oldLeast {
			below = spare
		}
		if spare := uint64(greatest-least) / 2; greatest > oldGreatest {
			above = spare
		}
	}
	least -= int64(min(below, uint64(least-math.MinInt64)))
	greatest += int64(min(above, uint64(math.MaxInt64-greatest)))
	if uint64(greatest-least) >= math.MaxUint64-1 {
		return doesNotFit
	}
	*d = digit{kind: integerDigit, size: uint64(greatest-least) + 2, least: least}
	return fitsAnew
}

// integerBounds returns the bounds of the values that are not NULL, if there are any.
func integerBounds(v *vector.Vector) (least, greatest int64, ok bool) {
	values, valid := vector.Values[int64](v), v.Validity()
	if valid == nil {
		least, greatest = kernel.MinMaxInt64(values)
		return least, greatest, true
	}
	least, greatest = math.MaxInt64, math.MinInt64
	for row, value := range values {
		if valid.Get(row) {
			least, greatest = min(least, value), max(greatest, value)
		}
	}
	return least, greatest, least <= greatest
}

// pack returns the codes of n rows to which p is adapted, valid until the next call.
func (p *packer) pack(keys []*vector.Vector, n int) []uint64 {
	p.codes = vector.Sized(p.codes, n)
	clear(p.codes)
	for i, key := range keys {
		switch d := &p.digits[i]; d.kind {
		case dictionaryDigit:
			packCodes(p.codes, key.Codes(), d.size)
		case integerDigit:
			packIntegers(p.codes, key, d.size, uint64(d.least)-1)
		}
	}
	return p.codes
}

func packCodes(codes []uint64, digits []uint32, size uint64) {
	digits = digits[:len(codes)]
	for i := range codes {
		codes[i] = codes[i]*size + uint64(digits[i])
	}
}

func packIntegers(codes []uint64, key *vector.Vector, size, origin uint64) {
	values := vector.Values[int64](key)[:len(codes)]
	for i := range codes {
		codes[i] = codes[i]*size + uint64(values[i]) - origin
	}
	if valid := key.Validity(); valid != nil {
		valid.EachClear(len(codes), func(row int) { codes[row] -= uint64(values[row]) - origin })
	}
}
