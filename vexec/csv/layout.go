package csv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/internal/textfile"
	"github.com/riffledb/riffle/vexec/types"
)

// A layout is what the start of a file says about it.
type layout struct {
	dialect
	width  int      // values in a record; zero if the file is empty
	header []string // nil if there is none
	spaced bool     // spaces after a delimiter are not part of the value
	// places gives the place in a record of each of the dataset's fields, or -1.
	places []int
}

// start opens a file, finds its layout, and leaves the stream at the first row.
// known lists the columns that it should have, if they are known.
func (o *readOptions) start(path string, known []vexec.Field) (*textfile.Stream, *layout, error) {
	stream, err := textfile.Open(path, o.encoding)
	if err != nil {
		return nil, nil, err
	}
	l, err := o.readLayout(stream, known)
	if err != nil {
		stream.Close()
		return nil, nil, err
	}
	return stream, l, nil
}

func (o *readOptions) readLayout(stream *textfile.Stream, known []vexec.Field) (*layout, error) {
	if err := stream.SkipLines(o.skip.value); err != nil {
		return nil, err
	}
	sample, err := stream.Sample(textfile.CutLines)
	if err != nil {
		return nil, err
	}
	// Excel lets a first line such as "sep=;" declare the delimiter.
	declared := ""
	if text := sample.Text; len(text) > 5 && string(bytes.ToLower(text[:4])) == "sep=" && isLineEnd(text[5]) {
		declared = string(text[4:5])
		if err := stream.SkipLines(1); err != nil {
			return nil, err
		}
		if sample, err = stream.Sample(textfile.CutLines); err != nil {
			return nil, err
		}
	}
	r := o.sniff(sample, declared, len(known))
	l, skipped := o.layoutOf(r, known)
	if skipped == 0 {
		return l, nil
	}
	return l, stream.SkipLines(countLines(sample.Text[:r.records[skipped-1].end]))
}

func countLines(text []byte) (n int) {
	for ; len(text) > 0; n++ {
		end := bytes.IndexAny(text, "\r\n")
		if end < 0 {
			return n + 1
		}
		text = text[end+textfile.LineEndBytes(text[end:]):]
	}
	return n
}

// layoutOf also returns how many records come before the first row.
func (o *readOptions) layoutOf(r reading, known []vexec.Field) (l *layout, skipped int) {
	l = &layout{dialect: r.dialect}
	skipped = o.countTitles(r, known)
	table := r.records[skipped:]
	if len(table) == 0 {
		l.width = len(known)
		return l, skipped
	}
	l.width = o.widthOf(table, r.width)
	if o.hasHeader(table, known) && table[0].values != nil {
		for _, name := range table[0].values {
			l.header = append(l.header, strings.Clone(strings.TrimSpace(name)))
		}
		l.width = max(1, usedWidth(table, l.width))
		l.header = append(l.header, make([]string, max(0, l.width-len(l.header)))...)[:l.width]
		skipped++
	}
	l.spaced = o.spaced.candidates(l.header != nil && isSpaced(table[0]) && !slices.ContainsFunc(table, isCompact))[0]
	if len(known) >= usedWidth(table, l.width) && len(known) > 0 && (len(known) < l.width || o.padRows) {
		l.width = len(known)
	}
	return l, skipped
}

// isSpaced reports whether a space follows every delimiter of a record.
func isSpaced(rec record) bool { return len(rec.values) > 1 && rec.quoted == 0 && !isCompact(rec) }

// isCompact reports whether some value follows its delimiter without a space or a quote.
func isCompact(rec record) bool {
	tight := 0
	for _, value := range rec.values[min(1, len(rec.values)):] {
		tight += rank(value != "" && value[0] != ' ')
	}
	return tight > rec.quoted
}

// widthOf returns the width of the first record, against which the others are then checked.
func (o *readOptions) widthOf(table []record, commonest int) int {
	width := len(table[0].values)
	if o.padRows {
		for _, rec := range table {
			width = max(width, len(rec.values))
		}
	} else if width == 0 || o.ignoreErrors && !isHeaderLike(table[0]) {
		width = commonest
	}
	return width
}

// usedWidth returns width without the columns at the end in which no record has anything.
func usedWidth(table []record, width int) (used int) {
	for _, rec := range table {
		_, filled := rec.filled()
		used = max(used, filled)
	}
	return min(used, width)
}

