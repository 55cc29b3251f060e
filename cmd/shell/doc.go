// Command shell is Riffle's command line: a prompt on a terminal, and otherwise a
// runner of SQL from -c or standard input.
//
//	riffle [DSN] [-c SQL] [-csv | -json | -markdown] [-readonly] [-demo] [-version]
//
// It uses package driver alone, like any other program. Start reading at
// main.go, then shell.go. docs/shell.md is its manual.
package main
