package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	riffle "github.com/riffledb/riffle/driver"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()

	_, err = db.Exec(`CREATE TABLE sales (id INTEGER PRIMARY KEY, city TEXT NOT NULL, amount DECIMAL(10,2));
		INSERT INTO sales (city, amount) VALUES ('Oslo', 12.50), ('Lima', 7), ('Oslo', 30)`)
	check(err)

	var total string
	check(db.QueryRow("SELECT sum(amount) FROM sales WHERE city = ?", "Oslo").Scan(&total))
	fmt.Println(total)
	// Output: 42.50
}

func ExampleError() {
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()

	_, err = db.Exec(`CREATE TABLE users (email TEXT UNIQUE);
INSERT INTO users VALUES ('a@example.com'), ('a@example.com')`)
	if e, ok := errors.AsType[*riffle.Error](err); ok && e.Code == riffle.CodeUnique {
		fmt.Println(e.Constraint, "failed on line", e.Line)
	}
	// Output: users_email_key failed on line 2
}

func ExampleAppender() {
	ctx := context.Background()
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()
	conn, err := db.Conn(ctx)
	check(err)
	defer func() { check(conn.Close()) }()
	_, err = conn.ExecContext(ctx, "CREATE TABLE readings (id INTEGER PRIMARY KEY, sensor TEXT, value DOUBLE)")
	check(err)

	appender, err := riffle.NewAppender(ctx, conn, "readings", "sensor", "value")
	check(err)
	for i := range 1000 {
		check(appender.Append("roof", float64(i)/10))
	}
	check(appender.Close())

	var peak float64
	check(db.QueryRow("SELECT max(value) FROM readings").Scan(&peak))
	fmt.Println(peak)
	// Output: 99.9
}

func ExampleQueryArrow() {
	ctx := context.Background()
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()
	conn, err := db.Conn(ctx)
	check(err)
	defer func() { check(conn.Close()) }()

	records, err := riffle.QueryArrow(ctx, conn, "SELECT i * i AS square FROM generate_series(1, ?) g(i)", 4)
	check(err)
	defer records.Release()
	for records.Next() {
		fmt.Println(records.RecordBatch().Column(0).(*array.Int64).Int64Values())
	}
	check(records.Err())
	// Output: [1 4 9 16]
}

func ExampleInsertArrow() {
	ctx := context.Background()
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()
	conn, err := db.Conn(ctx)
	check(err)
	defer func() { check(conn.Close()) }()
	_, err = conn.ExecContext(ctx, "CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT)")
	check(err)

	schema := arrow.NewSchema([]arrow.Field{{Name: "name", Type: arrow.BinaryTypes.String}}, nil)
	records := array.NewJSONReader(strings.NewReader(`{"name": "Rex"} {"name": "Tom"}`), schema)
	defer records.Release()
	rows, err := riffle.InsertArrow(ctx, conn, "pets", records)
	check(err)
	fmt.Println(rows)
	// Output: 2
}

func ExampleRegisterFunc() {
	db, err := sql.Open("riffle", ":memory:")
	check(err)
	defer func() { check(db.Close()) }()

	words := func(s string) int { return len(strings.Fields(s)) }
	check(riffle.RegisterFunc(db, riffle.Func{Name: "words", Impl: words, Deterministic: true}))

	var count int
	check(db.QueryRow("SELECT words('a swift shallow stream')").Scan(&count))
	fmt.Println(count)
	// Output: 4
}

func ExampleBackup() {
	dir, err := os.MkdirTemp("", "backup")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	db, err := sql.Open("riffle", dir+"/live")
	check(err)
	defer func() { check(db.Close()) }()
	_, err = db.Exec("CREATE TABLE notes AS SELECT 'keep me' AS note")
	check(err)

	check(riffle.Backup(context.Background(), db, dir+"/copy"))

	copied, err := sql.Open("riffle", dir+"/copy?mode=ro")
	check(err)
	defer func() { check(copied.Close()) }()
	var note string
	check(copied.QueryRow("SELECT note FROM notes").Scan(&note))
	fmt.Println(note)
	// Output: keep me
}
