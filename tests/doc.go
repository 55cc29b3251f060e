// Package tests checks Riffle as a whole, through database/sql.
//
// Answers are tested by the sqllogictest files under testdata, each of which
// runs with runtime filters on, off and forced to each kind, and with spilling
// forced. To add a case, add a record to the file of its topic; the format is
// described in package sqllogic. The module in peers compares Riffle with DuckDB
// and SQLite.
package tests
