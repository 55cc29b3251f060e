package vector

import (
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
)

// A Run is N consecutive rows of a table.
type Run struct {
	Table    *Table
	Start, N int
}

// Concat returns a table of the given runs, which between them cover their
// tables, and closes those. The bytes of strings are not copied. each calls its
// function once for every index below n, in any order or in parallel. After an
// error the tables are as they were.
func Concat(
	account *memory.Account, columnTypes []types.Type, runs []Run, each func(n int, do func(i int)) error,
) (*Table, error) {
	t := NewTable(account, columnTypes)
	starts := make([]int, len(runs))
	rows := 0
	for i, run := range runs {
		starts[i] = rows
		rows += run.N
	}
	err := t.Reserve(rows)
	for i := 0; i < len(t.columns) && err == nil; i++ {
		err = t.concatValidity(i, runs, rows)
	}
	if err == nil {
		err = each(len(runs), func(i int) { t.copyRun(starts[i], runs[i]) })
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	t.rows = rows
	for _, run := range runs {
		t.takeText(run.Table)
		run.Table.Close()
	}
	return t, nil
}

// concatValidity sizes column i and fills in its validity. Runs share words of
// that, so unlike the values it is not copied in parallel.
func (t *Table) concatValidity(i int, runs []Run, rows int) (err error) {
	c := &t.columns[i]
	c.words = c.words[:rows*c.view.Type.Physical().Width()/8]
	c.view.n = rows
	at := 0
	for _, run := range runs {
		valid := run.Table.columns[i].valid
		if valid != nil && c.valid == nil {
			if c.valid, err = memory.Make[uint64](t.account, BitmapWords(rows)); err != nil {
				return err
			}
			c.view.valid = c.valid
			c.view.valid.SetAll()
		}
		if valid != nil {
			CopyBits(c.valid, at, valid, run.Start, run.N)
		}
		at += run.N
	}
	return nil
}

func (t *Table) copyRun(at int, run Run) {
	for i := range t.columns {
		words := t.columns[i].view.Type.Physical().Width() / 8
		copy(t.columns[i].words[at*words:], run.Table.columns[i].words[run.Start*words:(run.Start+run.N)*words])
	}
}

func (t *Table) takeText(other *Table) {
	t.textPages = append(t.textPages, other.textPages...)
	t.textBytes += other.textBytes
	other.textPages, other.textBytes = nil, 0
}
