package generate

// In a template, {i} is an expression of the kind with that letter, {=} one of
// the template's own kind, and {~} one of a kind that is the same throughout the
// template. {a|b} is one of the texts.

// anyKind has the templates that give whatever kind they are given.
var anyKind = []string{
	"coalesce({=}, {=})", "nullif({=}, {=})", "CASE WHEN {b} THEN {=} ELSE {=} END",
	"CASE WHEN {b} THEN {=} WHEN {b} THEN {=} END", "CASE {i} WHEN 1 THEN {=} WHEN {i} THEN {=} ELSE {=} END",
	"{greatest|least}({=}, {=})", "if({b}, {=}, {=})",
}

const (
	comparators = "{=|<>|<|<=|>|>=}"
	dateParts   = "{year|quarter|month|week|day|dow|isodow|doy|isoyear|decade|century}"
	truncations = "{year|quarter|month|week|day|hour|minute|second}"
)

// scalars has the templates that give each kind, and cannot fail.
var scalars = map[kind][]string{
	integer: {
		"({i} + {i})", "({i} - {i})", "({i} * {2|3|-1|0})", "({i} % {2|3|-5|7})", "({i} // {2|3|-2})", "(- {i})",
		"abs({i})", "sign({i})::BIGINT", "({i} & {i})", "xor({i}::BIGINT, {i})", "({i} >> {0|1|3})", "({w} % {7|1000})",
		"{length|strlen|ascii}({s})", "{instr|levenshtein}({s}, {s})", "{b}::BIGINT", "{n}::BIGINT", "{d}::BIGINT",
		"TRY_CAST({s} AS SMALLINT)::BIGINT", "({t} - {t})", "date_part('" + dateParts + "', {t})",
		"extract({hour|minute|second|millisecond|year|week} FROM {m})", "{year|month|day|dayofweek|weekofyear}({t})",
		"date_diff('{year|quarter|month|week|day|hour}', {m}, {m})", "date_sub('{year|month|day}', {t}, {t})",
		"round({i}, {0|-1|-2})", "{gcd|greatest}({i}, {i})",
	},
	decimal: {
		"({n} + {n})", "({n} - {i})", "({n} * {2|0.5|-1.5|0.01})", "(- {n})", "abs({n})", "round({n}, {0|1|-1})",
		"{floor|ceil|trunc|round}({n})", "({n} % {2|0.3})", "{i}::DECIMAL(18,2)", "{d}::DECIMAL(18,1)",
		"TRY_CAST({n} AS DECIMAL(3,1))", "TRY_CAST({s} AS DECIMAL(6,2))", "{n}::DECIMAL(30,4)",
	},
	double: {
		"({d} + {d})", "({d} - {i})", "({d} * {2|-3|0.5})", "({i} / {2|4|-1})", "abs({d})",
		"{floor|ceil|round|trunc}({d})", "{i}::DOUBLE", "({d} % 2)",
	},
	text: {
		"({s} || {s})", "concat({s}, {i}, {s})", "concat_ws({s}, {s}, {s})", "{upper|lower|reverse|md5}({s})",
		"{trim|ltrim|rtrim}({s})", "{trim|ltrim|rtrim}({s}, {s})", "substr({s}, {i} % 6)",
		"substring({s} FROM {i} % 6 FOR {i} % 5)", "{left|right}({s}, {i} % 6)", "replace({s}, {s}, {s})",
		"repeat({s}, {i} % 3)", "{lpad|rpad}({s}, {0|1|4|6}, '{*|é-}')", "split_part({s}, '{,| |a}', {1|2|-1|5})",
		"translate({s}, 'aé', '{x|xy|}')", "regexp_replace({s}, '{[a-c]|^.|\\s+}', '{_|}'{|, 'g'})",
		"regexp_extract({s}, '{[a-z]+|\\d+}')", "{i}::VARCHAR", "{n}::VARCHAR", "{t}::VARCHAR", "{m}::VARCHAR",
		"{b}::VARCHAR", "{w}::VARCHAR", "({x} + 0)::VARCHAR", "({m} - {m})::VARCHAR", "{dayname|monthname}({t})",
		"strftime({m}, '{%Y-%m-%d|%H:%M:%S.%f|%j %U %W|%a %-d %b %y|%I %p}')", "printf('%5d/%s', {i}, {s})",
		"json_object('a', {i}, 'b', {s})::VARCHAR", "(json_array({s}, {i}) ->> {0|1|2})",
	},
	boolean: {
		"({~} " + comparators + " {~})", "({~} " + comparators + " {~})", "({i} " + comparators + " {i})",
		"({i} " + comparators + " {n})", "({d} " + comparators + " {i})", "({w} " + comparators + " {i})",
		"({t} " + comparators + " {m})", "({x} " + comparators + " {d})",
		"({b} AND {b})", "({b} OR {b})", "({b} AND {b})", "({b} OR {b})", "(NOT {b})", "({~} IS {|NOT }NULL)",
		"({~} IS {|NOT }DISTINCT FROM {~})", "({b} IS {|NOT }{TRUE|FALSE})", "({~} {|NOT }BETWEEN {~} AND {~})",
		"({~} {|NOT }IN ({~}, {~}, {~}))", "({i} {|NOT }IN (1, 2, 3, 5, 8, 12, 64{|, NULL}))",
		"({s} {|NOT }{LIKE|ILIKE} '{a%|%a|%b%|_|a_c|%|_%_|%a%b%|é%|}')", "({s} LIKE {s})",
		"{starts_with|ends_with|contains}({s}, {s})", "regexp_matches({s}, '{^a|b$|\\d|^$}')", "{isnan|isfinite}({x})",
	},
	date: {
		"({t} + ({i} % 400)::INTEGER)", "{m}::DATE", "date_trunc('" + truncations + "', {t})::DATE", "last_day({t})",
		"({t} {+|-} INTERVAL {1|11|13} MONTH)::DATE", "make_date(2024, 1 + abs({i}) % 12, 28)", "TRY_CAST({s} AS DATE)",
	},
	timestamp: {
		"({m} {+|-} INTERVAL ({i} % 100) {YEAR|MONTH|DAY|HOUR|SECOND})", "{t}::TIMESTAMP",
		"date_trunc('" + truncations + "', {m})", "time_bucket(INTERVAL {15 MINUTE|7 DAY|3 MONTH}, {m})",
		"({m} + ({m} - {m}))",
	},
	wide: {"{i}::BIGINT", "({w} // {2|3|-7})", "({w} & {w})", "(~ {w})", "TRY_CAST({x} AS BIGINT)", "epoch_us({m})"},
	wild: {"{w}::DOUBLE", "{d}", "abs({x})", "({x} {+|-|*} {x})", "{floor|ceil}({x})", "{n}::DOUBLE"},
	inexact: {
		"({n} / {3|0.7|-7})", "({i} / {3|7})", "sqrt(abs({d}))", "ln(1 + abs({i}))", "{sin|cos|atan|cbrt}({d})",
		"power({i} % 9, {2|3})", "epoch({m})", "round({d} / 3, 2)",
	},
}

