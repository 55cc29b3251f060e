package parquet

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A leafReader goes through the pages of one stored column in one row group.
type leafReader struct {
	account  *memory.Account
	reserved int64
	stream   pageStream
	pages    file.PageReader

	file    *openFile
	column  *schema.Column
	convert *converter
	start   int64 // of the chunk, in the file
	levels  int64 // in the chunk

	dictionary, withNull vector.Vector
	hasDictionary        bool
	sought               bool

	// These describe the current page.
	page           file.Page
	count, present int      // levels, and values
	definitions    []uint32 // left unset if the column is flat and no value is NULL
	repetitions    []uint32
	encoded        []byte // the values
	plain          []byte
}

var errPageShort = errors.New("a page is shorter than its contents")

func (r *leafReader) begin(f *openFile, group, leaf int) (err error) {
	chunk := f.meta.RowGroups[group].Columns[leaf].MetaData
	r.file, r.column, r.convert = f, f.meta.Schema.Column(leaf), f.leaves[leaf]
	r.hasDictionary, r.sought = false, false
	r.start, r.levels = chunk.DataPageOffset, chunk.NumValues
	if offset := chunk.GetDictionaryPageOffset(); offset > 0 && (offset < r.start || r.start == 0) {
		r.start = offset
	}
	if !f.holds(r.start, chunk.TotalCompressedSize) {
		return errOutside
	}
	end := r.start + chunk.TotalCompressedSize
	if f.meta.WriterVersion().LessThan(metadata.Parquet816FixedVersion) {
		end = f.info.Size() // such writers left the dictionary's header out of the size
	}
	r.stream.reset(f.data, r.start, end)
	if r.pages == nil {
		r.pages, err = file.NewPageReader(&r.stream, math.MaxInt64, compress.Compression(chunk.Codec), nil, nil)
		return err
	}
	r.pages.Reset(&r.stream, math.MaxInt64, compress.Compression(chunk.Codec), nil)
	return r.pages.Err()
}

func (r *leafReader) close() {
	if r.pages != nil {
		_ = r.pages.Close() // it only frees buffers
	}
	r.account.Release(r.reserved)
	r.pages, r.reserved = nil, 0
}

// seek makes the page at a location the next. The dictionary lies before dataStart.
func (r *leafReader) seek(dataStart int64, at location) error {
	if !r.sought && r.start < dataStart {
		r.stream.reset(r.file.data, r.start, dataStart)
		if err := r.readPage(); err != nil {
			return err
		}
	}
	r.sought = true
	r.stream.reset(r.file.data, at.offset, at.offset+at.size)
	return nil
}

// nextPage moves to the next data page that is not empty.
func (r *leafReader) nextPage() error {
	for {
		if err := r.readPage(); err != nil || r.page.Type() != file.PageTypeDictionaryPage && r.count > 0 {
			return err
		}
	}
}

func (r *leafReader) readPage() error {
	if !r.pages.Next() {
		if err := r.pages.Err(); err != nil {
			return err
		}
		return errRowCount
	}
	r.page = r.pages.Page()
	r.count = int(r.page.NumValues())
	if err := r.reserve(); err != nil || r.page.Type() != file.PageTypeDictionaryPage {
		return err
	}
	if r.hasDictionary || r.count > 8*len(r.page.Data()) {
		return errors.New("its dictionary is malformed")
	}
	r.dictionary.Reset(r.convert.typ, r.count)
	r.withNull.Reset(r.convert.typ, 0)
	r.hasDictionary = true
	err := r.convert.decode(&r.dictionary, r.page.Data(), r.count)
	r.dictionary.Freeze()
	return err
}

// reserve charges for the largest page so far, before anything is sized by its header.
func (r *leafReader) reserve() error {
	size := 2*int64(len(r.page.Data())) + int64(r.count)*int64(r.convert.typ.Physical().Width())
	if size > r.reserved {
		if err := r.account.Reserve(size - r.reserved); err != nil {
			return err
		}
		r.reserved = size
	}
	return nil
}

// dictionaryWithNull returns the dictionary with a NULL at its end.
func (r *leafReader) dictionaryWithNull() *vector.Vector {
	if n := r.dictionary.Len(); r.withNull.Len() == 0 {
		r.withNull.Reset(r.convert.typ, n+1)
		for i := range n {
			r.withNull.Set(i, r.dictionary.Value(i))
		}
		r.withNull.Set(n, types.NullOf(r.convert.typ))
		r.withNull.Freeze()
	}
	return &r.withNull
}

