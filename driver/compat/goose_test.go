package compat

import (
	"context"
	"database/sql"
	"testing"
	"testing/fstest"

	"github.com/pressly/goose/v3"
)

var migrations = fstest.MapFS{
	"1_users.sql": {Data: []byte(`-- +goose Up
CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
INSERT INTO users (name) VALUES ('Ada');
-- +goose Down
DROP TABLE users;
`)},
	"2_index.sql": {Data: []byte(`-- +goose NO TRANSACTION
-- +goose Up
CREATE UNIQUE INDEX users_name ON users (name);
VACUUM;
-- +goose Down
DROP INDEX users_name;
`)},
	"3_bad.sql": {Data: []byte(`-- +goose Up
CREATE TABLE half (a INTEGER);
INSERT INTO users (name) VALUES ('Ada');
`)},
}

func openDatabase(t *testing.T) *sql.DB {
	db, err := sql.Open("riffle", t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func objects(t *testing.T, db *sql.DB) (names string) {
	must(t, db.QueryRow("SELECT string_agg(name, ' ' ORDER BY name) FROM sqlite_master").Scan(&names))
	return names
}

func TestGooseProvider(t *testing.T) {
	db, ctx := openDatabase(t), context.Background()
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, migrations)
	must(t, err)
	if _, err := provider.Up(ctx); err == nil {
		t.Fatal("the bad migration passed")
	}
	equal(t, objects(t, db), "goose_db_version users users_name")
	statuses, err := provider.Status(ctx)
	must(t, err)
	equal(t, []goose.State{statuses[1].State, statuses[2].State}, []goose.State{goose.StateApplied, goose.StatePending})
	equal(t, statuses[1].AppliedAt.IsZero(), false)
	_, err = provider.DownTo(ctx, 0)
	must(t, err)
	equal(t, objects(t, db), "goose_db_version")
}

func TestGooseFunctions(t *testing.T) {
	db := openDatabase(t)
	goose.SetBaseFS(migrations)
	goose.SetLogger(goose.NopLogger())
	must(t, goose.SetDialect("sqlite3"))
	must(t, goose.UpTo(db, ".", 2))
	must(t, goose.Status(db, "."))
	must(t, goose.Down(db, "."))
	version, err := goose.GetDBVersion(db)
	must(t, err)
	equal(t, version, 1)
	equal(t, objects(t, db), "goose_db_version users")
}
