package compat

import (
	"database/sql"
	"reflect"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	_ "github.com/riffledb/riffle/driver"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type person struct {
	ID     int64
	Name   string
	Email  sql.NullString
	Joined time.Time
	Admin  bool `db:"is_admin"`
}

func TestSqlx(t *testing.T) {
	db, err := sqlx.Connect("riffle", ":memory:")
	must(t, err)
	defer func() { must(t, db.Close()) }()
	db.MustExec("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, email TEXT, joined DATE, is_admin BOOLEAN)")

	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	people := []person{
		{1, "Ada", sql.NullString{String: "ada@example.com", Valid: true}, day, true},
		{ID: 2, Name: "Bo", Joined: day},
		{ID: 3, Name: "Cy", Joined: day.AddDate(0, 0, 1)},
	}
	const insert = "INSERT INTO people (name, email, joined, is_admin) VALUES (:name, :email, :joined, :is_admin)"
	tx := db.MustBegin()
	_, err = tx.NamedExec(insert, people)
	must(t, err)
	must(t, tx.Commit())

	var all []person
	must(t, db.Select(&all, "SELECT * FROM people ORDER BY id"))
	equal(t, all, people)

	query, args, err := sqlx.In("SELECT name FROM people WHERE id IN (?) AND joined = ? ORDER BY 1", []int{2, 3}, day)
	must(t, err)
	var names []string
	must(t, db.Select(&names, db.Rebind(query), args...))
	equal(t, names, []string{"Bo"})

	byName, err := db.PrepareNamed("SELECT * FROM people WHERE name = :name")
	must(t, err)
	var one person
	must(t, byName.Get(&one, map[string]any{"name": "Cy"}))
	equal(t, one, people[2])
	equal(t, byName.Get(&one, person{Name: "Di"}), sql.ErrNoRows)

	totals := map[string]any{}
	must(t, db.QueryRowx("SELECT count(*) AS n, sum(id) AS total, max(name) AS last FROM people").MapScan(totals))
	equal(t, totals, map[string]any{"n": int64(3), "total": int64(6), "last": "Cy"})
}
