package csv

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/internal/format"
	"github.com/riffledb/riffle/vexec/internal/textfile"
	"github.com/riffledb/riffle/vexec/types"
)

// A dataset is files of the same columns. Each may have a dialect of its own.
type dataset struct {
	options   *readOptions
	known     []vexec.Field // the columns, if they were given
	first     *layout
	firstPath string
	fields    []vexec.Field // while it is being opened, an undecided type is types.Null
	spellings []spelling
	rows      int64
}

// Open finds the columns of CSV files. Unless all their types are given, it reads the files whole.
func Open(in format.Input) (format.Dataset, error) {
	options, err := newReadOptions(in.Options)
	if err != nil {
		return nil, err
	}
	d := &dataset{options: options, known: in.Target}
	if options.columns != nil {
		d.known = options.columns
	}
	if err := d.findFields(in); err != nil {
		return nil, err
	}
	if in.Target != nil && len(in.Target) != len(d.fields) {
		return nil, fault.New(fault.Invalid, "option columns lists %d columns, but %d are to be loaded",
			len(d.fields), len(in.Target))
	}
	// With the types given, only a doubt about a spelling is worth a pass over everything.
	if options.sampleOnly || !slices.ContainsFunc(d.fields, func(f vexec.Field) bool { return f.Type == types.Null }) {
		if err := d.surveySample(in.Paths); err == nil || options.sampleOnly {
			return d, err
		}
	}
	return d, d.surveyAll(in)
}

func (d *dataset) findFields(in format.Input) error {
	d.fields = slices.Clone(d.known)
	for _, path := range in.Paths {
		if err := in.Context.Err(); err != nil {
			return format.Canceled(err)
		}
		stream, l, err := d.options.start(path, d.known)
		if err != nil {
			return err
		}
		if stream.Close(); l.width == 0 {
			continue
		}
		if d.first == nil {
			d.first, d.firstPath = l, path
		}
		if d.known == nil {
			d.addFields(l.names())
		}
		if !d.options.union {
			break
		}
	}
	if d.first == nil {
		return fault.New(fault.File, "%s is empty, so its columns are unknown; name them with the columns option",
			in.Paths[0])
	}
	return d.applyOptions()
}

// names returns the names of a file's columns, and invents those that its header lacks.
func (l *layout) names() []string {
	names := make([]string, l.width)
	copy(names, l.header)
	for i, name := range names {
		if name == "" {
			names[i] = fmt.Sprintf("column%0*d", len(strconv.Itoa(l.width-1)), i)
		}
	}
	return format.DistinctNames(names)
}

func (d *dataset) addFields(names []string) {
	have := d.fields
	for _, name := range names {
		if findField(have, name) < 0 {
			d.fields = append(d.fields, vexec.Field{Name: name})
		}
	}
}

func (d *dataset) applyOptions() error {
	o := d.options
	if len(o.names) > len(d.fields) || len(o.names) > 0 && o.union {
		return fault.New(fault.Invalid,
			"option names takes at most the %d columns of %s, and cannot go with union_by_name",
			len(d.fields), d.firstPath)
	}
	for i, name := range o.names {
		d.fields[i].Name = name
	}
	for i, given := range o.types {
		if given.Name != "" {
			i = findField(d.fields, given.Name)
		}
		if i < 0 || i >= len(d.fields) {
			return fault.New(fault.Invalid, "option types gives a type to a column %q that %s lacks", given.Name,
				d.firstPath)
		}
		d.fields[i].Type = given.Type
	}
	for i, field := range d.fields {
		if o.allText && field.Type == types.Null {
			d.fields[i].Type = types.Varchar
		}
	}
	return nil
}

// start opens one of the files, and finds each field in its records.
func (d *dataset) start(path string) (*textfile.Stream, *layout, error) {
	stream, l, err := d.options.start(path, d.known)
	if err == nil {
		if err = d.place(path, l); err != nil {
			stream.Close()
			stream = nil
		}
	}
	return stream, l, err
}

// place matches columns by name if the file's header has all the right ones, and otherwise by position.
func (d *dataset) place(path string, l *layout) error {
	wanted := make([]string, len(d.fields))
	for i, field := range d.fields {
		wanted[i] = field.Name
	}
	if d.known == nil && !d.options.union {
		wanted = d.first.names()
	}
	present := make(map[string]int, l.width)
	for col, name := range l.names() {
		present[strings.ToLower(name)] = col + 1
	}
	l.places = make([]int, len(wanted))
	for i, name := range wanted {
		l.places[i] = present[strings.ToLower(name)] - 1
	}
	lacking := slices.Index(l.places, -1)
	switch {
	case l.width == 0 || d.options.union || lacking < 0 && l.width == len(wanted):
		return nil
	case l.width != len(wanted) && d.known != nil:
		return fault.New(fault.File, "%s has %d columns separated by %q, but %d are to be loaded; "+
			"if it is misread, set delim or skip", path, l.width, l.delimiter, len(wanted))
	case l.width != len(wanted) || d.known == nil && l.header != nil && d.first.header != nil:
		return fault.New(fault.File,
			"%s does not have the same columns as %s; set union_by_name = true to combine them",
			path, d.firstPath)
	}
	for i := range l.places {
		l.places[i] = i
	}
	return nil
}

func (d *dataset) surveySample(paths []string) error {
	stream, l, err := d.start(d.firstPath)
	if err != nil {
		return err
	}
	defer stream.Close()
	sample, err := stream.Sample(l.Cut)
	if err != nil {
		return err
	}
	s := d.newSurveyor()
	if err := s.parse(l, sample, nil); err != nil {
		return err
	}
	if d.rows = s.count; !sample.Last || len(paths) > 1 {
		d.rows = max(d.rows, d.rows*format.TotalSize(paths)/int64(len(sample.Text)+1))
	}
	return d.decide(s.columns)
}

func (d *dataset) surveyAll(in format.Input) error {
	var surveyors []*surveyor
	scan := textfile.Scan[*layout]{Start: d.start, NewParser: func() textfile.Parser[*layout] {
		s := d.newSurveyor()
		surveyors = append(surveyors, s)
		return s.parse
	}}
	if err := scan.Survey(in); err != nil {
		return err
	}
	all := d.newSurveyor()
	for _, s := range surveyors {
		for i, e := range s.columns {
			all.columns[i].merge(e)
		}
		all.count += s.count
	}
	d.rows = all.count
	return d.decide(all.columns)
}

func (d *dataset) decide(columns []evidence) (err error) {
	settled := habits(columns)
	d.spellings = make([]spelling, len(columns))
	for i, e := range columns {
		if d.spellings[i], err = d.options.decide(e, d.fields[i].Type, settled); err != nil {
			return err
		}
	}
	for i, s := range d.spellings {
		d.fields[i].Type = s.typ
	}
	return nil
}

func (d *dataset) Fields() []vexec.Field { return d.fields }

func (d *dataset) Rows() int64 { return d.rows }

func (d *dataset) Stats(int) vexec.FieldStats { return vexec.FieldStats{} }

func (d *dataset) NewScan(request vexec.Request) format.Scan {
	return &textfile.Scan[*layout]{Start: d.start, Memory: request.Memory, NewParser: func() textfile.Parser[*layout] {
		r := &rowReader{block: block{options: d.options}, dataset: d, fields: request.Fields}
		r.morsel.Values = r.convert
		return r.parse
	}}
}
