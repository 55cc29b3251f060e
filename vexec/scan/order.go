package scan

import "slices"

const (
	// Trials start at this block, and come round again at ever longer intervals.
	firstTrialBlock, trialBackoff = 8, 16
	blocksPerTrial                = 2
	reorderEvery                  = 32
	// pickCost is roughly the nanoseconds that the next stage spends fetching a chosen row.
	pickCost = 1.5
)

// An ordering decides in which order one worker applies its stages: cheapest per
// dropped row first. A stage costs far more for each row behind another, where it
// fetches scattered rows, than in front, so each is tried in front now and then.
type ordering struct {
	written, current []*stage
	blocks           int
	nextTrials       int // the block at which they start
}

func newOrdering(written []*stage) ordering {
	return ordering{written: written, current: slices.Clone(written), nextTrials: firstTrialBlock}
}

// next returns the order for the next block, and whether its first stage is on trial.
func (o *ordering) next() (order []*stage, onTrial bool) {
	o.blocks++
	if len(o.written) < 2 {
		return o.current, false
	}
	switch step := o.blocks - o.nextTrials; {
	case step == blocksPerTrial*len(o.written):
		o.nextTrials = o.blocks * trialBackoff
		o.reorder()
	case step >= 0:
		st := o.written[step/blocksPerTrial]
		if st.canFail {
			break
		}
		if step%blocksPerTrial == 0 {
			st.leadCost = 0
		}
		at := slices.Index(o.current, st)
		copy(o.current[1:], o.current[:at])
		o.current[0] = st
		return o.current, true
	case o.blocks%reorderEvery == 0:
		o.reorder()
	}
	return o.current, false
}

// reorder sorts the stages. One that can fail stays behind all that were written before it.
func (o *ordering) reorder() {
	o.current = o.current[:0]
	for _, st := range o.written {
		at := len(o.current)
		for !st.canFail && at > 0 && o.current[at-1].costPerDrop() > st.costPerDrop() {
			at--
		}
		o.current = slices.Insert(o.current, at, st)
	}
	for _, st := range o.written {
		st.tested, st.kept = st.tested/2, st.kept/2
	}
}

// costPerDrop is the time that the stage causes for each row that it drops. One
// that has seen no row yet comes out cheapest, and so gets its chance.
func (st *stage) costPerDrop() float64 {
	const leastDropped = 1e-3
	if st.tested == 0 {
		return 0
	}
	cost, kept := st.leadCost, st.kept/st.tested
	if cost == 0 {
		cost = float64(st.cost)
	}
	return (cost + kept*pickCost) / max(1-kept, leastDropped)
}

// observeLead takes in the cost of a block on trial. The least counts, since the
// first block of a column pays for loading it.
func (st *stage) observeLead(cost float64) {
	if st.leadCost == 0 || cost < st.leadCost {
		st.leadCost = cost
	}
}
