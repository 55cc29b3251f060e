// Package ddl carries out CREATE, ALTER and DROP within a transaction, and spells
// the catalog as the statements that would make it again.
//
// Every change is checked against the rows that exist, so no constraint is ever
// on a table that breaks it. Start reading at editor.go.
//
// It is part of Riffle's engine and is not offered as an API.
package ddl
