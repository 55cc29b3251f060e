package parquet

import (
	"encoding/binary"
	"errors"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// appendAsPlain has arrow-go decode count values in one of the rarer encodings,
// and appends them as a plain page holds them.
func appendAsPlain(dst []byte, column *schema.Column, encoding parquet.Encoding, data []byte, count int) ([]byte, error) {
	page := file.NewDataPageV1(memory.NewBufferBytes(data), int32(count), encoding,
		parquet.Encodings.RLE, parquet.Encodings.RLE, int32(len(data)))
	withoutLevels := schema.NewColumn(column.SchemaNode().(*schema.PrimitiveNode), 0, 0)
	switch r := file.NewColumnReader(withoutLevels, &onePage{page: page}, memory.DefaultAllocator, new(sync.Pool)).(type) {
	case *file.BooleanColumnChunkReader:
		return transcode(dst, r, count, appendBits)
	case *file.Int32ColumnChunkReader:
		return transcode(dst, r, count, appendFixed[int32])
	case *file.Int64ColumnChunkReader:
		return transcode(dst, r, count, appendFixed[int64])
	case *file.Float32ColumnChunkReader:
		return transcode(dst, r, count, appendFixed[float32])
	case *file.Float64ColumnChunkReader:
		return transcode(dst, r, count, appendFixed[float64])
	case *file.ByteArrayColumnChunkReader:
		return transcode(dst, r, count, appendWithLengths)
	case *file.FixedLenByteArrayColumnChunkReader:
		return transcode(dst, r, count, appendEndToEnd)
	}
	return dst, errors.New("its type cannot have the encoding " + encoding.String())
}

// onePage is a page reader over one page. A column reader calls only these of its methods.
type onePage struct {
	file.PageReader
	page file.Page
	read bool
}

func (p *onePage) Next() bool {
	first := !p.read
	p.read = true
	return first
}

func (p *onePage) Page() file.Page { return p.page }

func (p *onePage) Err() error { return nil }

type batchReader[T parquet.ColumnTypes] interface {
	ReadBatchInPage(n int64, values []T, definitions, repetitions []int16) (int64, int, error)
}

func transcode[T parquet.ColumnTypes](
	dst []byte, r batchReader[T], count int, appendPlain func([]byte, []T) []byte,
) ([]byte, error) {
	const batch = 4096 // a multiple of 8, so that bits fill whole bytes
	values := make([]T, min(batch, count))
	for ; count > 0; count -= len(values) {
		values = values[:min(batch, count)]
		if _, n, err := r.ReadBatchInPage(int64(len(values)), values, nil, nil); err != nil {
			return dst, err
		} else if n < len(values) {
			return dst, errPageShort
		}
		dst = appendPlain(dst, values)
	}
	return dst, nil
}

func appendFixed[T int32 | int64 | float32 | float64](dst []byte, values []T) []byte {
	dst, _ = binary.Append(dst, binary.LittleEndian, values) // it cannot fail on these types
	return dst
}

func appendBits(dst []byte, values []bool) []byte {
	for i, value := range values {
		if i%8 == 0 {
			dst = append(dst, 0)
		}
		if value {
			dst[len(dst)-1] |= 1 << (i % 8)
		}
	}
	return dst
}

func appendWithLengths(dst []byte, values []parquet.ByteArray) []byte {
	for _, value := range values {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}

func appendEndToEnd(dst []byte, values []parquet.FixedLenByteArray) []byte {
	for _, value := range values {
		dst = append(dst, value...)
	}
	return dst
}
