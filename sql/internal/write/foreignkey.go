package write

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv"
	"github.com/riffledb/riffle/vexec/types"
)

// maxSuspectValues bounds a suspect's memory. Past it the whole table is checked.
const maxSuspectValues = 1 << 15

// A suspect lists keys for which a foreign key may be broken. It is broken if,
// when it is settled, a child holds one of them and no parent does. So a stale
// key is harmless, and a rollback to a savepoint need not remove any.
type suspect struct {
	link *link
	keys []types.Value
	all  bool // any key may be at fault
}

func suspectOf(list *[]*suspect, l *link) *suspect {
	for _, s := range *list {
		if s.link.child.ID == l.child.ID && s.link.key.Name == l.key.Name {
			if s.link.version != l.version {
				s.widen()
			}
			return s
		}
	}
	s := &suspect{link: l}
	*list = append(*list, s)
	return s
}

func (s *suspect) widen() { s.keys, s.all = nil, true }

func (s *suspect) add(keys []types.Value) {
	if s.all || len(s.keys)+len(keys) > maxSuspectValues {
		s.widen()
		return
	}
	for _, value := range keys {
		s.keys = append(s.keys, value.Clone())
	}
}

// requireParent notes that row, which was just written, needs a parent by the end of the statement.
func (w *Writer) requireParent(l *link, row []types.Value) error {
	var whole bool
	if w.key, whole = pick(w.key[:0], l.childColumns, row); !whole {
		return nil
	}
	if l.parent == nil || !l.toParentTypes(w.key) {
		suspectOf(&w.suspects, l).widen()
		return nil
	}
	_, found, err := w.find(l.parent, l.parentIndex, w.key)
	if !found {
		suspectOf(&w.suspects, l).add(w.key)
	}
	return err
}

// settle runs the statement's cascades, and then checks its suspects.
func (w *Writer) settle() error {
	if err := w.runCascades(); err != nil {
		return err
	}
	for _, s := range w.suspects {
		if !s.link.key.Deferred && !w.DeferAll {
			if err := w.verify(s); err != nil {
				return err
			}
		} else if later := suspectOf(&w.deferred, s.link); s.all {
			later.widen()
		} else {
			later.add(s.keys)
		}
	}
	return nil
}

func (w *Writer) verify(s *suspect) error {
	l := s.link
	if s.all {
		return verifyLink(w.host, l)
	}
	var missing []types.Value
	for key := range slices.Chunk(s.keys, l.width()) {
		_, found, err := w.find(l.parent, l.parentIndex, key)
		if err != nil {
			return err
		}
		if !found {
			missing = append(missing, key...)
		}
	}
	return w.visitChildren(l, missing, func(_ int64, key int) error { return l.failed(missing[key*l.width():]) })
}

// Require checks a foreign key of t for all rows: now, or at the commit if it is deferred.
func (w *Writer) Require(t *catalog.Table, key *catalog.ForeignKey) error {
	l, err := newLink(w.host.Binding().Catalog, t, key)
	if err != nil {
		return err
	}
	if key.Deferred || w.DeferAll {
		suspectOf(&w.deferred, l).widen()
		return nil
	}
	return verifyLink(w.host, l)
}

// CheckDeferred checks what was put off until the commit of tx.
func (w *Writer) CheckDeferred(tx *kv.Tx) error {
	if w.deferred == nil {
		return nil
	}
	w.begin(tx)
	defer w.begin(nil)
	defer w.ForgetDeferred()
	schema := w.host.Binding().Catalog
	for _, s := range w.deferred {
		if err := w.verifyIn(schema, s); err != nil {
			return err
		}
	}
	return nil
}

// ForgetDeferred ends a transaction that will not commit.
func (w *Writer) ForgetDeferred() { w.deferred = nil }

// verifyIn checks s, or after a schema change each foreign key that s may have become.
func (w *Writer) verifyIn(schema *catalog.Catalog, s *suspect) error {
	if s.link.version == schema.Version() {
		return w.verify(s)
	}
	for _, t := range schema.Tables() {
		// A table whose column changes type gets a new ID, and one that is renamed a new name.
		if t.ID != s.link.child.ID && !catalog.SameName(t.Name, s.link.child.Name) {
			continue
		}
		for i := range t.ForeignKeys {
			if key := &t.ForeignKeys[i]; key.Name == s.link.key.Name {
				if err := VerifyForeignKey(w.host, t, key); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
