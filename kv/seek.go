package kv

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// The rows that a scan tests in the time of one seek, and of one step to the next entry.
const rowsPerSeek, rowsPerStep = 2048, 128

// A Range is a part of an index. Its values have their key columns' types.
type Range struct {
	// Prefixes each give values for the same leading key columns, in any order and
	// perhaps repeated. One that holds a NULL matches nothing. Nil means no prefix.
	Prefixes [][]types.Value
	// Low and High, where not nil, bound the next key column, which then is not
	// NULL. A NULL bound matches nothing.
	Low, High         *types.Value
	LowOpen, HighOpen bool
	// Ordered asks for rows in key order, NULLs last, or with Backward its reverse.
	// The cursor then has one unit, of morsels that start small, so a LIMIT is cheap.
	Ordered, Backward bool
}

// Seek is like [Snapshot.Scan] for the rows in r. Unless r is Ordered it may
// yield other rows too, when a scan is cheaper.
func (s *Snapshot) Seek(t *catalog.Table, x *catalog.Index, r Range) vexec.Source {
	return &seekSource{reader: &s.reader, def: t, index: x, keys: r}
}

type seekSource struct {
	reader *reader
	def    *catalog.Table
	index  *catalog.Index
	keys   Range
}

func (s *seekSource) Open(request vexec.Request) (vexec.Cursor, error) {
	t, err := s.reader.state.find(s.def)
	if err != nil {
		return nil, err
	}
	i, err := t.findIndex(s.index)
	if err != nil {
		return nil, err
	}
	if s.keys.Ordered {
		return &orderedCursor{s.reader, t, i, s.keys.spans(&t.indexes[i]), s.keys.Backward, request.Fields}, nil
	}
	hits, few, err := s.reader.seekFew(t, i, s.keys)
	if err != nil {
		return nil, err
	}
	if !few {
		return s.reader.openScan(t, request)
	}
	return &hitCursor{s.reader, t, hits, request.Fields}, nil
}

// spans returns the parts of x that r covers, in the order to walk them in.
func (r Range) spans(x *index) (spans []span) {
	if r.Low != nil && r.Low.IsNull() || r.High != nil && r.High.IsNull() {
		return nil
	}
	prefixes := r.Prefixes
	if prefixes == nil {
		prefixes = [][]types.Value{nil}
	}
	for _, prefix := range prefixes {
		if key, matches := x.appendPrefix(nil, prefix); matches {
			spans = append(spans, r.spanBehind(x, slices.Clip(key), len(prefix)))
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return bytes.Compare(a.start, b.start) })
	spans = slices.CompactFunc(spans, func(a, b span) bool { return bytes.Equal(a.start, b.start) })
	if r.Backward {
		slices.Reverse(spans)
	}
	return spans
}

// spanBehind returns the entries that start with prefix and have key column i within the bounds.
func (r Range) spanBehind(x *index, prefix []byte, i int) span {
	s := prefixSpan(prefix)
	if r.Low != nil {
		s.start, s.end = x.appendValue(prefix, i, *r.Low), append(prefix, indexkey.Null)
		if r.LowOpen {
			s.start = append(s.start, indexkey.End)
		}
	}
	if r.High != nil {
		s.end = x.appendValue(prefix, i, *r.High)
		if !r.HighOpen {
			s.end = append(s.end, indexkey.End)
		}
	}
	return s
}

