package window

import (
	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A method is a way to aggregate frames.
type method interface {
	// compute appends a result for each of frames, which belong to ascending rows.
	compute(results *vector.Table, frames []rowFrame) error
	close()
}

func prepareAggregate(s *sequence, call *Call) (func(rowReader) evaluator, error) {
	return func(reader rowReader) evaluator {
		return &aggregator{
			framer: framer{sequence: s, call: call}, method: chooseMethod(newFolder(s, call, reader)),
			results: vector.NewTable(s.x.Memory, []types.Type{call.Func.Result}), last: vector.NewBatch(1),
		}
	}, nil
}

func chooseMethod(f *folder) method {
	frame, function := f.call.Frame, f.call.Func.aggregate
	fromStart := frame.Start == UnboundedPreceding && frame.Exclude == ExcludeNothing
	whole := fromStart && (frame.End == UnboundedFollowing || len(f.window.Order) == 0 && frame.Unit != Rows)
	var general method = &segmentTree{folder: f}
	if function.Collects || f.distinct {
		general = &recount{folder: f}
	}
	switch {
	case function.FromRanks != nil && !f.distinct && !whole:
		return newWavelet(f)
	case fromStart && !function.Collects:
		return &running{folder: f, fallback: general}
	}
	return general
}

// An aggregator evaluates an aggregate once for each run of rows with the same frame.
type aggregator struct {
	framer
	method  method
	results *vector.Table
	changed []rowFrame
	runs    []uint32 // for each row, its place in results

	lastFrame rowFrame
	last      *vector.Batch // its result, if there has been a batch
}

func (a *aggregator) evaluate(out *vector.Vector, at *position) error {
	frames, err := a.find(at)
	if err != nil {
		return err
	}
	a.results.Clear()
	a.changed, a.runs = a.changed[:0], vector.Sized(a.runs, len(frames))
	if a.last.N > 0 {
		if err := a.results.Append(a.last.Cols, 1); err != nil {
			return err
		}
	}
	run, previous := a.last.N-1, &a.lastFrame
	for i := range frames {
		if frame := &frames[i]; run < 0 || frame[0] != previous[0] || frame[1] != previous[1] || frame[2] != previous[2] {
			run, previous, a.changed = run+1, frame, append(a.changed, *frame)
		}
		a.runs[i] = uint32(run)
	}
	if len(a.changed) > 0 {
		if err := a.method.compute(a.results, a.changed); err != nil {
			return err
		}
		out.View(a.results.Column(0), run, 1)
		vector.Copy(a.last.Cols[0], out)
		a.lastFrame, a.last.N = *previous, 1
	}
	vector.Gather(out, a.results.Column(0), a.runs)
	return nil
}

func (a *aggregator) close() {
	a.method.close()
	a.results.Close()
}

// layoutOf lays out a call's states for batches of its arguments and then its filter.
func layoutOf(call *Call) (layout *aggregate.Layout, columns []int) {
	bound := aggregate.Call{Func: call.Func.aggregate, Filter: aggregate.NoFilter}
	for i, column := range call.Args {
		bound.Args, columns = append(bound.Args, i), append(columns, column)
	}
	if call.Filter != aggregate.NoFilter {
		bound.Filter, columns = len(columns), append(columns, call.Filter)
	}
	return aggregate.NewLayout([]aggregate.Call{bound}), columns
}
