package jsonl

import (
	"cmp"
	"strings"

	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/internal/format"
	"github.com/riffledb/riffle/vexec/internal/textfile"
	"github.com/riffledb/riffle/vexec/types"
)

type dataset struct {
	encoding     textfile.Encoding
	ignoreErrors bool
	fields       []vexec.Field
	byKey        map[string]int
	foldCase     bool // the fields were named in SQL, and byKey is in lower case
	rows         int64
}

// Open finds the columns of JSON files. Unless they are given, it reads the files whole.
func Open(in format.Input) (format.Dataset, error) {
	o := in.Options
	d := &dataset{encoding: textfile.EncodingOption(o), fields: o.Types("columns"), byKey: make(map[string]int)}
	d.ignoreErrors, _ = o.Bool("ignore_errors")
	for _, name := range []string{"format", "array", "auto_detect", "union_by_name", "sample_size"} {
		o.Find(name) // the layout is always detected, and every object of every file counts
	}
	if len(d.fields) > 0 && d.fields[0].Name == "" {
		o.Fail("columns", "takes names and types, as in {'id': 'BIGINT'}")
	}
	if err := o.Finish(); err != nil {
		return nil, err
	}
	if in.Target != nil {
		d.fields = in.Target
	}
	if d.fields == nil {
		return d, d.survey(in)
	}
	const usualRowBytes = 100
	d.foldCase, d.rows = true, format.TotalSize(in.Paths)/usualRowBytes+1
	for i, field := range d.fields {
		d.byKey[strings.ToLower(field.Name)] = i
	}
	if in.Target != nil {
		return d, d.checkKeys(in.Paths[0])
	}
	return d, nil
}

func (d *dataset) start(path string) (*textfile.Stream, layout, error) {
	stream, err := textfile.Open(path, d.encoding)
	if err != nil {
		return nil, 0, err
	}
	return stream, detectLayout(stream.Head()), nil
}

func (d *dataset) newSurveyor() *surveyor {
	return &surveyor{objectReader: objectReader{ignoreErrors: d.ignoreErrors}, keys: make(map[string]*sighting)}
}

func (d *dataset) survey(in format.Input) error {
	var surveyors []*surveyor
	scan := textfile.Scan[layout]{Start: d.start, NewParser: func() textfile.Parser[layout] {
		s := d.newSurveyor()
		surveyors = append(surveyors, s)
		return s.parse
	}}
	if err := scan.Survey(in); err != nil {
		return err
	}
	var keys []string
	for i, seen := range mergeSightings(surveyors) {
		d.fields = append(d.fields, vexec.Field{Type: cmp.Or(seen.typ, types.Varchar)})
		keys, d.byKey[seen.key] = append(keys, cmp.Or(seen.key, "column")), i
	}
	for i, name := range format.DistinctNames(keys) {
		d.fields[i].Name = name
	}
	for _, s := range surveyors {
		d.rows += int64(s.rows)
	}
	if len(keys) == 0 {
		return fault.New(fault.File,
			"%s holds no values, so its columns are unknown; name them with the columns option", in.Paths[0])
	}
	return nil
}

// checkKeys refuses a file whose first objects would load as nothing but NULLs.
func (d *dataset) checkKeys(path string) error {
	stream, l, err := d.start(path)
	if err != nil {
		return err
	}
	defer stream.Close()
	sample, err := stream.Sample(l.Cut)
	if err != nil {
		return err
	}
	s := d.newSurveyor()
	if err := s.parse(l, sample, nil); err != nil || len(s.keys) == 0 {
		return err
	}
	for key := range s.keys {
		if _, ok := d.field(key); ok {
			return nil
		}
	}
	return fault.New(fault.File, "no key of the objects in %s is the name of a column to be loaded, such as %q",
		path, d.fields[0].Name)
}

func (d *dataset) field(key string) (int, bool) {
	if d.foldCase {
		key = strings.ToLower(key)
	}
	field, ok := d.byKey[key]
	return field, ok
}

func (d *dataset) Fields() []vexec.Field { return d.fields }

func (d *dataset) Rows() int64 { return d.rows }

func (d *dataset) Stats(int) vexec.FieldStats { return vexec.FieldStats{} }

func (d *dataset) NewScan(request vexec.Request) format.Scan {
	return &textfile.Scan[layout]{Start: d.start, Memory: request.Memory, NewParser: func() textfile.Parser[layout] {
		r := &rowReader{objectReader: objectReader{ignoreErrors: d.ignoreErrors}, dataset: d, fields: request.Fields}
		r.morsel.Values = r.convert
		return r.parse
	}}
}
