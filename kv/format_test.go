package kv

import (
	"archive/zip"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"testing"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec/types"
)

// The fixture is a promise to users. A change that cannot read it needs a new format version, not a new fixture.
const fixturePath = "testdata/format1.zip"

var rewrite = flag.Bool("rewrite", false, "make the fixture of a format that has not been released")

const fixtureRows = 2500 // more than a block

// fixtureColumns cover every type and every encoding of a chunk. The last is added after the rows.
var fixtureColumns = []func(n int64) types.Value{
	func(n int64) types.Value { return integer(3 * n) },
	func(n int64) types.Value { return types.NewBool(n%3 == 0) },
	func(n int64) types.Value { return types.NewInt64(types.TinyInt, n%256-128) },
	func(int64) types.Value { return types.NewInt64(types.SmallInt, -7) },
	func(n int64) types.Value { return integer([]int64{math.MinInt64, math.MaxInt64, -n, n}[n/1024&3]) },
	func(n int64) types.Value {
		return types.NewInt128(types.HugeInt, types.Int128{Hi: n - 9, Lo: uint64(n % 5)})
	},
	func(n int64) types.Value { return types.NewDouble(float64(n%50-20) / 100) },
	func(n int64) types.Value { return types.NewDouble([]float64{math.Pi, math.Inf(-1), 1e-300}[n%3]) },
	func(n int64) types.Value { return types.NewInt64(types.Decimal(12, 2), n*n) },
	func(n int64) types.Value { return types.NewInt128(types.Decimal(38, 4), types.Int128From(-n)) },
	func(n int64) types.Value { return text(fmt.Sprint("Kind ", n%7)) },
	func(n int64) types.Value {
		return text(fmt.Sprint("the same few words around a number, ", n, ", and after it"))
	},
	func(n int64) types.Value {
		return types.NewString(types.Blob, string([]byte{byte(n), 0, byte(n >> 8)}))
	},
	func(n int64) types.Value { return types.NewInt64(types.Date, 19_000+n/30) },
	func(n int64) types.Value { return types.NewInt64(types.Time, n%60*1e6) },
	func(n int64) types.Value { return types.NewInt64(types.Timestamp, 17e14+n*1e6) },
	func(n int64) types.Value {
		return types.NewInt128(types.Interval, types.Int128{Hi: n % 9 * 86400e6, Lo: uint64(n % 9)})
	},
	func(n int64) types.Value { return types.NewInt128(types.UUID, types.Int128{Hi: -n, Lo: 1 << 63}) },
	func(n int64) types.Value { return types.NewString(types.JSON, fmt.Sprintf(`{"n":%d}`, n%3)) },
	func(int64) types.Value { return types.NullOf(types.Varchar) },
	func(int64) types.Value { return text("backfilled") },
}

func fixtureRow(n int64) (row []types.Value) {
	for col, value := range fixtureColumns {
		if row = append(row, value(n)); col%2 == 1 && (n+int64(col))%11 == 0 {
			row[col] = types.NullOf(row[col].Type)
		}
	}
	return row
}

func fixtureTable() *catalog.Table {
	def := &catalog.Table{
		Name: "everything",
		Indexes: []*catalog.Index{
			{Name: "rising", Kind: catalog.PrimaryKey, Columns: []int{0}},
			{Name: "blob", Kind: catalog.UniqueConstraint, Columns: []int{12}},
			{Name: "wide", Kind: catalog.UniqueIndex, Columns: []int{5}},
			{Name: "mixed", Columns: []int{6, 16, 2}},
		},
		Checks: []catalog.Check{{Name: "positive", SQL: "c0 >= 0"}},
		ForeignKeys: []catalog.ForeignKey{{
			Name: "up", Columns: []int{19}, Parent: "other", ParentColumns: []string{"id"},
			OnDelete: catalog.Cascade, OnUpdate: catalog.SetNull, Deferred: true,
		}},
	}
	for col, value := range fixtureColumns {
		t := value(0).Type
		column := catalog.Column{Name: fmt.Sprint("c", col), Type: t, Backfill: types.NullOf(t)}
		def.Columns = append(def.Columns, column)
	}
	key := &def.Columns[0]
	key.TypeName, key.NotNull, key.Numbering = "INTEGER", true, catalog.AutoIncrement
	def.Columns[10].NoCase, def.Columns[10].Default = true, "'none'"
	def.Columns[len(def.Columns)-1].Backfill = text("backfilled")
	return def
}

