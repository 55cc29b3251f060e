// Package memory is the page pool that memory_limit bounds.
//
// Hash tables, sort runs and cached chunks take pointer-free pages from an
// [Account], which draws on one [Pool] for the database. Large pages lie outside
// the Go heap where the system allows it, so they neither count double through
// the collector nor change its pace for the host. Start reading at account.go.
//
// It is part of Riffle's engine and is not offered as an API.
package memory
