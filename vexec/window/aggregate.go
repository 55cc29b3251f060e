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
			framer: framer{sequence: s, call: call}, method: chooseMethod(s, call, reader),
			results: vector.NewTable(s.x.Memory, []types.Type{call.Func.Result}), last: vector.NewBatch(1),
		}
	}, nil
}

func chooseMethod(s *sequence, call *Call, reader rowReader) method {
	frame, function := call.Frame, call.Func.aggregate
	distinct, contiguous := function.NeedsDistinct(call.Distinct), frame.Exclude == ExcludeNothing
	fromStart := contiguous && frame.Start == UnboundedPreceding
	whole := fromStart && (frame.End == UnboundedFollowing || len(s.window.Order) == 0 && frame.Unit != Rows)
	folder := func(distinct bool) *folder { return newFolder(s, call, reader, distinct) }
	switch {
	case function.Collects && (distinct || whole):
		return &recount{folder(distinct)}
	case function.FromRanks != nil:
		return newWavelet(folder(false))
	case function.PicksMostFrequent && contiguous:
		return &slidingMode{folder: folder(false)}
	case function.Collects || distinct && (!contiguous || function.Order != aggregate.OrderIgnored):
		return &recount{folder(distinct)}
	}
	var general method = &segmentTree{folder: folder(false)}
	if distinct {
		tree := &distinctTree{segmentTree: segmentTree{folder: folder(false)}}
		general = &relay{first: tree, then: &recount{folder(true)}}
	}
	if fromStart {
		return &relay{first: &running{folder: folder(distinct)}, then: general}
	}
	return general
}

// A relay uses a method that needs frames to move steadily, until they do not.
type relay struct {
	first interface {
		method
		follows(frames []rowFrame) bool
	}
	then       method
	handedOver bool
}

func (r *relay) compute(results *vector.Table, frames []rowFrame) error {
	if r.handedOver = r.handedOver || !r.first.follows(frames); r.handedOver {
		return r.then.compute(results, frames)
	}
	return r.first.compute(results, frames)
}

func (r *relay) close() {
	r.first.close()
	r.then.close()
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
		frame := &frames[i]
		if run < 0 || frame[0] != previous[0] || frame[1] != previous[1] || frame[2] != previous[2] {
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
