package catalog

import (
	"reflect"
	"slices"
	"testing"
)

func TestNamesIgnoreCaseAndTempHidesShared(t *testing.T) {
	const owner = Owner(3)
	shared := &Table{Name: "Ärger", Indexes: []*Index{{Name: "pk", Kind: PrimaryKey}, {Name: "ByDay"}}}
	temp := &View{Name: "ärger", Owner: owner}
	before := New([]*Table{shared, {Name: "a"}}, nil)
	c := before.WithView(temp)

	if c.Table("ÄRGER") != shared || c.View("ärger") != nil || c.For(owner+1).Table("ärger") != shared {
		t.Error("others do not see just the shared table")
	}
	if own := c.For(owner); own.Table("Ärger") != nil || own.View("Ärger") != temp || len(own.Tables()) != 2 {
		t.Error("the owner does not see its view in the table's place")
	}
	if table, x := c.Index("byday"); table != shared || x != shared.Indexes[1] {
		t.Error("the index was not found")
	}
	if _, x := c.Index("pk"); x != nil {
		t.Error("a constraint was found as an index")
	}
	after := c.Without(Shared, "ÄRGER")
	if after.Has(Shared, "Ärger") || !after.Has(owner, "Ärger") ||
		!c.Has(Shared, "Ärger") || before.Has(owner, "Ärger") {
		t.Error("a change reached the wrong owner or version")
	}
	if c.Version() == before.Version() || c.Version() == before.WithView(temp).Version() {
		t.Error("two changes share a version")
	}
}

func TestReferencesStayWithinAnOwner(t *testing.T) {
	parent := &Table{Name: "p", ForeignKeys: []ForeignKey{{Name: "self", Parent: "p"}}}
	child := &Table{Name: "c", ForeignKeys: []ForeignKey{{Name: "other", Parent: "q"}, {Name: "up", Parent: "P"}}}
	temp := &Table{Name: "t", Owner: 1, ForeignKeys: []ForeignKey{{Name: "temp", Parent: "p"}}}
	got := New([]*Table{parent, child, temp}, nil).References(parent)
	if !slices.Equal(got, []Reference{{child, &child.ForeignKeys[1]}, {parent, &parent.ForeignKeys[0]}}) {
		t.Errorf("got %+v", got)
	}
}

func TestWithoutColumn(t *testing.T) {
	describe := func() *Table {
		return &Table{
			Columns: []Column{{Name: "a"}, {Name: "b"}, {Name: "c"}},
			Indexes: []*Index{
				{Name: "ab", Columns: []int{0, 1}}, {Name: "ca", Kind: UniqueIndex, Columns: []int{2, 0}},
			},
			ForeignKeys: []ForeignKey{{Name: "b", Columns: []int{1}}, {Name: "c", Columns: []int{2}}},
		}
	}
	original := describe()
	got := original.WithoutColumn(original.Column("B"))
	want := &Table{
		Columns:     []Column{{Name: "a"}, {Name: "c"}},
		Indexes:     []*Index{{Name: "ca", Kind: UniqueIndex, Columns: []int{1, 0}}},
		ForeignKeys: []ForeignKey{{Name: "c", Columns: []int{1}}},
	}
	if !reflect.DeepEqual(got, want) || got.UniqueOn([]int{0, 1}) != got.Indexes[0] {
		t.Errorf("got %+v", got)
	}
	if !reflect.DeepEqual(original, describe()) {
		t.Error("the original was changed")
	}
}
