package fuzz

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	riffle "github.com/riffledb/riffle/driver"
)

// Changed bytes seldom get past the parser, so a mutator exchanges whole tokens and
// brackets for others of their kind.
type mutator struct {
	random    *rand.Rand
	donors    [][]string // the statements of one file, whose names exist
	functions []string
}

var tokenPattern = regexp.MustCompile(`[XxEe]?'(?:[^']|'')*'|"[^"]*"|\d[\w.]*|[\w$]+|[-+*/%<>=!|:~^&]+|\S`)

func tokenize(text string) []string { return tokenPattern.FindAllString(text, -1) }

var (
	keywords = riffle.Keywords()
	values   = strings.Split(`NULL;0;-1;1;2;64;2049;0.0;-0.5;1e308;true;'';'a';'%';'é';'$';'{}';'[1]';X'FF';count(*);
		9223372036854775807;-9223372036854775808;170141183460469231731687303715884105727;2147483648;random();
		99999999999999999999.999999999999999999;'nan'::DOUBLE;'-inf'::DOUBLE;NULL::TEXT;NULL::INTEGER;(-128)::TINYINT;
		DATE '0001-01-01';DATE '9999-12-31';TIME '24:00:00';TIMESTAMP '2024-02-29 23:59:59.999999';INTERVAL 0 DAY;
		INTERVAL '-2147483647 months';uuid();'null'::JSON;(1, 2);[1, NULL];row_number() OVER ();DEFAULT;*`, ";")
	// kinds lists tokens that can stand for each other.
	kinds = [][]string{
		{"+", "-", "*", "/", "//", "%", "^", "||", "&", "<<", "->", "->>"},
		{"=", "<", ">", "<=", ">=", "<>", "LIKE", "IS NOT DISTINCT FROM", "= ANY", "< ALL", "IN", "NOT IN"},
		{"AND", "OR", "AND NOT"},
		{"JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "SEMI JOIN", "ANTI JOIN", "ASOF JOIN", "JOIN LATERAL"},
		{"UNION", "EXCEPT", "INTERSECT", "UNION BY NAME"},
		{"ROWS", "RANGE", "GROUPS"}, {"PRECEDING", "FOLLOWING"}, {"WHERE", "HAVING", "QUALIFY"},
		{"SELECT", "SELECT DISTINCT", "SELECT *,"}, {"ROLLUP", "CUBE"}, {"EXISTS", "NOT EXISTS", ""},
		{"INTEGER", "BIGINT", "TINYINT", "HUGEINT", "DOUBLE", "DECIMAL(38, 37)", "VARCHAR", "TEXT", "BLOB", "BOOLEAN",
			"DATE", "TIME", "TIMESTAMP", "INTERVAL", "UUID", "JSON"},
	}
	beforeValues = strings.Fields("( , SELECT DISTINCT WHERE HAVING ON BY AND OR NOT WHEN THEN ELSE BETWEEN LIKE LIMIT " +
		"OFFSET DEFAULT + - * / // % || = < > <= >= <> !=")
	// In a wrapper, @ stands for a value of the statement.
	wrappers = []string{
		"(SELECT @)", "(SELECT max(@))", "(SELECT @ FROM range(2) LIMIT 1)", "(SELECT @ WHERE false)", "sum(@) OVER ()",
		"(SELECT count(*) FROM range(3) r(n) WHERE n < @ GROUP BY @)", "(@ IN (SELECT @ UNION SELECT NULL))", "min(@)",
		"(@ COLLATE NOCASE)", "@::TEXT", "TRY_CAST(@ AS DOUBLE)", "(-@)", "(@ IS NULL)", "CASE WHEN @ = @ THEN @ END",
		"coalesce(@, @)", "lag(@) OVER (ORDER BY @)", "grouping(@)", "(@, @)", "EXISTS (SELECT @ ORDER BY 1 OFFSET 1)",
	}
	// In a frame, @ stands for the statement.
	frames = []string{
		"@ LIMIT 0", "@ ORDER BY ALL LIMIT 2", "FROM (@) GROUP BY ALL", "SELECT count(*) FROM (@)", "(@) EXCEPT ALL (@)",
		"WITH w AS (@) FROM w NATURAL FULL JOIN w v", "FROM range(2) outside, LATERAL (@)", "EXPLAIN ANALYZE @",
		"CREATE TABLE made AS @; FROM made", "CREATE VIEW made AS @; FROM made", "SELECT EXISTS (@)", "DESCRIBE @",
		"WITH RECURSIVE w AS ((@) UNION FROM w) FROM w", "@ RETURNING *", "@; @", "SET debug_force_spill = true; @",
	}
)

func pick[T any](m *mutator, choices []T) T { return choices[m.random.IntN(len(choices))] }

func (m *mutator) mutate(text string) string {
	tokens := tokenize(text)
	for range 1 + m.random.IntN(2) {
		if len(tokens) > 0 {
			tokens = m.edit(tokens)
		}
	}
	if text = strings.Join(tokens, " "); m.random.IntN(4) == 0 && !strings.Contains(text, ";") {
		return strings.ReplaceAll(pick(m, frames), "@", text)
	}
	return text
}

func (m *mutator) edit(tokens []string) []string {
	if m.random.IntN(8) == 0 {
		start, end := m.run(tokens)
		donor := pick(m, m.donors)
		from, to := m.run(donor)
		return slices.Concat(tokens[:start], donor[from:to], tokens[end:])
	}
	for range 20 {
		i := m.random.IntN(len(tokens))
		if other, ok := m.substitute(tokens, i); ok {
			return slices.Concat(tokens[:i], tokenize(other), tokens[i+1:])
		}
	}
	return tokens
}

// run picks a bracket with all that it holds, or else a few tokens.
func (m *mutator) run(tokens []string) (start, end int) {
	start = m.random.IntN(len(tokens))
	if open := slices.Index(tokens[start:], "("); open >= 0 {
		start += open
		for depth, i := 0, start; i < len(tokens); i++ {
			if depth += strings.Count(tokens[i], "(") - strings.Count(tokens[i], ")"); depth == 0 {
				return start, i + 1
			}
		}
	}
	return start, min(start+m.random.IntN(5), len(tokens))
}

func (m *mutator) substitute(tokens []string, i int) (string, bool) {
	padded := slices.Concat([]string{""}, tokens, []string{""})
	before, after := padded[i], padded[i+2]
	for _, kind := range kinds {
		if slices.Contains(kind, tokens[i]) {
			return pick(m, kind), tokens[i] != "*" || !slices.Contains(beforeValues, before)
		}
	}
	switch {
	case !isValue(tokens[i]) || !slices.Contains(beforeValues, before) || after == ".":
		return "", false
	case after == "(":
		return pick(m, m.functions), true
	}
	switch m.random.IntN(4) {
	case 0:
		return strings.ReplaceAll(pick(m, wrappers), "@", tokens[i]), true
	case 1:
		other := pick(m, pick(m, [][]string{tokens, pick(m, m.donors)}))
		return other, isValue(other)
	}
	return pick(m, values), true
}

// isValue reports whether a token is a literal or a name.
func isValue(token string) bool {
	_, isKeyword := slices.BinarySearch(keywords, token)
	return !isKeyword && !strings.ContainsAny(token[:1], "()[]{},.;:-+*/%<>=!|~^&")
}
