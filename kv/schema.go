package kv

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// CreateTable adds an empty table, and returns its description with IDs filled in.
// It fails with fault.AlreadyExists if the name is taken within def.Owner.
func (tx *Tx) CreateTable(def *catalog.Table) (*catalog.Table, error) {
	if err := tx.checkNameFree(def.Owner, def.Name); err != nil {
		return nil, err
	}
	if err := checkTable(def); err != nil {
		return nil, err
	}
	def = def.Clone()
	def.ID = tx.newID()
	for i := range def.Columns {
		column := &def.Columns[i]
		column.ID, column.Backfill = tx.newID(), types.NullOf(column.Type)
	}
	for _, x := range def.Indexes {
		x.ID = tx.newID()
	}
	s := tx.editSchema(def.ID)
	s.catalog = s.catalog.WithTable(def)
	s.tables.Set(tx.edition, def.ID, newTable(tx.emptyBody(def)))
	return def, nil
}

// DropTable removes a table with its rows and indexes.
func (tx *Tx) DropTable(def *catalog.Table) error {
	t, err := tx.writable(def)
	if err != nil {
		return err
	}
	s := tx.editSchema(def.ID)
	s.catalog = s.catalog.Without(t.def.Owner, t.def.Name)
	s.tables.Delete(tx.edition, def.ID)
	return nil
}

// Truncate removes all rows, in constant time.
func (tx *Tx) Truncate(def *catalog.Table) error {
	t, err := tx.writable(def)
	if err != nil || t.rows == 0 && len(t.groups) == 0 {
		return err
	}
	tx.prepareReshape()
	t = tx.edit(t)
	t.rebase(tx.emptyBody(t.def))
	t.rows, t.knowsGreatest = 0, false
	return nil
}

// CreateView adds a view. It fails with fault.AlreadyExists if the name is taken within v.Owner.
func (tx *Tx) CreateView(v *catalog.View) error {
	if err := tx.checkNameFree(v.Owner, v.Name); err != nil {
		return err
	}
	if err := checkView(v); err != nil {
		return err
	}
	added := *v
	added.ID, added.Columns = tx.newID(), slices.Clone(v.Columns)
	s := tx.editSchema(added.ID)
	s.catalog = s.catalog.WithView(&added)
	s.views.Set(tx.edition, added.ID, &added)
	return nil
}

// DropView removes a view.
func (tx *Tx) DropView(v *catalog.View) error {
	if tx.ended {
		return errTxEnded
	}
	if tx.state.view(v.ID) == nil {
		return fault.New(fault.NotFound, "view %q does not exist", v.Name)
	}
	s := tx.editSchema(v.ID)
	s.catalog = s.catalog.Without(v.Owner, v.Name)
	s.views.Delete(tx.edition, v.ID)
	return nil
}

// dropOwned drops the TEMP objects of owner.
func (tx *Tx) dropOwned(owner catalog.Owner) error {
	seen := tx.Catalog().For(owner)
	for _, t := range seen.Tables() {
		if t.Temp() {
			if err := tx.DropTable(t); err != nil {
				return err
			}
		}
	}
	for _, v := range seen.Views() {
		if v.Temp() {
			if err := tx.DropView(v); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) checkNameFree(owner catalog.Owner, name string) error {
	if tx.ended {
		return errTxEnded
	}
	if tx.Catalog().Has(owner, name) {
		return fault.New(fault.AlreadyExists, "a table or view named %q already exists", name)
	}
	return nil
}

// editSchema returns the state, ready for a change to the table or view with the given ID.
func (tx *Tx) editSchema(id catalog.ID) *state {
	tx.prepareReshape()
	tx.touch(id)
	return tx.editState()
}

func (tx *Tx) newID() catalog.ID { return catalog.ID(tx.db.newIDs(1)) }

func (tx *Tx) newSpace() *indexSpace { return &indexSpace{id: tx.db.newIDs(1)} }

func (tx *Tx) emptyBody(def *catalog.Table) *body {
	spaces := make([]*indexSpace, len(def.Indexes))
	for i := range spaces {
		spaces[i] = tx.newSpace()
	}
	return newBody(def, nil, spaces, nil)
}