// seekFew returns the rows in keys, in table order, unless there are so many that a scan is cheaper.
func (r *reader) seekFew(t *table, i int, keys Range) (hits []hit, few bool, err error) {
	const alwaysFew = 256
	limit := int(min(max(t.rows/rowsPerStep, alwaysFew), vexec.MorselRows))
	if len(keys.Prefixes) > max(int(t.rows/rowsPerSeek), alwaysFew) {
		return nil, false, nil
	}
	p := r.newProbe(t)
	defer p.close()
	if keys.Prefixes != nil && keys.Low == nil && keys.High == nil {
		for _, prefix := range keys.Prefixes {
			if hits, err = p.lookup(hits, i, prefix, limit-len(hits)); err != nil || len(hits) == limit {
				return nil, false, err
			}
		}
	} else {
		for _, s := range keys.spans(&t.indexes[i]) {
			if hits, err = p.collect(hits, i, s, limit-len(hits)); err != nil || len(hits) == limit {
				return nil, false, err
			}
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Compare(a.id, b.id) })
	return slices.CompactFunc(hits, func(a, b hit) bool { return a.id == b.id }), true, nil
}

// seekHintedKeys returns a cursor if the scan's sieves allow only a few keys of an index, and otherwise nil.
func (r *reader) seekHintedKeys(t *table, request vexec.Request) (vexec.Cursor, error) {
	if t.rows < rowsPerSeek {
		return nil, nil
	}
	for i, x := range t.def.Indexes {
		col := slices.Index(request.Fields, x.Columns[0])
		if col < 0 {
			continue
		}
		keys, known := request.Hints.Keys(col, int(t.rows/rowsPerSeek))
		if !known || len(keys) == 0 || keys[0].Type.Physical() != t.fieldType(x.Columns[0]).Physical() {
			continue
		}
		hits, few, err := r.seekFew(t, i, Range{Prefixes: slices.Collect(slices.Chunk(keys, 1))})
		if err != nil {
			return nil, err
		}
		if few {
			request.Hints.Sought(col, t.rows-int64(len(hits)))
			return &hitCursor{r, t, hits, request.Fields}, nil
		}
	}
	return nil, nil
}

// A hitCursor yields rows that have been found already, a block to a unit.
type hitCursor struct {
	reader *reader
	table  *table
	hits   []hit
	fields []int
}

func (c *hitCursor) Units() int              { return blockCount(len(c.hits)) }
func (c *hitCursor) Close() error            { return nil }
func (c *hitCursor) NewReader() vexec.Reader { return unitReader(c.read) }

func (c *hitCursor) read(unit int, visit func(vexec.Morsel) error) error {
	start, n := blockSpan(len(c.hits), unit)
	if n <= 0 {
		return vexec.ErrEnd
	}
	p := c.reader.newProbe(c.table)
	defer p.close()
	return visit(&hitMorsel{probe: p, fields: c.fields, hits: c.hits[start : start+n]})
}

// An orderedCursor walks an index as its one unit.
type orderedCursor struct {
	reader   *reader
	table    *table
	index    int
	spans    []span
	backward bool
	fields   []int
}

func (c *orderedCursor) Units() int              { return 1 }
func (c *orderedCursor) Close() error            { return nil }
func (c *orderedCursor) NewReader() vexec.Reader { return unitReader(c.read) }

func (c *orderedCursor) read(unit int, visit func(vexec.Morsel) error) (err error) {
	if unit > 0 {
		return vexec.ErrEnd
	}
	p := c.reader.newProbe(c.table)
	defer p.close()
	m, wanted := &hitMorsel{probe: p, fields: c.fields}, 1
	add := func(h hit) bool {
		if m.hits = append(m.hits, h); len(m.hits) == wanted {
			err = visit(m)
			m.hits, wanted = m.hits[:0], min(4*wanted, vector.BatchRows)
		}
		return err == nil
	}
	for _, s := range c.spans {
		if walkErr := p.walk(c.index, s, c.backward, add); err != nil || walkErr != nil {
			return cmp.Or(err, walkErr)
		}
	}
	if len(m.hits) == 0 {
		return nil
	}
	return visit(m)
}

// A unitReader is a reader that keeps nothing between units.
type unitReader func(unit int, visit func(vexec.Morsel) error) error

func (read unitReader) Read(unit int, visit func(vexec.Morsel) error) error { return read(unit, visit) }
func (unitReader) Close()                                                   {}
