package direct

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/types"
)

// maxRows is about where fetching rows one by one loses to a scan of the index.
const maxRows = 64

// A lookup finds rows by the leading columns of an index.
type lookup struct {
	table    *catalog.Table
	index    *catalog.Index
	prefixes [][]Formula
	fields   []int // of the table, for the first slots of the frame
	idSlot   int   // or -1 if the row ID is not read

	key []types.Value
	ids []int64
}

func (c *compiler) addLookup(scan *plan.Scan) bool {
	seek := scan.Seek
	if seek == nil || seek.Low != nil || seek.High != nil || seek.Backward ||
		len(seek.Prefixes) == 0 || len(seek.Prefixes[0]) == 0 || len(seek.Prefixes) > maxRows ||
		seek.Ordered && len(seek.Prefixes) > 1 {
		return false
	}
	l := &lookup{table: scan.Table, index: seek.Index, fields: []int{}, idSlot: -1}
	for _, prefix := range seek.Prefixes {
		l.prefixes = append(l.prefixes, NewFormulas(prefix, c.slot, c.env))
	}
	for i, field := range scan.Fields {
		if field != plan.RowIDField {
			l.fields = append(l.fields, field)
			c.newSlot(scan.Columns[i].ID)
		}
	}
	if i := slices.Index(scan.Fields, plan.RowIDField); i >= 0 {
		l.idSlot = c.newSlot(scan.Columns[i].ID)
	}
	c.query.lookup = l
	return c.addTests(scan.Where)
}

func (l *lookup) findsOneRow() bool {
	return l.index.Unique() && len(l.prefixes) == 1 && len(l.prefixes[0]) == len(l.index.Columns)
}

// find fills ids, and reports whether they are few enough.
func (l *lookup) find(reader kv.Reader) (ok bool, err error) {
	l.ids = l.ids[:0]
	limit := maxRows + 1
	if l.findsOneRow() {
		limit = 1
	}
	for _, prefix := range l.prefixes {
		if l.key, err = AppendValues(l.key[:0], prefix, nil); err != nil {
			return false, err
		}
		if l.ids, err = reader.Lookup(l.ids, l.table, l.index, l.key, limit); err != nil || len(l.ids) > maxRows {
			return false, err
		}
	}
	if len(l.prefixes) > 1 {
		slices.Sort(l.ids)
		l.ids = slices.Compact(l.ids)
	}
	return true, nil
}

func (l *lookup) fetch(reader kv.Reader, i int, frame []types.Value) (found bool, err error) {
	if l.idSlot >= 0 {
		frame[l.idSlot] = types.NewInt64(types.BigInt, l.ids[i])
	}
	if len(l.fields) == 0 {
		return true, nil
	}
	return reader.Fetch(frame[:len(l.fields)], l.table, l.ids[i], l.fields)
}
