package joins

import (
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// buildMarks records which build rows found a match, in a bitmap for each
// worker, and emits the rows that depend on it once the probe side has ended.
type buildMarks struct {
	*pass
	table   *table
	workers []vector.Bitmap
}

func newBuildMarks(p *pass, t *table) *buildMarks {
	return &buildMarks{pass: p, table: t, workers: make([]vector.Bitmap, p.x.Threads)}
}

func (m *buildMarks) forWorker(w *pipeline.Worker) (_ vector.Bitmap, err error) {
	if m.workers[w.ID] == nil {
		m.workers[w.ID], err = memory.MakeZeroed[uint64](m.x.Memory, vector.BitmapWords(m.table.rows.Len()))
	}
	return m.workers[w.ID], err
}

func (m *buildMarks) close() {
	for _, marks := range m.workers {
		if marks != nil {
			memory.Free(m.x.Memory, marks)
		}
	}
}

func (m *buildMarks) merge() (vector.Bitmap, error) {
	all, err := m.forWorker(&pipeline.Worker{})
	if err != nil {
		return nil, err
	}
	for _, marks := range m.workers[1:] {
		for i, word := range marks {
			if m.Kind == Single && all[i]&word != 0 {
				return nil, errSeveralRows()
			}
			all[i] |= word
		}
	}
	if m.keysDecide() {
		// Only heads were marked. Chains ascend, so one pass carries each mark to the end.
		for row, next := range m.table.next {
			if next != noRow && all.Get(row) {
				all.Set(int(next))
			}
		}
	}
	return all, nil
}

func (m *buildMarks) emit() error {
	marks, err := m.merge()
	if err != nil {
		return err
	}
	return m.x.ProduceRange(m.table.rows.Len(), m.out, func(next pipeline.Operator) func(first, n int) error {
		e := markedEmitter{buildMarks: m, output: newOutput(m.Join, m.table, next)}
		return func(first, n int) error { return e.emit(marks, first, n) }
	})
}

// A markedEmitter is one worker's scratch for the rows that follow the probe.
type markedEmitter struct {
	*buildMarks
	output    output
	outcomes  []uint8
	selection []uint16
	at        []uint32
	key       vector.Vector
}

func (e *markedEmitter) emit(marks vector.Bitmap, first, n int) error {
	e.outcomes = vector.Sized(e.outcomes, n)
	for i := range e.outcomes {
		e.outcomes[i] = uint8(marks[(first+i)/64] >> ((first + i) % 64) & 1)
	}
	rows := vector.AllRows(n)
	if e.Kind != Mark {
		e.selection = selectOutcomes(e.selection, e.outcomes, e.Kind == Semi)
		rows = e.selection
	} else {
		if e.NullAware {
			e.key.View(e.table.keys[0], first, n)
			e.seen.applyTo(e.outcomes, &e.key)
		}
		e.output.setMarks(e.outcomes)
	}
	e.at = vector.Sized(e.at, len(rows))
	for i, row := range rows {
		e.at[i] = uint32(first) + uint32(row)
	}
	return e.output.buildRows(e.at)
}
