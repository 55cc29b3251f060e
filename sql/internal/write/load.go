package write

import (
	"math"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A load is a plain INSERT of any size, checked a batch at a time.
type load struct {
	w      *Writer
	rules  *rules
	loader *kv.Loader
	checks *expr.Evaluator // nil if the table has none
	// lookups is how many more rows have their parents looked up one by one. Past
	// that, one join over the whole table costs less.
	lookups int64

	greatest int64 // of the numbered column
	isFirst  bool  // the next row is the table's first, so that even a negative key is the greatest
	numbers  vector.Vector
	numbered vector.Batch
	row      []types.Value
}

func (w *Writer) load(r *rules, source Source) (err error) {
	const minLookups, lookupCost = 4096, 32 // in rows of a join
	l := &load{w: w, rules: r, lookups: max(minLookups, w.tx.Rows(r.table)/lookupCost)}
	l.row = make([]types.Value, len(r.table.Columns))
	if len(r.checks) > 0 {
		layout := make([]expr.ColumnID, len(r.table.Columns))
		for i := range layout {
			layout[i] = bind.RowColumn(i)
		}
		l.checks = expr.NewEvaluator(r.checks, layout, w.env)
	}
	if r.numbered >= 0 {
		l.isFirst = w.tx.Rows(r.table) == 0 && r.table.Columns[r.numbered].Numbering == catalog.SelfNumbered
		next, err := w.tx.NextNumber(r.table)
		if l.greatest = next - 1; fault.CodeOf(err) == fault.OutOfRange {
			l.greatest = math.MaxInt64
		} else if err != nil {
			return err
		}
	}
	if l.loader, err = w.tx.Load(r.table, w.host.Threads()); err != nil {
		return err
	}
	if err := source(l.append); err != nil {
		return err
	}
	return l.loader.Finish()
}

func (l *load) append(b *vector.Batch) (err error) {
	if l.rules.numbered >= 0 {
		if b, err = l.number(b); err != nil {
			return err
		}
	}
	if err := l.check(b); err != nil {
		return err
	}
	if err := l.requireParents(b); err != nil {
		return err
	}
	outcome := &l.w.outcome
	outcome.Changed += int64(b.N)
	if l.rules.keyed >= 0 {
		outcome.LastKey, outcome.Inserted = b.Cols[l.rules.keyed].Value(b.N-1).Int64(), true
	}
	return l.loader.Append(b)
}

// number returns b with a number in place of each NULL key.
func (l *load) number(b *vector.Batch) (*vector.Batch, error) {
	given := b.Cols[l.rules.numbered]
	values, valid := vector.Values[int64](given), given.Validity()
	if l.isFirst && !given.IsNull(0) {
		l.greatest = values[0]
	}
	if l.isFirst = false; valid == nil {
		for _, value := range values {
			l.greatest = max(l.greatest, value)
		}
		return b, nil
	}
	numbers := vector.Reset[int64](&l.numbers, given.Type, b.N)
	for i, value := range values {
		if !valid.Get(i) {
			if l.greatest == math.MaxInt64 {
				return nil, fault.New(fault.OutOfRange, "table %q has used up its key's numbers", l.rules.table.Name)
			}
			value = l.greatest + 1
		}
		numbers[i], l.greatest = value, max(l.greatest, value)
	}
	l.numbered.Cols, l.numbered.N = append(l.numbered.Cols[:0], b.Cols...), b.N
	l.numbered.Cols[l.rules.numbered] = &l.numbers
	return &l.numbered, nil
}

func (l *load) check(b *vector.Batch) error {
	t := l.rules.table
	for i, column := range b.Cols {
		if !t.Columns[i].NotNull {
			continue
		}
		if valid := column.Validity(); valid != nil && valid.Count(b.N) < b.N {
			return notNullFailed(t, i)
		}
	}
	if l.checks == nil {
		return nil
	}
	verdicts, err := l.checks.Eval(b)
	if err != nil {
		return err
	}
	for i, verdict := range verdicts {
		for row, passes := range vector.Values[int64](verdict) {
			if passes == 0 && !verdict.IsNull(row) {
				return checkFailed(t, t.Checks[i])
			}
		}
	}
	return nil
}

func (l *load) requireParents(b *vector.Batch) error {
	l.lookups -= int64(b.N)
	for _, link := range l.rules.parents {
		if l.lookups < 0 {
			suspectOf(&l.w.suspects, link).widen()
			continue
		}
		for row := range b.N {
			for _, position := range link.childColumns {
				l.row[position] = b.Cols[position].Value(row)
			}
			if err := l.w.requireParent(link, l.row); err != nil {
				return err
			}
		}
	}
	return nil
}

// Fill adds the rows of q, whose columns have the types of t's, and returns how many.
func (w *Writer) Fill(tx *kv.Tx, t *catalog.Table, q *plan.Query) (int64, error) {
	r, err := w.rulesOf(t)
	if err != nil {
		return 0, err
	}
	outcome, err := w.WriteAll(tx, &Plan{rules: r}, func(sink pipeline.Sink) error { return w.host.Run(q, sink) })
	return outcome.Changed, err
}
