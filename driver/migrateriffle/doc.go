// Package migrateriffle lets golang-migrate use Riffle.
//
//	import _ "github.com/riffledb/riffle/driver/migrateriffle"
//
//	m, err := migrate.New("file://migrations", "riffle://shop.riffle")
//
// What follows riffle:// is a data source name, which may also have the keys
// x-migrations-table and x-no-tx-wrap; see [Config]. This is a module of its own,
// so that programs without golang-migrate need not download it.
package migrateriffle