// readLevels decodes the levels of the current page, and finds its values.
func (r *leafReader) readLevels() error {
	repetitions, definitions, err := r.splitPage()
	if err != nil {
		return err
	}
	maxRepetition, maxDefinition := uint32(r.column.MaxRepetitionLevel()), uint32(r.column.MaxDefinitionLevel())
	r.present = r.count
	if maxRepetition > 0 {
		r.repetitions = vector.Sized(r.repetitions, r.count)
		if err := decodeRuns(r.repetitions, repetitions, bits.Len32(maxRepetition)); err != nil {
			return err
		}
	}
	if maxDefinition == 0 || maxRepetition == 0 && maxDefinition == 1 && allOnes(definitions, r.count) {
		return nil
	}
	r.definitions = vector.Sized(r.definitions, r.count)
	if err := decodeRuns(r.definitions, definitions, bits.Len32(maxDefinition)); err != nil {
		return err
	}
	present, highest := 0, uint32(0)
	for _, level := range r.definitions {
		if highest = max(highest, level); level == maxDefinition {
			present++
		}
	}
	if r.present = present; highest > maxDefinition {
		return errors.New("a definition level is out of range")
	}
	return nil
}

// splitPage returns the encoded levels of the current page, and leaves the rest in r.encoded.
func (r *leafReader) splitPage() (repetitions, definitions []byte, err error) {
	r.encoded = r.page.Data()
	if page, ok := r.page.(*file.DataPageV2); ok {
		if repetitions, err = r.cut(int(page.RepetitionLevelByteLen())); err == nil {
			definitions, err = r.cut(int(page.DefinitionLevelByteLen()))
		}
		return repetitions, definitions, err
	}
	page := r.page.(*file.DataPageV1)
	if repetitions, err = r.cutLevels(page.RepetitionLevelEncoding(), r.column.MaxRepetitionLevel()); err == nil {
		definitions, err = r.cutLevels(page.DefinitionLevelEncoding(), r.column.MaxDefinitionLevel())
	}
	return repetitions, definitions, err
}

func (r *leafReader) cutLevels(encoding parquet.Encoding, maxLevel int16) ([]byte, error) {
	if maxLevel == 0 {
		return nil, nil
	}
	if encoding != parquet.Encodings.RLE {
		return nil, errors.New("its levels have the obsolete encoding " + encoding.String())
	}
	size, err := r.cut(4)
	if err != nil {
		return nil, err
	}
	return r.cut(int(binary.LittleEndian.Uint32(size)))
}

func (r *leafReader) cut(n int) (front []byte, err error) {
	if n < 0 || n > len(r.encoded) {
		return nil, errPageShort
	}
	front, r.encoded = r.encoded[:n], r.encoded[n:]
	return front, nil
}

// readValues resets out to n rows, the first of which it fills with the values of the current page.
func (r *leafReader) readValues(out *vector.Vector, n int) (err error) {
	encoding := parquet.Encoding(r.page.Encoding())
	if r.present > 0 && (encoding == parquet.Encodings.RLEDict || encoding == parquet.Encodings.PlainDict) {
		return r.readCodes(out.ResetDictionary(&r.dictionary, n)[:r.present])
	}
	out.Reset(r.convert.typ, n)
	if r.present == 0 {
		return nil
	}
	if encoding == parquet.Encodings.Plain {
		return r.convert.decode(out, r.encoded, r.present)
	}
	if r.plain, err = appendAsPlain(r.plain[:0], r.column, encoding, r.encoded, r.present); err != nil {
		return err
	}
	return r.convert.decode(out, r.plain, r.present)
}

func (r *leafReader) readCodes(codes []uint32) error {
	if !r.hasDictionary || len(r.encoded) == 0 {
		return errors.New("a page lacks its dictionary or its codes")
	}
	if err := decodeRuns(codes, r.encoded[1:], int(r.encoded[0])); err != nil {
		return err
	}
	var highest uint32
	for _, code := range codes {
		highest = max(highest, code)
	}
	if int64(highest) >= int64(r.dictionary.Len()) {
		return errors.New("a code is not in its dictionary")
	}
	return nil
}
