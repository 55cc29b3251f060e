package format

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/riffledb/riffle/vexec/types"
)

// AppendJSON appends v as JSON on one line. What JSON has no form for becomes a string.
func AppendJSON(dst []byte, v types.Value) []byte {
	switch id := v.Type.ID; {
	case v.IsNull():
		return append(dst, "null"...)
	case id == types.JSONID:
		start := len(dst)
		dst = append(dst, v.Text()...)
		for i, b := range dst[start:] {
			if b == '\n' || b == '\r' { // well-formed JSON has these only between its tokens
				dst[start+i] = ' '
			}
		}
		return dst
	case id == types.VarcharID:
		return AppendJSONString(dst, v.Text())
	case id == types.BooleanID, v.Type.IsExact(), id == types.DoubleID && math.Abs(v.Float64()) <= math.MaxFloat64:
		return v.Append(dst)
	}
	return AppendJSONString(dst, v.String())
}

// AppendJSONString appends s in quotes, with no more escapes than JSON demands.
func AppendJSONString(dst []byte, s string) []byte {
	if !utf8.ValidString(s) {
		s = strings.ToValidUTF8(s, "\uFFFD")
	}
	dst = append(dst, '"')
	for _, b := range []byte(s) {
		if b >= ' ' && b != '"' && b != '\\' {
			dst = append(dst, b)
		} else if at := strings.IndexByte("\"\\\b\f\n\r\t", b); at >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[at])
		} else {
			dst = fmt.Appendf(dst, `\u%04X`, b)
		}
	}
	return append(dst, '"')
}
