package catalog

import (
	"slices"

	"github.com/riffledb/riffle/vexec/types"
)

// An ID identifies a table, a view, an index or a column for life, whatever it
// is renamed to. Storage assigns IDs, and never uses one twice. Zero means "new".
type ID uint64

// A Table describes a stored table. Its parts refer to columns by position.
type Table struct {
	ID          ID
	Name        string
	Owner       Owner
	Columns     []Column
	Indexes     []*Index
	Checks      []Check
	ForeignKeys []ForeignKey
}

// A Column describes one column of a table.
type Column struct {
	ID   ID
	Name string
	Type types.Type
	// TypeName is the type as it was declared, such as "INTEGER" or "VARCHAR(20)". It may be empty.
	TypeName string
	NotNull  bool
	// NoCase is COLLATE NOCASE. An index holds such a column as [FoldCase] gives it.
	NoCase bool
	// Default is the text of an expression, or empty for none.
	Default   string
	Numbering Numbering
	// Backfill is the value in rows that were stored before the column was added.
	Backfill types.Value
}

// A Numbering says how an integer column gets a value when it is given none.
// At most one column of a table has one, and it is the whole primary key.
type Numbering uint8

// The numberings.
const (
	NotNumbered   Numbering = iota
	SelfNumbered            // one more than the greatest value in the table
	AutoIncrement           // one more than the greatest value that the table has ever held
)

// An IndexKind says what declared an index.
type IndexKind uint8

// The kinds of index.
const (
	PlainIndex       IndexKind = iota // CREATE INDEX
	UniqueIndex                       // CREATE UNIQUE INDEX
	UniqueConstraint                  // UNIQUE in the table's definition
	PrimaryKey
)

// An Index describes an ordered key on a table. Every key column ascends, with
// NULLs last, and rows with equal keys are in the order of their row IDs.
type Index struct {
	ID ID
	// Name is also the name of the constraint, if the index backs one.
	Name    string
	Kind    IndexKind
	Columns []int
}

// Unique reports whether two rows may not share a key that is free of NULLs.
func (x *Index) Unique() bool { return x.Kind != PlainIndex }

// IsConstraint reports whether x belongs to the table's definition.
func (x *Index) IsConstraint() bool { return x.Kind >= UniqueConstraint }

// A Check is a condition that no row may make false.
type Check struct {
	Name string
	SQL  string
	// IntegerDivision is that setting as it was when the check was made, so that all connections agree on it.
	IntegerDivision bool
}

// An Action is what a foreign key does when the row that it refers to goes, or changes its key.
type Action uint8

// The actions.
const (
	NoAction Action = iota
	Restrict
	Cascade
	SetNull
	SetDefault
)

// String returns the action as SQL spells it.
func (a Action) String() string {
	return [...]string{"NO ACTION", "RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"}[a]
}

// A ForeignKey refers to a unique key of a parent table. It holds names, since
// the parent may be created later; whoever renames the parent updates them.
type ForeignKey struct {
	Name    string
	Columns []int
	Parent  string
	// ParentColumns is empty for the parent's primary key.
	ParentColumns []string
	OnDelete      Action
	OnUpdate      Action
	Deferred      bool
}

// Temp reports whether t belongs to one connection.
func (t *Table) Temp() bool { return t.Owner != Shared }

// Column returns the position of the named column, or -1.
func (t *Table) Column(name string) int {
	for i := range t.Columns {
		if SameName(t.Columns[i].Name, name) {
			return i
		}
	}
	return -1
}

// Types returns the types of the columns, in order.
func (t *Table) Types() []types.Type {
	columnTypes := make([]types.Type, len(t.Columns))
	for i := range t.Columns {
		columnTypes[i] = t.Columns[i].Type
	}
	return columnTypes
}

// Numbered returns the position of the column that numbers itself, or -1.
func (t *Table) Numbered() int {
	for i := range t.Columns {
		if t.Columns[i].Numbering != NotNumbered {
			return i
		}
	}
	return -1
}

// PrimaryKey returns the index behind the primary key, or nil.
func (t *Table) PrimaryKey() *Index {
	for _, x := range t.Indexes {
		if x.Kind == PrimaryKey {
			return x
		}
	}
	return nil
}

// Index returns the named index or key, or nil.
func (t *Table) Index(name string) *Index {
	for _, x := range t.Indexes {
		if SameName(x.Name, name) {
			return x
		}
	}
	return nil
}

// UniqueOn returns a unique index on exactly these columns, in any order, or nil.
func (t *Table) UniqueOn(columns []int) *Index {
	want := slices.Sorted(slices.Values(columns))
	for _, x := range t.Indexes {
		if x.Unique() && slices.Equal(slices.Sorted(slices.Values(x.Columns)), want) {
			return x
		}
	}
	return nil
}

// Clone returns a copy of t that shares nothing with it, and so may be changed.
func (t *Table) Clone() *Table {
	c := *t
	c.Columns, c.Checks = slices.Clone(t.Columns), slices.Clone(t.Checks)
	c.Indexes, c.ForeignKeys = slices.Clone(t.Indexes), slices.Clone(t.ForeignKeys)
	for i, x := range c.Indexes {
		copied := *x
		copied.Columns = slices.Clone(x.Columns)
		c.Indexes[i] = &copied
	}
	for i := range c.ForeignKeys {
		key := &c.ForeignKeys[i]
		key.Columns, key.ParentColumns = slices.Clone(key.Columns), slices.Clone(key.ParentColumns)
	}
	return &c
}

// WithoutColumn returns a clone of t that lacks a column, and the indexes and
// foreign keys that used it. Checks are text, and so are left to the caller.
func (t *Table) WithoutColumn(position int) *Table {
	c := t.Clone()
	c.Columns = slices.Delete(c.Columns, position, position+1)
	uses := func(columns []int) bool { return slices.Contains(columns, position) }
	c.Indexes = slices.DeleteFunc(c.Indexes, func(x *Index) bool { return uses(x.Columns) })
	c.ForeignKeys = slices.DeleteFunc(c.ForeignKeys, func(key ForeignKey) bool { return uses(key.Columns) })
	for _, x := range c.Indexes {
		closeGap(x.Columns, position)
	}
	for _, key := range c.ForeignKeys {
		closeGap(key.Columns, position)
	}
	return c
}

func closeGap(columns []int, removed int) {
	for i, position := range columns {
		if position > removed {
			columns[i]--
		}
	}
}
