package kv

import (
	"sync"

	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A groupWriter cuts a stream of rows into row groups, and stores them.
type groupWriter struct {
	job  *job
	body *body

	maxBytes   int
	fixedBytes int // of a row, without the bytes of its strings
	filling    *groupBuilder
	window     *vector.Batch
	groups     []*group

	builders []*groupBuilder
	idle     chan *groupBuilder // its capacity bounds builders
	running  sync.WaitGroup
}

// A groupBuilder holds the rows of one group at a time, with their IDs as a last column.
type groupBuilder struct {
	rows     *vector.Table
	bytes    int
	encoder  chunkEncoder
	sketches []sketch.Sketch
	err      error
}

// newGroupWriter returns a writer that stores up to threads groups while the next one fills.
func (j *job) newGroupWriter(b *body, threads int) *groupWriter {
	w := &groupWriter{job: j, body: b, maxBytes: j.db.workBytes(), window: vector.NewBatch(len(b.def.Columns) + 1)}
	const poolShare = 4
	affordable := int(j.db.pool.Limit() / poolShare / int64(w.maxBytes))
	w.idle = make(chan *groupBuilder, max(1, min(threads+1, affordable)))
	for _, field := range b.allFields() {
		w.fixedBytes += b.fieldType(field).Physical().Width()
	}
	return w
}

// append copies b, which has a vector for each column and then one of ascending row IDs.
func (w *groupWriter) append(b *vector.Batch) error {
	for done := 0; done < b.N; {
		if err := w.takeBuilder(); err != nil {
			return err
		}
		filling := w.filling
		n := min(b.N-done, w.job.db.limits.groupRows-filling.rows.Len())
		bytes := w.show(b, done, n)
		for n > 1 && bytes > w.maxBytes/4 {
			n /= 2
			bytes = w.show(b, done, n)
		}
		if bytes > MaxRowBytes {
			return w.body.rowTooLarge(bytes)
		}
		if err := filling.rows.Append(w.window.Cols, n); err != nil {
			return err
		}
		done += n
		if filling.bytes += bytes; filling.bytes >= w.maxBytes || filling.rows.Len() == w.job.db.limits.groupRows {
			w.cut()
		}
	}
	return nil
}

// show puts n rows of b in the window, and returns their size.
func (w *groupWriter) show(b *vector.Batch, start, n int) int {
	w.window.View(b, start, n)
	bytes := n * w.fixedBytes
	for _, v := range w.window.Cols {
		bytes += textBytes(v)
	}
	return bytes
}

func textBytes(v *vector.Vector) (bytes int) {
	if v.Type.Physical() != types.PhysicalString {
		return 0
	}
	valid := v.Validity()
	for i, s := range vector.Values[string](v) {
		if valid == nil || valid.Get(i) {
			bytes += len(s)
		}
	}
	return bytes
}

func (w *groupWriter) takeBuilder() error {
	if w.filling != nil {
		return nil
	}
	if len(w.idle) > 0 || len(w.builders) == cap(w.idle) {
		w.filling = <-w.idle
		return w.filling.err
	}
	w.filling = &groupBuilder{rows: vector.NewTable(w.job.account, append(w.body.def.Types(), types.BigInt))}
	w.builders = append(w.builders, w.filling)
	return nil
}

// cut ends the group that is filling, if there is one, and starts to store it.
func (w *groupWriter) cut() {
	builder := w.filling
	if builder == nil {
		return
	}
	g := new(group)
	w.filling, w.groups = nil, append(w.groups, g)
	w.running.Go(func() {
		builder.err = builder.store(w.job, g)
		w.idle <- builder
	})
}

// finish stores the last rows, and returns all groups in order, with the sketches of their columns.
func (w *groupWriter) finish() (groups []*group, sketches []sketch.Sketch, err error) {
	w.cut()
	w.running.Wait()
	for _, builder := range w.builders {
		if builder.err != nil {
			return nil, nil, builder.err
		}
		if sketches == nil {
			sketches = builder.sketches
		} else {
			mergeSketches(sketches, builder.sketches)
		}
	}
	return w.groups, sketches, nil
}

// close waits for the writer's goroutines, and frees its rows.
func (w *groupWriter) close() {
	w.running.Wait()
	for _, builder := range w.builders {
		builder.rows.Close()
	}
}

// store writes the builder's rows, describes them in g, and clears them.
func (b *groupBuilder) store(j *job, g *group) (err error) {
	defer fault.Recover(&err)
	width := b.rows.Width() - 1
	ids := vector.Values[int64](b.rows.Column(width))
	g.rows, g.firstID, g.lastID = len(ids), ids[0], ids[len(ids)-1]
	g.columns = make([]*storedChunk, width)
	if b.sketches == nil {
		b.sketches = make([]sketch.Sketch, width)
	}
	firstChunk, err := j.newChunkIDs(width + 1)
	if err != nil {
		return err
	}
	w := j.db.store.NewWriter(j.ctx)
	defer w.Close()
	for col := range width {
		if g.columns[col], err = b.encoder.write(w, firstChunk+uint64(col), b.rows.Column(col)); err != nil {
			return err
		}
		b.sketches[col].Add(b.encoder.distinct(b.rows.Column(col)))
	}
	if g.lastID-g.firstID != int64(g.rows-1) {
		if g.ids, err = b.encoder.write(w, firstChunk+uint64(width), b.rows.Column(width)); err != nil {
			return err
		}
	}
	b.rows.Clear()
	b.bytes = 0
	return w.Flush()
}

// A chunkEncoder holds one goroutine's scratch memory for making chunks.
type chunkEncoder struct {
	encoder chunk.Encoder
	data    []byte
	block   vector.Vector
}

func (e *chunkEncoder) write(w *store.Writer, id uint64, v *vector.Vector) (c *storedChunk, err error) {
	c = &storedChunk{id: id, typ: v.Type, rises: rises(v)}
	c.decodedBytes = v.Len()*v.Type.Physical().Width() + textBytes(v)
	e.data, c.summaryBytes = e.encoder.Encode(e.data[:0], nil, v)
	c.size = len(e.data)
	if c.summary, err = chunk.OpenSummary(c.typ, c.summaryBytes); err != nil {
		return nil, err
	}
	return c, w.Add(makeKey(chunkKind, id), e.data)
}

// distinct returns the values of v, which was just written, with fewer repeats if its chunk has a dictionary.
func (e *chunkEncoder) distinct(v *vector.Vector) *vector.Vector {
	if v.Type.Physical() == types.PhysicalString {
		opened, err := chunk.Open(v.Type, e.data)
		if err == nil && opened.ReadBlock(0, &e.block) == nil && e.block.Form() == vector.Dictionary {
			return e.block.Base()
		}
	}
	return v
}
