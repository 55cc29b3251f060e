// Package store runs Pebble safely inside someone else's process.
//
// It holds the options and the latching file system that keep Pebble from
// logging, exiting or stalling, and turns its errors into Riffle's. It gives no
// meaning to keys. Start reading at store.go.
//
// It is part of Riffle's engine and is not offered as an API.
package store
