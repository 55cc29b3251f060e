// Package compat tests Riffle with libraries that need no adapter: sqlx, and goose
// with its sqlite3 dialect. It is a module of its own, so that Riffle does not depend on them.
package compat
