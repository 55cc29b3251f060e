package main

import (
	"context"
	"database/sql"
	"errors"
	"log"
	"strings"

	riffle "github.com/riffledb/riffle/driver"
)

// The examples may use these packages.
var _, _ = errors.New, strings.Fields

// try runs an example of a page on a database of its own.
func try(page string, example func(context.Context, *sql.DB) error) bool {
	db, err := sql.Open(riffle.Name, ":memory:")
	if err == nil {
		_, err = db.Exec("CREATE TABLE readings (id INTEGER PRIMARY KEY, sensor TEXT, value DOUBLE)")
	}
	if err == nil {
		err = errors.Join(example(context.Background(), db), db.Close())
	}
	if err != nil {
		log.Fatalf("%s: %v", page, err)
	}
	return true
}
