//go:build pin

package install

// Pebble's errors library asks for a genproto so old that it holds a package which
// arrow-go takes from a newer module, and "go mod tidy" fails on the ambiguity in any
// program that imports Riffle. This import, which is never built, keeps a later
// genproto in go.mod.
import _ "google.golang.org/genproto/googleapis/type/date"
