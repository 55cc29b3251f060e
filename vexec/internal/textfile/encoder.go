package textfile

import (
	"io"

	"github.com/riffledb/riffle/vexec/internal/format"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Layout says how rows are written as text.
type Layout struct {
	// Header and Footer surround the rows, and Separator stands between them.
	Header, Separator, Footer string
	AppendRow                 func(dst []byte, b *vector.Batch, row int) []byte
}

// Encoder returns a maker of files in this layout.
func (l Layout) Encoder(compress Compressor) format.NewEncoder {
	return func(w io.Writer) (format.Encoder, error) {
		out, err := compress(w)
		return &encoder{Layout: l, out: out, text: []byte(l.Header)}, err
	}
}

type encoder struct {
	Layout
	out     io.WriteCloser
	text    []byte
	started bool
}

func (e *encoder) Write(b *vector.Batch) error {
	const heldBytes = 32 << 10
	for row := range b.N {
		if e.started {
			e.text = append(e.text, e.Separator...)
		}
		if e.text, e.started = e.AppendRow(e.text, b, row), true; len(e.text) >= heldBytes {
			if err := e.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *encoder) Flush() error {
	_, err := e.out.Write(e.text)
	e.text = e.text[:0]
	return err
}

func (e *encoder) Close() error {
	e.text = append(e.text, e.Footer...)
	if err := e.Flush(); err != nil {
		return err
	}
	return e.out.Close()
}
