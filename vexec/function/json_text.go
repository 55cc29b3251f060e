package function

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/riffledb/riffle/vexec/types"
)

func trimJSON(doc string) string { return strings.Trim(doc, " \t\r\n") }

// AppendJSON appends v as to_json writes it.
func AppendJSON(dst []byte, v types.Value) []byte {
	switch t := v.Type; {
	case v.IsNull():
		return append(dst, "null"...)
	case t == types.JSON:
		return appendMinified(dst, v.Text())
	case t == types.Varchar:
		return appendQuoted(dst, v.Text())
	case t == types.Blob:
		return appendQuoted(dst, v.String())
	case t == types.Double && !(math.Abs(v.Float64()) <= math.MaxFloat64):
		return append(dst, "null"...) // JSON has no way to write it
	case t.Scale > 0:
		if dst = bytes.TrimRight(v.Append(dst), "0"); dst[len(dst)-1] == '.' {
			dst = append(dst, '0')
		}
		return dst
	case countable(t):
		return v.Append(dst)
	}
	return append(v.Append(append(dst, '"')), '"')
}

const (
	jsonEscaped = "\"\\\b\f\n\r\t/"
	jsonEscapes = `"\bfnrt/`
)

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if at := strings.IndexByte(jsonEscaped, c); at >= 0 {
			dst = append(dst, '\\', jsonEscapes[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		}
	}
	return append(dst, '"')
}

// appendUnquoted appends the text of a JSON string, given with its quotes.
func appendUnquoted(dst []byte, quoted string) []byte {
	rest := strings.TrimSuffix(quoted[1:], `"`)
	for {
		plain, escape, _ := strings.Cut(rest, `\`)
		if dst = append(dst, plain...); escape == "" {
			return dst
		}
		if at := strings.IndexByte(jsonEscapes, escape[0]); at >= 0 {
			dst, rest = append(dst, jsonEscaped[at]), escape[1:]
			continue
		}
		var char rune
		if char, rest = cutCodeUnit(escape); utf16.IsSurrogate(char) && strings.HasPrefix(rest, `\u`) {
			low, after := cutCodeUnit(rest[1:])
			if char = utf16.DecodeRune(char, low); char != utf8.RuneError {
				rest = after
			}
		}
		dst = utf8.AppendRune(dst, char)
	}
}

// cutCodeUnit reads the uXXXX of an escape.
func cutCodeUnit(s string) (rune, string) {
	end := min(5, len(s))
	unit, _ := strconv.ParseUint(s[1:end], 16, 16)
	return rune(unit), s[end:]
}

// stringEnd returns the place after the JSON string that opens at doc[start].
func stringEnd(doc string, start int) int {
	for i := start + 1; i < len(doc); i++ {
		switch doc[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(doc)
}

// appendMinified appends doc without the space between its tokens.
func appendMinified(dst []byte, doc string) []byte {
	for i := 0; i < len(doc); i++ {
		if c := doc[i]; c == '"' {
			end := stringEnd(doc, i)
			dst, i = append(dst, doc[i:end]...), end-1
		} else if c > ' ' {
			dst = append(dst, c)
		}
	}
	return dst
}
