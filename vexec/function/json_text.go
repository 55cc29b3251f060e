package function

import (
	"bytes"
	"iter"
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
	case t == types.Double:
		return appendJSONDouble(dst, v.Float64())
	case t.Scale > 0 && t.Precision <= 15: // DuckDB writes these by way of DOUBLE
		if dst = bytes.TrimRight(v.Append(dst), "0"); dst[len(dst)-1] == '.' {
			dst = append(dst, '0')
		}
		return dst
	case countable(t):
		return v.Append(dst)
	}
	return append(v.Append(append(dst, '"')), '"')
}

func appendJSONDouble(dst []byte, f float64) []byte {
	if size := math.Abs(f); size >= 1e21 || size < 1e-6 && size != 0 {
		digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', -1, 64), "e")
		power, _ := strconv.ParseInt(exponent, 10, 64)
		return strconv.AppendInt(append(append(dst, digits...), 'e'), power, 10)
	}
	if dst = strconv.AppendFloat(dst, f, 'f', -1, 64); f == math.Trunc(f) {
		dst = append(dst, ".0"...)
	}
	return dst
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

// appendMinified appends doc without the space between its tokens, and with
// each string and fraction in its usual spelling.
func appendMinified(dst []byte, doc string) []byte {
	for i := 0; i < len(doc); {
		end := i + 1
		switch c := doc[i]; {
		case c == '"':
			end = stringEnd(doc, i)
			dst = appendMinifiedString(dst, doc[i:end])
		case c == '-' || isDigit(c):
			end = valueEnd(doc, i)
			dst = appendMinifiedNumber(dst, doc[i:end])
		case c > ' ':
			dst = append(dst, c)
		}
		i = end
	}
	return dst
}

func appendMinifiedString(dst []byte, quoted string) []byte {
	if !strings.Contains(quoted, `\`) {
		return append(dst, quoted...)
	}
	return appendQuoted(dst, unquote(quoted))
}

func appendMinifiedNumber(dst []byte, number string) []byte {
	if strings.ContainsAny(number, ".eE") {
		if f, _ := types.ParseDouble(number); !math.IsInf(f, 0) {
			return appendJSONDouble(dst, f)
		}
	}
	return append(dst, number...)
}

// unquote returns the text of a JSON string, given with its quotes.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return strings.TrimSuffix(quoted[1:], `"`)
	}
	return string(appendUnquoted(nil, quoted))
}

// valueEnd returns the place after the JSON value that starts at doc[start].
func valueEnd(doc string, start int) int {
	depth := 0
	for i := start; i < len(doc); i++ {
		switch c := doc[i]; {
		case c == '"':
			if i = stringEnd(doc, i) - 1; depth == 0 {
				return i + 1
			}
		case c == '{' || c == '[':
			depth++
		case depth == 0 && i > start && (c == ',' || c == '}' || c == ']' || c <= ' '):
			return i
		case c == '}' || c == ']':
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return len(doc)
}

// members yields the keys, in their quotes, and the values of an object, or the
// elements of an array with empty keys. doc has no space around it, and nor have they.
func members(doc string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if !isObject(doc) && !isArray(doc) {
			return
		}
		for i := skipPunctuation(doc, 1); i < len(doc)-1; {
			key := ""
			if isObject(doc) {
				key = doc[i:stringEnd(doc, i)]
				i = skipPunctuation(doc, i+len(key))
			}
			end := valueEnd(doc, i)
			if !yield(key, doc[i:end]) {
				return
			}
			i = skipPunctuation(doc, end)
		}
	}
}

func skipPunctuation(doc string, i int) int {
	for i < len(doc) && (doc[i] <= ' ' || doc[i] == ',' || doc[i] == ':') {
		i++
	}
	return i
}

func isObject(doc string) bool { return strings.HasPrefix(doc, "{") }
func isArray(doc string) bool  { return strings.HasPrefix(doc, "[") }
func isString(doc string) bool { return strings.HasPrefix(doc, `"`) }
