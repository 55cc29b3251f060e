package catalog

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// An Owner is the connection to which a TEMP table or view belongs.
type Owner uint64

// Shared owns all that is not TEMP.
const Shared Owner = 0

// A Catalog is one version of the schema, as one owner sees it. Tables and views
// share a namespace, names ignore case, and a TEMP name hides a shared one.
type Catalog struct {
	version uint64
	owner   Owner
	objects []*object // of every owner, ordered by owner and name
}

// An object is a table or a view.
type object struct {
	owner Owner
	name  string
	table *Table
	view  *View
}

var lastVersion atomic.Uint64

// New returns a catalog of the given tables and views, as [Shared] sees it.
func New(tables []*Table, views []*View) *Catalog {
	objects := make([]*object, 0, len(tables)+len(views))
	for _, t := range tables {
		objects = append(objects, &object{owner: t.Owner, name: t.Name, table: t})
	}
	for _, v := range views {
		objects = append(objects, &object{owner: v.Owner, name: v.Name, view: v})
	}
	slices.SortFunc(objects, func(a, b *object) int { return a.compare(b.owner, b.name) })
	return &Catalog{version: lastVersion.Add(1), objects: objects}
}

// Version differs between any two schemas in this process, even if one was
// rolled back. [Catalog.For] keeps it, so a plan is valid for a version and an owner.
func (c *Catalog) Version() uint64 { return c.version }

// For returns the schema as owner sees it: the shared objects and its own TEMP
// ones. For(Shared) hides all TEMP objects. It allocates only if owner has some.
func (c *Catalog) For(owner Owner) *Catalog {
	if owner == c.owner || c.owner == Shared && len(c.ownedBy(owner)) == 0 {
		return c
	}
	return &Catalog{version: c.version, owner: owner, objects: c.objects}
}

// Table returns the named table, or nil if the name is free or is a view's.
func (c *Catalog) Table(name string) *Table {
	if o := c.find(name); o != nil {
		return o.table
	}
	return nil
}

// View returns the named view, or nil if the name is free or is a table's.
func (c *Catalog) View(name string) *View {
	if o := c.find(name); o != nil {
		return o.view
	}
	return nil
}

// Index returns the named index that CREATE INDEX made, and its table, or nils.
func (c *Catalog) Index(name string) (*Table, *Index) {
	for _, t := range slices.Backward(c.Tables()) {
		for _, x := range t.Indexes {
			if !x.IsConstraint() && SameName(x.Name, name) {
				return t, x
			}
		}
	}
	return nil, nil
}

// Tables lists the shared tables by name, and then the owner's TEMP ones.
func (c *Catalog) Tables() (tables []*Table) {
	for _, o := range c.visible() {
		if o.table != nil {
			tables = append(tables, o.table)
		}
	}
	return tables
}

// Views lists the shared views by name, and then the owner's TEMP ones.
func (c *Catalog) Views() (views []*View) {
	for _, o := range c.visible() {
		if o.view != nil {
			views = append(views, o.view)
		}
	}
	return views
}

// Has reports whether owner itself has a table or a view of this name.
func (c *Catalog) Has(owner Owner, name string) bool {
	_, found := c.search(owner, name)
	return found
}

// A Reference is a foreign key with the table that has it.
type Reference struct {
	Child *Table
	Key   *ForeignKey
}

// References lists the foreign keys that refer to parent, its own among them.
// A key refers only to a table of its own table's owner.
func (c *Catalog) References(parent *Table) (references []Reference) {
	for _, o := range c.ownedBy(parent.Owner) {
		if o.table == nil {
			continue
		}
		for i := range o.table.ForeignKeys {
			if key := &o.table.ForeignKeys[i]; SameName(key.Parent, parent.Name) {
				references = append(references, Reference{Child: o.table, Key: key})
			}
		}
	}
	return references
}

// WithTable returns a new version in which t replaces whatever had its owner and name.
func (c *Catalog) WithTable(t *Table) *Catalog {
	return c.replace(t.Owner, t.Name, &object{owner: t.Owner, name: t.Name, table: t})
}

// WithView returns a new version in which v replaces whatever had its owner and name.
func (c *Catalog) WithView(v *View) *Catalog {
	return c.replace(v.Owner, v.Name, &object{owner: v.Owner, name: v.Name, view: v})
}

// Without returns a new version that lacks the named table or view of owner.
func (c *Catalog) Without(owner Owner, name string) *Catalog { return c.replace(owner, name) }

func (c *Catalog) replace(owner Owner, name string, with ...*object) *Catalog {
	start, found := c.search(owner, name)
	end := start
	if found {
		end++
	}
	objects := slices.Concat(c.objects[:start], with, c.objects[end:])
	return &Catalog{version: lastVersion.Add(1), owner: c.owner, objects: objects}
}

func (o *object) compare(owner Owner, name string) int {
	if o.owner != owner {
		return cmp.Compare(o.owner, owner)
	}
	return compareNames(o.name, name)
}

func (c *Catalog) search(owner Owner, name string) (int, bool) {
	return slices.BinarySearchFunc(c.objects, name, func(o *object, name string) int { return o.compare(owner, name) })
}

func (c *Catalog) find(name string) *object {
	if i, found := c.search(c.owner, name); found {
		return c.objects[i]
	}
	if c.owner != Shared {
		if i, found := c.search(Shared, name); found {
			return c.objects[i]
		}
	}
	return nil
}

func (c *Catalog) ownedBy(owner Owner) []*object {
	start, _ := c.search(owner, "")
	end, _ := c.search(owner+1, "")
	return c.objects[start:end]
}

func (c *Catalog) visible() []*object {
	if c.owner == Shared {
		return c.ownedBy(Shared)
	}
	return slices.Concat(c.ownedBy(Shared), c.ownedBy(c.owner))
}