// countTitles returns how many records stand above the table. Unless they are
// blank, they count as titles only if a header follows them: otherwise they may
// be damaged rows, and are left to give an error.
func (o *readOptions) countTitles(r reading, known []vexec.Field) int {
	const maxTitles = 30
	blank := 0
	for blank < len(r.records) && r.records[blank].isBlankLine() {
		blank++
	}
	if r.width == 1 && o.header.given && !o.header.value {
		return 0 // its blank lines are NULLs
	}
	if o.skip.given || o.padRows || r.width == 1 || o.header.given && !o.header.value {
		return blank
	}
	n, width := blank, usedWidth(r.records, r.width)
	for n < min(len(r.records), maxTitles) && isTitle(r.records[n:], width, r.width, n > blank) {
		n++
	}
	if n == blank || n == len(r.records) || !isHeaderLike(r.records[n]) {
		return blank
	}
	if contrasts(r.records[n:]) || namesAny(r.records[n], known) || areLoneTitles(r.records[blank:n], r.records[n]) {
		return n
	}
	return blank
}

func isTitle(records []record, minWidth, maxWidth int, afterTitle bool) bool {
	rec := records[0]
	count, filled := rec.filled()
	switch {
	case len(rec.values) < minWidth || filled > maxWidth || count == 0 || count == 1 && filled == 1 && minWidth > 1:
		return true
	case len(records) < 3:
		return false
	case 2*count <= minWidth && isHeaderLike(records[1]) && contrasts(records[1:]): // headings over groups of columns
		return true
	case strings.HasPrefix(rec.values[0], "# ") && (isHeaderLike(records[1]) || len(records[1].values) < minWidth):
		return true
	}
	// The last line of a title may have the table's width by chance.
	return records[1].isEmpty() && isHeaderLike(records[2]) && (afterTitle && isProse(rec) || contrasts(records[2:]))
}

// areLoneTitles reports whether titles can be told from the header of a table that is all text.
func areLoneTitles(titles []record, header record) bool {
	if titles[len(titles)-1].isEmpty() {
		return true
	}
	// Under a lone name, "Smith, Ann" is more likely a value than a header.
	return !isProse(header) && !slices.ContainsFunc(titles, func(rec record) bool {
		count, _ := rec.filled()
		return rec.values == nil || count > 1 && !strings.HasPrefix(rec.values[0], "#") && !isProse(rec)
	})
}

func isProse(rec record) bool { return len(rec.values) > 1 && strings.HasPrefix(rec.values[1], " ") }

// isHeaderLike reports whether a record holds only text, and few gaps.
func isHeaderLike(rec record) bool {
	count, filled := rec.filled()
	text := 0
	for _, value := range rec.values {
		text += rank(classify(value) == 0)
	}
	return text == count && 2*count > filled
}

// contrasts reports whether the first record has text over a column that is otherwise not text.
func contrasts(table []record) bool {
	for col, name := range table[0].values {
		if kinds := columnKinds(table[1:], col); kinds != 0 && kinds != anyKind && classify(name) == 0 {
			return true
		}
	}
	return false
}

func columnKinds(rows []record, col int) kinds {
	all := anyKind
	for _, rec := range rows {
		if col < len(rec.values) {
			all &= classify(rec.values[col])
		}
	}
	return all
}

func namesAny(rec record, known []vexec.Field) bool {
	matches := 0
	for _, value := range rec.values {
		matches += rank(findField(known, strings.TrimSpace(value)) >= 0)
	}
	return 2*matches >= len(known) && matches > 0
}

func findField(fields []vexec.Field, name string) int {
	return slices.IndexFunc(fields, func(f vexec.Field) bool { return strings.EqualFold(f.Name, name) })
}

func (o *readOptions) hasHeader(table []record, known []vexec.Field) bool {
	first := table[0]
	if o.header.given || namesAny(first, known) {
		return o.header.value || !o.header.given
	}
	isText := func(value string) bool { return classify(value) == 0 && !slices.Contains(o.nulls, value) }
	if known != nil {
		return o.misfitsAll(first, known, isText)
	}
	// Only a value that has the type of those below it shows that the first record is a row.
	isRow := false
	for col, value := range first.values {
		below := columnKinds(table[1:], col)
		if below != 0 && below != anyKind && isText(value) {
			return true
		}
		own := classify(value)
		isRow = isRow || own != anyKind && own&below != 0
	}
	return !isRow
}

// misfitsAll reports whether rec has text in every column that cannot hold it. If
// it has in only some, it may be a damaged row, which must not vanish as a header.
func (o *readOptions) misfitsAll(rec record, known []vexec.Field, isText func(string) bool) bool {
	misfits := 0
	for col, field := range known[:min(len(known), len(rec.values))] {
		value := rec.values[col]
		if field.Type.Physical() == types.PhysicalString || classify(value) == anyKind {
			continue
		}
		if _, fits := o.newSpelling(field.Type).parse(value); fits || !isText(value) {
			return false
		}
		misfits++
	}
	return misfits > 0
}
