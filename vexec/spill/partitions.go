package spill

import (
	"sync"

	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Fanout is the number of partitions.
const Fanout = 16

// Partitions divides rows among Fanout lists of batches in one file, by hash.
type Partitions struct {
	file    *File
	account *memory.Account
	level   int

	mu       sync.Mutex
	segments [Fanout][]Segment
}

// NewPartitions returns empty partitions. Rows that shared a partition at one
// level spread over all of them at another.
func NewPartitions(x *pipeline.Execution, columnTypes []types.Type, level int) (*Partitions, error) {
	file, err := Create(x, columnTypes)
	if err != nil {
		return nil, err
	}
	return &Partitions{file: file, account: x.Memory, level: level}, nil
}

// Close deletes the file.
func (p *Partitions) Close() { p.file.Close() }

// Rows returns the size of partition i, once every Scatterer has finished.
func (p *Partitions) Rows(i int) int {
	rows := 0
	for _, s := range p.segments[i] {
		rows += s.Rows
	}
	return rows
}

// Scan returns a node that yields partition i, once every Scatterer has finished.
func (p *Partitions) Scan(i int) pipeline.Node { return p.file.Scan(p.segments[i]) }

// Each calls visit for each batch of partition i, on the calling goroutine.
func (p *Partitions) Each(i int, visit func(*vector.Batch) error) error {
	reader := p.file.NewReader()
	for _, s := range p.segments[i] {
		b, err := reader.Read(s)
		if err != nil {
			return err
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// A Scatterer is one worker's buffers for writing to Partitions.
type Scatterer struct {
	partitions *Partitions
	writer     *Writer
	buffers    [Fanout]*vector.Table
	rows       [Fanout][]uint16
	view       *vector.Batch
	// bufferRows shrinks with the memory limit, since every partition has a buffer.
	bufferRows int
}

// NewScatterer returns a writer for p.
func (p *Partitions) NewScatterer() *Scatterer {
	s := &Scatterer{partitions: p, writer: p.file.NewWriter(), view: vector.NewBatch(len(p.file.types))}
	for i := range s.buffers {
		s.buffers[i] = vector.NewTable(p.account, p.file.types)
	}
	const guessedColumnBytes, shareOfLimit = 24, 64
	rowBytes := int64(guessedColumnBytes * max(1, len(p.file.types)))
	s.bufferRows = int(min(vector.BatchRows*3/4, max(64, p.account.Pool().Limit()/shareOfLimit/Fanout/rowBytes)))
	return s
}

// Split returns the rows that belong to each partition, valid until the next call.
func (s *Scatterer) Split(hashes []uint64) *[Fanout][]uint16 {
	for i := range s.rows {
		s.rows[i] = s.rows[i][:0]
	}
	// Mixing again leaves every bit of the hash useful to tables within a partition.
	salt := kernel.Hash(uint64(s.partitions.level) + 1)
	for row, hash := range hashes {
		i := kernel.Hash(hash^salt) % Fanout
		s.rows[i] = append(s.rows[i], uint16(row))
	}
	return &s.rows
}

// Write adds each row of b to the partition of its hash.
func (s *Scatterer) Write(b *vector.Batch, hashes []uint64) error {
	for i, rows := range s.Split(hashes) {
		if err := s.WriteRows(i, b, rows); err != nil {
			return err
		}
	}
	return nil
}

// WriteRows adds the given rows of b to partition i.
func (s *Scatterer) WriteRows(i int, b *vector.Batch, rows []uint16) error {
	if len(rows) == 0 {
		return nil
	}
	if s.buffers[i].Len()+len(rows) > vector.BatchRows {
		if err := s.flush(i); err != nil {
			return err
		}
	}
	if err := s.buffers[i].AppendRows(b.Cols, rows); err != nil || s.buffers[i].Len() < s.bufferRows {
		return err
	}
	return s.flush(i)
}

// Finish writes what is buffered and frees the buffers.
func (s *Scatterer) Finish() error {
	for i, buffer := range s.buffers {
		if err := s.flush(i); err != nil {
			return err
		}
		buffer.Close()
	}
	return nil
}

func (s *Scatterer) flush(i int) error {
	buffer := s.buffers[i]
	if buffer.Len() == 0 {
		return nil
	}
	buffer.Read(s.view, 0, buffer.Len())
	segment, err := s.writer.Write(s.view)
	if err != nil {
		return err
	}
	buffer.Clear()
	p := s.partitions
	p.mu.Lock()
	defer p.mu.Unlock()
	p.segments[i] = append(p.segments[i], segment)
	return nil
}
