package parquet

import (
	"io"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/riffledb/riffle/vexec/vector"
)

// A pageStream shows arrow-go's page reader a range of a file. It reads ahead
// only for headers, never past the range, and reuses its buffer.
type pageStream struct {
	// The interface has methods of unexported types, which reading pages in order never calls.
	parquet.BufferedReader

	file        io.ReaderAt
	offset, end int64  // of what is not yet in ahead
	ahead       []byte // the tail of buffer
	buffer      []byte
}

func (s *pageStream) reset(file io.ReaderAt, offset, end int64) {
	s.file, s.offset, s.end, s.ahead = file, offset, end, nil
}

func (s *pageStream) Peek(n int) ([]byte, error) {
	if have, more := len(s.ahead), min(int64(n-len(s.ahead)), s.end-s.offset); more > 0 {
		s.buffer = vector.Sized(s.buffer, have+int(more))
		copy(s.buffer, s.ahead)
		if _, err := s.file.ReadAt(s.buffer[have:], s.offset); err != nil {
			return nil, err
		}
		s.ahead, s.offset = s.buffer, s.offset+more
	}
	if len(s.ahead) < n {
		return s.ahead, io.EOF
	}
	return s.ahead[:n], nil
}

// Discard drops bytes that Peek returned.
func (s *pageStream) Discard(n int) (int, error) {
	s.ahead = s.ahead[n:]
	return n, nil
}

func (s *pageStream) Read(dst []byte) (int, error) {
	if len(s.ahead) > 0 {
		return s.Discard(copy(dst, s.ahead))
	}
	if s.offset == s.end {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := s.file.ReadAt(dst[:min(int64(len(dst)), s.end-s.offset)], s.offset)
	s.offset += int64(n)
	return n, err
}
