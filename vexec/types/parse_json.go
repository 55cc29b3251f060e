package types

import (
	"encoding/json"
	"unicode/utf8"
	"unsafe"
)

// ValidJSON reports whether s is one well-formed JSON value.
func ValidJSON(s string) bool {
	return json.Valid(unsafe.Slice(unsafe.StringData(s), len(s))) && utf8.ValidString(s)
}
