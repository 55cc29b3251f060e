package group

import (
	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/vector"
)

const (
	maxCachedCodes = 1 << 20
	// A cache that misses nearly every row of a trial rests for several times as long.
	cacheTrialRows = 32 << 10
	cacheRestRows  = 8 * cacheTrialRows
)

// A codeCache remembers the group of each combination of dictionary codes, so
// that a row with a known one needs neither a hash nor a comparison.
type codeCache struct {
	groups []uint32 // by the number that the index's codeMap gave the combination

	tried, missed, resting int
	missedRows             []uint16
	misses                 *vector.Batch
}

func (x *index) assignByHash(cols []*vector.Vector, n int) (err error) {
	c, fit := &x.cache, doesNotFit
	if c.resting > 0 {
		c.resting -= n
	} else if !x.integers {
		fit = x.packer.adapt(cols[:x.width])
	}
	if fit == doesNotFit {
		x.fresh, err = x.hash.assign(x.groups, x.rows, cols, x.width, x.fresh)
		return err
	}
	if fit == fitsAnew || x.codes.count > maxCachedCodes {
		if err := x.codes.reset(x.packer.span, n); err != nil {
			return err
		}
	}
	c.missedRows = vector.Sized(c.missedRows, n)
	if c.missedRows, err = x.codes.assign(x.groups, x.packer.pack(cols[:x.width], n), c.missedRows); err != nil {
		return err
	}
	if err := x.resolveMisses(cols); err != nil {
		return err
	}
	kernel.Gather(x.groups, c.groups, x.groups)
	c.judge(n)
	return nil
}

// resolveMisses finds the groups of the combinations that were new to the cache.
func (x *index) resolveMisses(cols []*vector.Vector) (err error) {
	c := &x.cache
	if len(c.missedRows) == 0 {
		x.fresh = x.fresh[:0]
		return nil
	}
	if c.groups, err = memory.Grow(x.codes.account, c.groups, x.codes.count); err != nil {
		return err
	}
	if c.misses == nil {
		c.misses = vector.NewBatch(len(cols))
	}
	c.misses.Gather(&vector.Batch{Cols: cols}, c.missedRows)
	found := c.groups[x.codes.count-len(c.missedRows):]
	x.fresh, err = x.hash.assign(found, x.rows, c.misses.Cols, x.width, x.fresh)
	for i, miss := range x.fresh {
		x.fresh[i] = c.missedRows[miss]
	}
	return err
}

func (c *codeCache) judge(n int) {
	c.tried, c.missed = c.tried+n, c.missed+len(c.missedRows)
	if c.tried < cacheTrialRows {
		return
	}
	if c.missed > c.tried/16*15 {
		c.resting = cacheRestRows
	}
	c.tried, c.missed = 0, 0
}
