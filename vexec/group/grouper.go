package group

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A grouper is an aggregation that groups dictionary strings by number, which
// saves hashing, comparing and copying them for each row and each group.
//
// The first batch decides which keys are numbered. Their strings cannot spill,
// so if they prove too many, the later rows go to a plain aggregation, which in
// the end takes in the earlier groups.
type grouper struct {
	x        *pipeline.Execution
	keyTypes []types.Type
	plain    *aggregation

	decide    sync.Once
	numbered  *aggregation
	interners []*interner // by key; nil for one that stays as it is
	encoders  []*encoder  // by worker
	gaveUp    atomic.Bool
}

// An encoder is one worker's scratch for putting numbers in the place of strings.
type encoder struct {
	translators []*translator // by key
	rows        int
	keys        []int
	batch       vector.Batch
}

// newGrouper returns a grouper that, with keepsOrder set, adds each worker's rows to their groups in order.
func newGrouper(x *pipeline.Execution, keyTypes []types.Type, layout *aggregate.Layout, keepsOrder bool) *grouper {
	g := &grouper{x: x, keyTypes: keyTypes, plain: newAggregation(x, keyTypes, layout)}
	g.gaveUp.Store(keepsOrder || !slices.ContainsFunc(keyTypes, isString))
	return g
}

func isString(t types.Type) bool { return t.Physical() == types.PhysicalString }

// update is like [aggregation.update].
func (g *grouper) update(w *pipeline.Worker, feed int, b *vector.Batch, keys []int) error {
	e, err := g.encode(w, b, keys)
	switch {
	case err != nil:
		return err
	case e == nil:
		return g.plain.update(w, feed, b, keys)
	}
	return g.numbered.update(w, feed, &e.batch, e.keys)
}

// merge adds the output of a finer grouper, in which its own keys are at the given positions.
func (g *grouper) merge(w *pipeline.Worker, b *vector.Batch, keys []int) error {
	partials := b.Cols[len(b.Cols)-g.plain.partials():]
	e, err := g.encode(w, b, keys)
	switch {
	case err != nil:
		return err
	case e == nil:
		return g.plain.merge(w, b, keys, partials)
	}
	return g.numbered.merge(w, &e.batch, e.keys, partials)
}

// encode returns an encoder whose batch is b and then the keys' numbers, or nil if b is to be grouped as it is.
func (g *grouper) encode(w *pipeline.Worker, b *vector.Batch, keys []int) (*encoder, error) {
	if !g.gaveUp.Load() {
		g.decide.Do(func() { g.chooseKeys(pickAll(b.Cols, keys)) })
	}
	if g.gaveUp.Load() {
		return nil, nil
	}
	e := g.encoderOf(w)
	e.batch.Cols, e.batch.N, e.keys = append(e.batch.Cols[:0], b.Cols...), b.N, append(e.keys[:0], keys...)
	for i, t := range e.translators {
		if t == nil {
			continue
		}
		numbers, err := t.translate(b.Cols[keys[i]])
		if err != nil {
			return nil, err
		}
		e.keys[i], e.batch.Cols = len(e.batch.Cols), append(e.batch.Cols, numbers)
	}
	if e.rows += b.N; !e.pays(g.x) {
		g.gaveUp.Store(true)
	}
	return e, nil
}

func (g *grouper) chooseKeys(keys []*vector.Vector) {
	keyTypes := slices.Clone(g.keyTypes)
	g.interners = make([]*interner, len(keys))
	for i, key := range keys {
		if isString(keyTypes[i]) && key.Form() != vector.Flat {
			g.interners[i] = &interner{index: newIndex(g.x.Memory, g.keyTypes[i:i+1], 1)}
			keyTypes[i] = types.BigInt
		}
	}
	if slices.Equal(keyTypes, g.keyTypes) {
		g.gaveUp.Store(true)
		return
	}
	g.numbered, g.encoders = newAggregation(g.x, keyTypes, g.plain.layout), make([]*encoder, g.x.Threads)
}

func (g *grouper) encoderOf(w *pipeline.Worker) *encoder {
	if g.encoders[w.ID] == nil {
		e := &encoder{translators: make([]*translator, len(g.interners))}
		for i, in := range g.interners {
			if in != nil {
				e.translators[i] = &translator{interner: in, account: g.x.Memory}
			}
		}
		g.encoders[w.ID] = e
	}
	return g.encoders[w.ID]
}

// pays reports whether memory lasts and few enough strings go to the interners, where workers take turns.
func (e *encoder) pays(x *pipeline.Execution) bool {
	const trialStrings = 128 << 10
	var bytes int64
	for _, t := range e.translators {
		if t == nil {
			continue
		}
		if t.asked > trialStrings && t.asked > e.rows/2 {
			return false
		}
		bytes += t.bytes + 8*int64(cap(t.memo))
	}
	return !x.ShouldSpill(bytes)
}

// emit is like [aggregation.emit].
func (g *grouper) emit(out pipeline.Consumer) error {
	defer g.close()
	if g.numbered == nil {
		return g.plain.emit(out)
	}
	if g.plain.isUnused() {
		return g.numbered.emit(g.decoding(out))
	}
	keys := ascending(len(g.keyTypes))
	err := g.numbered.emit(g.decoding(consume(false, func(w *pipeline.Worker, b *vector.Batch) error {
		return g.plain.merge(w, b, keys, b.Cols[len(keys):])
	})))
	if g.closeNumbered(); err != nil {
		return err
	}
	return g.plain.emit(out)
}

// decoding puts the strings back in the output of g.numbered.
func (g *grouper) decoding(out pipeline.Consumer) pipeline.Consumer {
	for _, in := range g.interners {
		if in != nil {
			in.index.rows.Freeze()
		}
	}
	return func(w *pipeline.Worker) (pipeline.Operator, error) {
		next, err := out(w)
		strings := vector.NewBatch(len(g.interners))
		var decoded vector.Batch
		return pipeline.Step(next, func(b *vector.Batch) error {
			decoded.Cols, decoded.N = append(decoded.Cols[:0], b.Cols...), b.N
			for i, in := range g.interners {
				if in != nil {
					in.decode(strings.Cols[i], b.Cols[i])
					decoded.Cols[i] = strings.Cols[i]
				}
			}
			return next.Push(&decoded)
		}), err
	}
}

func (g *grouper) closeNumbered() {
	if g.numbered == nil {
		return
	}
	g.numbered.close()
	for i, in := range g.interners {
		if in == nil {
			continue
		}
		in.index.close()
		for _, e := range g.encoders {
			if e != nil {
				e.translators[i].close()
			}
		}
	}
	g.numbered = nil
}

func (g *grouper) close() {
	g.closeNumbered()
	g.plain.close()
}
