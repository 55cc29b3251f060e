// Package driver is Riffle's Go API: a [database/sql] driver named "riffle", and
// what that package has no words for.
//
//	import _ "github.com/riffledb/riffle/driver"
//
//	db, err := sql.Open("riffle", "shop.riffle?memory_limit=256MB")
//
// The data source name is a folder, or ":memory:", with optional settings after a
// question mark. All connections of one [sql.DB] share its ":memory:" database,
// and all that name one folder share its store.
//
// Values come back as bool, int64, float64, string, []byte or a UTC [time.Time].
// DECIMAL, UUID, JSON and INTERVAL are strings, as is a HUGEINT that does not fit
// an int64. Every failure is an [*Error].
//
// Beyond database/sql there are the [Appender] for bulk rows, [QueryArrow] and
// [InsertArrow], functions written in Go ([RegisterFunc]) and [Backup].
//
// Start reading at connector.go.
package driver
