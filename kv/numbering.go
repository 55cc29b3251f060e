package kv

import "github.com/riffledb/riffle/catalog"

// GreatestNumber returns the greatest value that the numbered column of a table has held, or zero.
func (r *reader) GreatestNumber(def *catalog.Table) int64 {
	t, err := r.state.find(def)
	if err != nil {
		return 0
	}
	return t.highWater
}

// RaiseNumber makes AUTOINCREMENT go on as if the table had held the number n.
func (tx *Tx) RaiseNumber(def *catalog.Table, n int64) error {
	t, err := tx.writable(def)
	if err != nil || n <= t.highWater {
		return err
	}
	tx.prepareReshape()
	tx.edit(t).highWater = n
	return nil
}
