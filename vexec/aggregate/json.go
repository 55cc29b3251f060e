package aggregate

import (
	"fmt"
	"math"

	"github.com/riffledb/riffle/vexec/types"
)

func appendJSON(dst []byte, value types.Value) []byte {
	switch t := value.Type; {
	case value.IsNull():
		return append(dst, "null"...)
	case t == types.Double && math.IsNaN(value.Float64()):
		return append(dst, "NaN"...)
	case t == types.Double && math.IsInf(value.Float64(), 1):
		return append(dst, "Infinity"...)
	case t == types.Double && math.IsInf(value.Float64(), -1):
		return append(dst, "-Infinity"...)
	case t == types.JSON || t == types.Boolean || t.IsNumeric():
		return value.Append(dst)
	}
	dst = append(dst, '"')
	for _, c := range []byte(value.String()) {
		switch {
		case c == '"' || c == '\\':
			dst = append(dst, '\\', c)
		case c >= '\b' && c <= '\r' && c != '\v':
			dst = append(dst, '\\', "btnvfr"[c-'\b'])
		case c < ' ':
			dst = fmt.Appendf(dst, `\u%04X`, c)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
