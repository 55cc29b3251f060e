package group

import (
	"slices"

	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/order"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// mainFeed is the input as it comes. Detour i is feed i+1.
const mainFeed = 0

// A detour is the way to calls with DISTINCT or ORDER BY, which get their rows
// only after the input has ended, without duplicates or sorted.
type detour struct {
	// columns of the input that the calls read. The detour's rows are these, then the keys.
	columns  []int
	distinct bool
	order    []order.Key // on the detour's rows
}

// A routing says how rows reach each call.
type routing struct {
	layout  *aggregate.Layout
	detours []detour
	// readsMain is unset if every call takes a detour.
	readsMain bool
	// inOrder is set if some call depends on the order of the input.
	inOrder bool
	// keepsOrder is set if some call depends on that or on an order of its own.
	keepsOrder bool
}

func route(calls []Call) routing {
	r := routing{readsMain: len(calls) == 0}
	routed := make([]aggregate.Call, len(calls))
	for i, call := range calls {
		if call.Func.Order == aggregate.OrderIgnored {
			call.Order = nil
		}
		r.inOrder = r.inOrder || call.Func.Order == aggregate.OrderFollowed && len(call.Order) == 0
		r.keepsOrder = r.keepsOrder || r.inOrder || len(call.Order) > 0
		if call.Distinct = call.Func.NeedsDistinct(call.Distinct); call.Distinct || len(call.Order) > 0 {
			routed[i] = r.divert(call)
			continue
		}
		routed[i] = aggregate.Call{Func: call.Func, Args: call.Args, Filter: call.Filter, Feed: mainFeed}
		r.readsMain = true
	}
	r.layout = aggregate.NewLayout(routed)
	return r
}

// divert finds or adds a detour for call. A FILTER's column goes along and is
// applied at the end, so that a detour loses no group.
func (r *routing) divert(call Call) aggregate.Call {
	d := detour{distinct: call.Distinct}
	routed := aggregate.Call{Func: call.Func, Filter: aggregate.NoFilter}
	for _, arg := range call.Args {
		routed.Args = append(routed.Args, placeOf(&d.columns, arg))
	}
	if call.Filter != aggregate.NoFilter {
		routed.Filter = placeOf(&d.columns, call.Filter)
	}
	for _, key := range call.Order {
		key.Column = placeOf(&d.columns, key.Column)
		d.order = append(d.order, key)
	}
	at := slices.IndexFunc(r.detours, func(other detour) bool {
		return other.distinct == d.distinct &&
			slices.Equal(other.columns, d.columns) && slices.Equal(other.order, d.order)
	})
	if at < 0 {
		at, r.detours = len(r.detours), append(r.detours, d)
	}
	routed.Feed = at + 1
	return routed
}

// placeOf returns the place of column in columns, to which it is added if need be.
func placeOf(columns *[]int, column int) int {
	if !slices.Contains(*columns, column) {
		*columns = append(*columns, column)
	}
	return slices.Index(*columns, column)
}

// A holding keeps the rows of one detour for one grouping set.
type holding struct {
	columns []int // of the input
	keys    []int // among those
	unique  *grouper
	sorter  *order.Sorter
	views   []vector.Batch // by worker
}

var noCalls = aggregate.NewLayout(nil)

func newHolding(x *pipeline.Execution, d detour, inputTypes []types.Type, keys []int, inOrder bool) *holding {
	h := &holding{columns: slices.Clone(d.columns), views: make([]vector.Batch, x.Threads)}
	for _, key := range keys {
		h.keys = append(h.keys, placeOf(&h.columns, key))
	}
	rowTypes := pickAll(inputTypes, h.columns)
	if d.distinct {
		h.unique = newGrouper(x, rowTypes, noCalls, inOrder)
	}
	if len(d.order) > 0 {
		h.sorter = order.NewSorter(x, rowTypes, d.order)
	}
	return h
}

func (h *holding) add(w *pipeline.Worker, b *vector.Batch) error {
	if h.unique != nil {
		return h.unique.update(w, mainFeed, b, h.columns)
	}
	return h.sorter.Add(w, project(&h.views[w.ID], b, h.columns))
}

// deliver gives the rows to one feed of target, and then closes h.
func (h *holding) deliver(target *grouper, feed int, inOrder bool) error {
	defer h.close()
	out := consume(inOrder || h.sorter != nil, func(w *pipeline.Worker, b *vector.Batch) error {
		return target.update(w, feed, b, h.keys)
	})
	if h.sorter == nil {
		return h.unique.emit(out)
	}
	if h.unique != nil {
		if err := h.unique.emit(h.sorter.Collect); err != nil {
			return err
		}
	}
	return h.sorter.Emit(ascending(len(h.columns)), out)
}

func (h *holding) close() {
	if h.unique != nil {
		h.unique.close()
	}
	if h.sorter != nil {
		h.sorter.Close()
	}
}

// consume returns a consumer that calls add on every worker, or else in order as if on one.
func consume(inOrder bool, add func(w *pipeline.Worker, b *vector.Batch) error) pipeline.Consumer {
	if inOrder {
		only := &pipeline.Worker{}
		return pipeline.InOrder(func(b *vector.Batch) error { return add(only, b) })
	}
	return func(w *pipeline.Worker) (pipeline.Operator, error) {
		return pipeline.Sink(func(b *vector.Batch) error { return add(w, b) }), nil
	}
}
