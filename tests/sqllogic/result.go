package sqllogic

import (
	"crypto/md5"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// readRows prints each value as the letter of its column says.
func readRows(rows *sql.Rows, letters string) ([][]string, error) {
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	if len(columns) != len(letters) {
		return nil, fmt.Errorf("got %d columns, want %d", len(columns), len(letters))
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var result [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(values))
		for i, v := range values {
			row[i] = format(v, letters[i], columns[i].DatabaseTypeName())
		}
		result = append(result, row)
	}
	return result, rows.Err()
}

func format(v any, letter byte, typeName string) string {
	if v == nil {
		return "NULL"
	}
	if truth, ok := v.(bool); ok && letter != 'T' {
		if v = 0; truth {
			v = 1
		}
	}
	text := asText(v, typeName)
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return "(empty)"
	case letter == 'T' || err != nil:
		return text
	case math.IsNaN(number) || math.IsInf(number, 0):
		return strings.ToLower(strings.TrimPrefix(text, "+"))
	case letter == 'R':
		text = strconv.FormatFloat(number, 'f', 3, 64)
	default:
		text, _, _ = strings.Cut(text, ".")
	}
	if strings.Trim(text, "-0.") == "" {
		return strings.TrimPrefix(text, "-")
	}
	return text
}

func asText(v any, typeName string) string {
	switch v := v.(type) {
	case []byte:
		return string(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		switch typeName {
		case "DATE":
			return v.Format(time.DateOnly)
		case "TIME":
			return v.Format("15:04:05.999999")
		}
		return v.Format("2006-01-02 15:04:05.999999")
	}
	return fmt.Sprint(v)
}

// zeroText prints text in an integer column as 0, as SQLite's own runner does.
func (r Record) zeroText(rows [][]string) {
	for _, row := range rows {
		for i, value := range row {
			if _, err := strconv.ParseFloat(value, 64); err != nil && r.Types[i] == 'I' && value != "NULL" {
				row[i] = "0"
			}
		}
	}
}

// compare checks printed rows against the record's result.
func (r Record) compare(rows [][]string) error {
	if r.Sort == "rowsort" {
		slices.SortFunc(rows, slices.Compare)
	}
	got := slices.Concat(rows...)
	if r.Sort == "valuesort" {
		slices.Sort(got)
	}
	if len(r.Result) == 1 && strings.Contains(r.Result[0], " values hashing to ") {
		hash := fmt.Sprintf("%d values hashing to %x", len(got), md5.Sum([]byte(strings.Join(got, "\n")+"\n")))
		if hash != r.Result[0] {
			return fmt.Errorf("got  %s\nwant %s", hash, r.Result[0])
		}
		return nil
	}
	want := strings.Join(r.Result, "\t")
	if strings.Join(got, "\t") == want {
		return nil
	}
	return firstDifference(got, strings.FieldsFunc(want, func(c rune) bool { return c == '\t' }), len(r.Types))
}

func firstDifference(got, want []string, width int) error {
	same := 0
	for same < len(got) && same < len(want) && got[same] == want[same] {
		same++
	}
	start := same - same%width
	row := func(values []string) string {
		if start >= len(values) {
			return "no more rows"
		}
		return strings.Join(values[start:min(start+width, len(values))], " | ")
	}
	return fmt.Errorf("row %d differs (got %d rows, want %d)\ngot  %s\nwant %s",
		start/width+1, len(got)/width, len(want)/width, row(got), row(want))
}