// hazards may overflow or fail to cast. Both engines must then fail alike.
var hazards = []string{
	"({w} {+|-|*|//|%} {w})", "abs({w})", "{w}::{SMALLINT|TINYINT|DECIMAL(18,0)|DECIMAL(20,2)|HUGEINT}",
	"{x}::{BIGINT|DECIMAL(10,2)|DECIMAL(38,4)|BOOLEAN}", "{s}::{BIGINT|DOUBLE|DATE|BOOLEAN|DECIMAL(3,1)|TIMESTAMP}",
	"{n}::{DECIMAL(3,1)|TINYINT|DECIMAL(4,3)}", "({w}::HUGEINT * {w} * {w})", "({w} * {n})", "({w} + {n})",
	"{sqrt|ln|log10|asin}({d})", "({d} {/|%} {d})", "({i} {/|//|%} {i})", "({n} {/|%} {n})", "({w} << ({i} % 70))",
}

// aggregates has the templates whose result does not depend on the order of rows.
var aggregates = map[kind][]string{
	integer: {
		"count(*)", "count({~})", "count(DISTINCT {~})", "sum({i})", "sum(DISTINCT {i})", "bit_{and|or|xor}({i})",
	},
	decimal: {"sum({n})", "sum(DISTINCT {n})"},
	double:  {"sum({d})", "median({d})", "quantile_cont({i}, {0.25|0.5})"},
	boolean: {"bool_{and|or}({b})"},
	inexact: {
		"avg({i})", "avg({n})", "avg({d})", "avg(DISTINCT {i})", "sum({w})", "{stddev|var}_{samp|pop}({d})",
		"covar_{pop|samp}({d}, {i})",
	},
}

// anyKindAggregates give whatever kind they are given.
var anyKindAggregates = []string{"min({=})", "max({=})", "max({=})", "quantile_disc({=}, {0|0.3|0.5|1})"}
