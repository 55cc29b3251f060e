package kv

import (
	"cmp"
	"slices"

	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A rewriter carries out the runs of a fold.
type rewriter struct {
	*fold
	writer   *groupWriter
	morsel   *groupMorsel
	encoder  chunkEncoder
	sketches []sketch.Sketch // of the columns that were patched

	batch, live *vector.Batch
	stored      vector.Vector
}

func (f *fold) rewrite(runs []run) (*body, error) {
	b, fields := f.table.body, f.table.allFields()
	r := &rewriter{
		fold:     f,
		writer:   f.job.newGroupWriter(b, 0),
		morsel:   f.reader.newGroupMorsel(b, fields),
		sketches: make([]sketch.Sketch, len(b.def.Columns)),
		batch:    vector.NewBatch(len(fields)),
		live:     vector.NewBatch(len(fields)),
	}
	defer r.writer.close()
	defer r.morsel.close()
	var groups []*group
	for _, run := range runs {
		if err := f.job.ctx.Err(); err != nil {
			return nil, store.Failure(err)
		}
		if run.rebuild {
			if err := r.rebuild(run); err != nil {
				return nil, err
			}
			continue
		}
		g, err := r.patch(run.pieces[0])
		if err != nil {
			return nil, err
		}
		groups = append(groups, g)
	}
	rebuilt, sketches, err := r.writer.finish()
	if err != nil {
		return nil, err
	}
	groups = append(groups, rebuilt...)
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Compare(a.firstID, b.firstID) })
	mergeSketches(r.sketches, sketches)
	return b.withGroups(groups, r.sketches), nil
}

// rebuild passes the rows that a run keeps to the writer.
func (r *rewriter) rebuild(run run) error {
	for _, p := range run.pieces {
		copyRows := r.copyGroup
		if p.group == nil {
			copyRows = r.copyAdded
		}
		if err := copyRows(p); err != nil {
			return err
		}
	}
	r.writer.cut()
	return nil
}

func (r *rewriter) copyAdded(p piece) error {
	for block := range blockCount(len(p.added.ids)) {
		start, n := blockSpan(len(p.added.ids), block)
		for col, field := range r.morsel.fields {
			p.added.slice(start, start+n).read(r.table.body, field, r.batch.Cols[col])
		}
		r.batch.N = n
		if err := r.writer.append(r.batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *rewriter) copyGroup(p piece) error {
	r.morsel.show(p.group, nil)
	var kept []uint16
	for block := range blockCount(p.group.rows) {
		start, n := blockSpan(p.group.rows, block)
		for col, out := range r.batch.Cols {
			if err := r.readEdited(p, col, block, out); err != nil {
				return err
			}
		}
		kept = kept[:0]
		for i := range n {
			if !p.group.isDeleted(start + i) {
				kept = append(kept, uint16(i))
			}
		}
		r.live.Gather(r.batch, kept)
		if err := r.writer.append(r.live); err != nil {
			return err
		}
	}
	return nil
}

// readEdited fills out with a block of a column of p, as the tail has updated it.
func (r *rewriter) readEdited(p piece, col, block int, out *vector.Vector) error {
	start, n := blockSpan(p.group.rows, block)
	i, _ := slices.BinarySearch(p.updated, uint16(start))
	field := r.morsel.fields[col]
	if field == RowIDField || i == len(p.updated) || int(p.updated[i]) >= start+n {
		return r.morsel.ReadBlock(col, block, out)
	}
	if err := r.morsel.ReadBlock(col, block, &r.stored); err != nil {
		return err
	}
	vector.Copy(out, &r.stored)
	for ; i < len(p.updated) && int(p.updated[i]) < start+n; i++ {
		out.Set(int(p.updated[i])-start, r.table.layout.Value(p.versions.rows[i], field))
	}
	return nil
}

// patch returns the group of p, with new chunks for just the columns that its updates change.
func (r *rewriter) patch(p piece) (*group, error) {
	if len(p.updated) == 0 {
		return p.group, nil
	}
	r.morsel.show(p.group, nil)
	patched := *p.group
	patched.columns = slices.Clone(patched.columns)
	firstChunk, err := r.job.newChunkIDs(len(patched.columns))
	if err != nil {
		return nil, err
	}
	w := r.job.db.store.NewWriter(r.job.ctx)
	defer w.Close()
	for col := range patched.columns {
		changed, err := r.changes(p, col)
		if changed {
			patched.columns[col], err = r.patchColumn(w, firstChunk+uint64(col), p, col)
		}
		if err != nil {
			return nil, err
		}
	}
	return &patched, w.Flush()
}

func (r *rewriter) changes(p piece, col int) (bool, error) {
	for block := range blockCount(len(p.updated)) {
		start, n := blockSpan(len(p.updated), block)
		if err := r.morsel.ReadRows(col, p.updated[start:start+n], &r.stored); err != nil {
			return false, err
		}
		for i, version := range p.versions.rows[start : start+n] {
			if r.stored.Value(i) != r.table.layout.Value(version, col) {
				return true, nil
			}
		}
	}
	return false, nil
}

func (r *rewriter) patchColumn(w *store.Writer, id uint64, p piece, col int) (*storedChunk, error) {
	values := vector.NewTable(r.job.account, []types.Type{r.table.fieldType(col)})
	defer values.Close()
	if err := values.Reserve(p.group.rows); err != nil {
		return nil, err
	}
	edited := r.batch.Cols[col : col+1]
	for block := range blockCount(p.group.rows) {
		if err := r.readEdited(p, col, block, edited[0]); err != nil {
			return nil, err
		}
		if err := values.Append(edited, edited[0].Len()); err != nil {
			return nil, err
		}
	}
	r.sketches[col].Add(values.Column(0))
	return r.encoder.write(w, id, values.Column(0))
}
