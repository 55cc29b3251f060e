package function

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func regexpFunctions() []definition {
	s, n := types.Varchar, types.BigInt
	return []definition{
		define("regexp_matches(s, pattern[, options])", "Whether the pattern matches anywhere. Also `~` and `REGEXP`.",
			withOptions(boolean, regexpMatches, s, s)...).alias("regexp_like"),
		define("regexp_full_match(s, pattern[, options])", "Whether it matches all of `s`. Also `SIMILAR TO`.",
			withOptions(boolean, regexpFullMatch, s, s)...),
		define("regexp_extract(s, pattern[, group][, options])",
			"The first match, or a group of it, or the empty string.",
			append(withOptions(text, regexpExtract, s, s, n), withOptions(text, regexpExtract, s, s)...)...),
		define("regexp_substr(s, pattern)", "The first match, or NULL.", withOptions(text, regexpSubstring, s, s)[0]),
		define("regexp_instr(s, pattern)", "Where the first match starts, from 1, or 0.",
			withOptions(integer, regexpPosition, s, s)[0]),
		define("regexp_count(s, pattern)", "The number of matches.", withOptions(integer, regexpCount, s, s)[0]),
		define("regexp_replace(s, pattern, new[, options])",
			"With the first match replaced, or with the option `g` all. In `new`, `\\1` is the first group.",
			withOptions(text, regexpReplace, s, s, s)...),
		define("regexp_escape(s)", "A pattern that matches `s` and nothing else.",
			rewriting(text, text, appendRegexpEscaped)),
	}
}

// An expression is a compiled regular expression with its options.
type expression struct {
	*regexp.Regexp
	// automaton is made when it is first needed.
	automaton *automaton
	global    bool
}

// withOptions returns overloads without and with a last argument of options. The pattern is the second.
func withOptions[R types.Native](
	result kind[R], f func(*row, *expression, []types.Value) R, params ...types.Type,
) []overload {
	count := len(params)
	run := func(r *row, args []types.Value) (value R) {
		key := r.scratch()
		if len(args) > count {
			key = append(key, args[count].Text()...)
		}
		r.buf = append(append(key, 0), args[1].Text()...)
		if e, ok := compiled(r, vector.AsString(r.buf), compileRegexp); ok {
			value = f(r, e, args[:count])
		}
		return value
	}
	checkConstant := func(s *Scalar, args []Arg) (err error) {
		if args[1].Known && len(args) == 2 {
			_, err = compileRegexp("\x00" + args[1].Value.Text())
			s.CanFail = false
		}
		return err
	}
	return []overload{
		fnValues(result, run, params...).refined(checkConstant),
		fnValues(result, run, append(params[:count:count], types.Varchar)...),
	}
}

// compileRegexp takes the options, a zero byte and the pattern.
func compileRegexp(key string) (*expression, error) {
	options, source, _ := strings.Cut(key, "\x00")
	e, flags, literal := &expression{}, "", false
	for _, option := range options {
		switch option {
		case 'i', 's':
			flags += "(?" + string(option) + ")"
		case 'c':
			flags += "(?-i)"
		case 'm', 'n', 'p':
			flags += "(?-s)"
		case 'l':
			literal = true
		case 'g':
			e.global = true
		case ' ', '\t', '\n':
		default:
			return nil, fault.New(fault.Invalid, "%q is not an option of regular expressions", option)
		}
	}
	if literal {
		source = regexp.QuoteMeta(source)
	}
	var err error
	if e.Regexp, err = regexp.Compile(flags + source); err != nil {
		return nil, fault.New(fault.Invalid, "bad regular expression: %s",
			brief(strings.TrimPrefix(err.Error(), "error parsing regexp: ")))
	}
	return e, nil
}

// matches tests a part of s or the whole. One expression is always asked the same way.
func (e *expression) matches(r *row, s string, whole bool) bool {
	if e.automaton == nil {
		e.automaton, r.err = newAutomaton(e.String(), whole)
	}
	return r.err == nil && e.automaton.matches(s)
}

func regexpMatches(r *row, e *expression, args []types.Value) int64 {
	return truth(e.matches(r, args[0].Text(), false))
}

func regexpFullMatch(r *row, e *expression, args []types.Value) int64 {
	return truth(e.matches(r, args[0].Text(), true))
}

func regexpExtract(r *row, e *expression, args []types.Value) string {
	s := args[0].Text()
	var group int64
	if len(args) == 3 {
		group = args[2].Int64()
	}
	if group < 0 || group > 9 {
		r.fail(fault.Invalid, "the group of regexp_extract must be from 0 to 9")
		return ""
	}
	if !e.matches(r, s, false) {
		return ""
	}
	return submatch(s, e.FindStringSubmatchIndex(s), int(group))
}

func submatch(s string, match []int, group int) string {
	if 2*group >= len(match) || match[2*group] < 0 {
		return ""
	}
	return s[match[2*group]:match[2*group+1]]
}

func regexpSubstring(r *row, e *expression, args []types.Value) string {
	match := e.FindStringIndex(args[0].Text())
	if match == nil {
		r.null()
	}
	return submatch(args[0].Text(), match, 0)
}

func regexpPosition(_ *row, e *expression, args []types.Value) int64 {
	match := e.FindStringIndex(args[0].Text())
	if match == nil {
		return 0
	}
	return runeCount(args[0].Text()[:match[0]]) + 1
}

func regexpCount(_ *row, e *expression, args []types.Value) int64 {
	return int64(len(e.FindAllStringIndex(args[0].Text(), -1)))
}

func regexpReplace(r *row, e *expression, args []types.Value) string {
	s, limit := args[0].Text(), 1
	if e.global {
		limit = -1
	}
	if !e.matches(r, s, false) {
		return s
	}
	replaced, done := r.scratch(), 0
	for _, match := range e.FindAllStringSubmatchIndex(s, limit) {
		replaced = appendExpanded(r, append(replaced, s[done:match[0]]...), args[2].Text(), s, match)
		if done = match[1]; r.err != nil {
			return ""
		}
	}
	return r.keep(append(replaced, s[done:]...))
}

func appendExpanded(r *row, dst []byte, template, s string, match []int) []byte {
	for r.fits(int64(len(dst)), 1) {
		plain, rest, found := strings.Cut(template, `\`)
		switch dst = append(dst, plain...); {
		case !found:
			return dst
		case strings.HasPrefix(rest, `\`):
			dst = append(dst, '\\')
		case rest != "" && isDigit(rest[0]) && int(rest[0]-'0') < len(match)/2:
			dst = append(dst, submatch(s, match, int(rest[0]-'0'))...)
		default:
			r.fail(fault.Invalid, `a \ in a replacement must be followed by another, or by the number of a group`)
			return dst
		}
		template = rest[1:]
	}
	return dst
}

func appendRegexpEscaped(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < utf8.RuneSelf && c != '_' && !isAlphanumeric(c) {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return dst
}

func isAlphanumeric(c byte) bool { return isDigit(c) || (c|0x20)-'a' < 26 }
