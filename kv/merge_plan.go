package kv

// A piece is a group with the tail's changes to it, or else the tail's new rows.
type piece struct {
	group *group // with the tail's deletions marked
	groupEdits
	added tailRows
}

// A run is neighbouring pieces that belong in one group.
type run struct {
	pieces      []piece
	rows, bytes int
	// rebuild asks for new groups. Otherwise the run is one group, which keeps its positions.
	rebuild bool
}

// cutPieces returns a run for each group that keeps a row, and one for the new rows. edits may be nil.
func cutPieces(b *body, edits []groupEdits, added tailRows) (runs []run) {
	for i, g := range b.groups {
		p := piece{group: g}
		if edits != nil {
			p.groupEdits = edits[i]
		}
		if len(p.deleted) > 0 {
			edited := *g
			edited.deleted, edited.deletedRows = marked(g, p.deleted), g.deletedRows+len(p.deleted)
			p.group = &edited
		}
		if rows := p.group.liveRows(); rows > 0 {
			bytes := int(int64(g.bytes())*int64(rows)/int64(g.rows)) + p.versions.bytes()
			runs = append(runs, run{pieces: []piece{p}, rows: rows, bytes: bytes})
		}
	}
	if len(added.ids) > 0 {
		pieces := []piece{{added: added}}
		runs = append(runs, run{pieces: pieces, rows: len(added.ids), bytes: added.bytes(), rebuild: true})
	}
	return runs
}

func (t tailRows) bytes() (bytes int) {
	for _, r := range t.rows {
		bytes += len(r)
	}
	return bytes
}

// planRuns joins neighbours that fit in one group, and marks what must be rebuilt.
// Unless thorough it joins only runs of like size, so that a row is rewritten a
// number of times that is logarithmic in the size of a group.
func (db *DB) planRuns(single []run, thorough bool) (runs []run) {
	const likeSize, wasteFraction = 4, 4
	maxRows, maxBytes := db.limits.groupRows, db.workBytes()
	for _, next := range single {
		if g := next.pieces[0].group; g != nil {
			wasteful := g.deletedRows > 0 && (thorough || g.deletedRows >= g.rows/wasteFraction)
			overgrown := len(next.pieces[0].updated) > 0 && next.bytes > 2*maxBytes
			next.rebuild = wasteful || overgrown
		}
		for len(runs) > 0 {
			last := runs[len(runs)-1]
			// The margin in bytes keeps a joined run from being cut in two again.
			fits := last.rows+next.rows <= maxRows && last.bytes+next.bytes <= maxBytes/2
			if !fits || !thorough && last.rows > likeSize*next.rows {
				break
			}
			next = run{append(last.pieces, next.pieces...), last.rows + next.rows, last.bytes + next.bytes, true}
			runs = runs[:len(runs)-1]
		}
		runs = append(runs, next)
	}
	return runs
}

// wantsMerge reports whether a fold would improve b even with an empty tail.
func (db *DB) wantsMerge(b *body) bool {
	for _, r := range db.planRuns(cutPieces(b, nil, tailRows{}), false) {
		if r.rebuild {
			return true
		}
	}
	return false
}