var fixtureView = catalog.View{Name: "few", Columns: []string{"id"}, SQL: "SELECT c0 FROM everything"}

func writeFixture(t *testing.T) {
	dir, def := t.TempDir(), fixtureTable()
	db, last := mustOpen(t, Options{Path: dir}), len(def.Columns)-1
	narrow := create(t, db, def.WithoutColumn(last))
	remove := func(id int64) func(*Tx) error { return func(tx *Tx) error { return wasFound(tx.Delete(def, id)) } }
	fold := func(thorough bool) func(*Tx) error {
		return func(tx *Tx) error { _, err := tx.fold(tx.state.table(def.ID), thorough); return err }
	}
	for _, step := range []func(*Tx) error{
		func(tx *Tx) error {
			def = narrow
			return load(tx, def, 0, fixtureRows, func(n int64) []types.Value { return fixtureRow(n)[:last] })
		},
		remove(10), fold(true), // leaves a gap in the row IDs
		remove(20), fold(false), // leaves a mark
		func(tx *Tx) (err error) {
			wide := def.Clone()
			wide.Columns = append(wide.Columns, fixtureTable().Columns[last])
			def, err = tx.AlterTable(wide)
			return err
		},
		remove(30),
		func(tx *Tx) error { return wasFound(tx.Update(def, 40, fixtureRow(fixtureRows))) },
		func(tx *Tx) error { _, err := tx.Insert(def, fixtureRow(fixtureRows+1)); return err },
		func(tx *Tx) error { _, err := tx.Insert(def, fixtureRow(fixtureRows+2)); return err },
		remove(fixtureRows + 1),
		func(tx *Tx) error { return tx.CreateView(&fixtureView) },
	} {
		must(t, transact(db, step))
	}
	must(t, db.Close())
	file, err := os.Create(fixturePath)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, archive.AddFS(os.DirFS(dir)))
	must(t, archive.Close())
	must(t, file.Close())
}

func TestOpensFormat1(t *testing.T) {
	if *rewrite {
		writeFixture(t)
	}
	archive, err := zip.OpenReader(fixturePath)
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, archive))
	must(t, archive.Close())
	s := snapshot(t, mustOpen(t, Options{Path: dir}))
	must(t, checkSound(s))

	def := s.Catalog().Table("everything")
	want := &modelTable{rows: map[int64][]types.Value{}}
	for n := range int64(fixtureRows + 2) {
		if n != 10 && n != 20 && n != 30 && n != 40 {
			want.rows[3*n] = fixtureRow(n)
		}
	}
	must(t, want.verify(s, def, rand.New(rand.NewPCG(1, 1))))
	got, distinct := s.GreatestNumber(def), s.Statistics(def).Columns[10].Distinct
	if got != 3*(fixtureRows+2) || distinct != 7 {
		t.Errorf("the greatest number is %d and the sketch gives %d", got, distinct)
	}

	described, view := def.Clone(), *s.Catalog().View("few")
	described.ID, view.ID = 0, 0
	for i := range described.Columns {
		described.Columns[i].ID = 0
	}
	for _, x := range described.Indexes {
		x.ID = 0
	}
	if !reflect.DeepEqual(described, fixtureTable()) || !reflect.DeepEqual(view, fixtureView) {
		t.Errorf("got table %+v and view %+v", described, view)
	}
}
