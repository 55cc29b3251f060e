// Package fuzz takes altered statements of the sqllogictest files through the whole
// engine. Any may be refused, but none may meet an internal error or outlast its context.
package fuzz
