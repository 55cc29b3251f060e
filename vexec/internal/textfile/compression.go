package textfile

import (
	"bytes"
	"compress/bzip2"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/riffledb/riffle/vexec/internal/format"
)

// decompress sets the stream's reader by the file's first bytes.
func (s *Stream) decompress() (err error) {
	var head [10]byte
	_, _ = s.file.ReadAt(head[:], 0) // a short file is not compressed, and other errors come again
	switch {
	case bytes.HasPrefix(head[:], []byte("\x1F\x8B")):
		s.reader, err = gzip.NewReader(s.file)
	case bytes.HasPrefix(head[:], []byte("\x28\xB5\x2F\xFD")):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(s.file, zstd.WithDecoderConcurrency(1)); err == nil {
			s.reader, s.release = decoder, decoder.Close
		}
	case string(head[:3]) == "BZh" && string(head[4:]) == "1AY&SY":
		s.reader = bzip2.NewReader(s.file)
	default:
		s.reader = s.file
	}
	if err != nil {
		return format.FileError("decompress", s.Path, err)
	}
	return nil
}

// A Compressor wraps the writer of a new file. Closing the result does not close w.
type Compressor func(w io.Writer) (io.WriteCloser, error)

// CompressionOption returns the compressor that the options or else the end of path ask for.
func CompressionOption(path string, options *format.Options) Compressor {
	name := options.Choice("compression", "auto", "gzip", "zstd", "none", "uncompressed")
	return func(w io.Writer) (io.WriteCloser, error) {
		switch path := strings.ToLower(path); {
		case name == "gzip", name == "auto" && strings.HasSuffix(path, ".gz"):
			return gzip.NewWriter(w), nil
		case name == "zstd", name == "auto" && strings.HasSuffix(path, ".zst"):
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
		}
		return uncompressed{w}, nil
	}
}

type uncompressed struct{ io.Writer }

func (uncompressed) Close() error { return nil }
