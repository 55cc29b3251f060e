package optimize

import "github.com/riffledb/riffle/sql/internal/plan"

// chooseSide lets the other side of j build if its filter would then save much
// more work. That must pay for its hash table even if the filters from above,
// which make it selective, turn out to drop nothing.
func (p *placer) chooseSide(j *plan.Join) {
	if len(j.Keys) == 0 || j.AsOf != nil || j.Test != nil {
		return
	}
	flipped := *j
	flipped.BuildLeft = !j.BuildLeft
	building, saving := p.sideCost(j)
	otherBuilding, otherSaving := p.sideCost(&flipped)
	if otherSaving-saving > max(1.5*(otherBuilding-building), leastGain) {
		j.BuildLeft = flipped.BuildLeft
	}
}

// sideCost estimates the cost of finding the matches of j, and the work that its filter saves.
func (p *placer) sideCost(j *plan.Join) (cost, saving float64) {
	build, probe := p.filtered(j.Build()), p.filtered(j.Probe()).load()
	kept := p.profileOf(j.Build()).load()
	if !offersRight(j) && !j.BuildLeft {
		kept.width = float64(len(j.On))
	}
	if whyIneligible(j) == "" {
		buildKeys, probeKeys, nullSafe := keySides(j)
		_, place := slots(j)
		least := 1.0
		for _, l := range reach(nil, place, p.offered.start(j, probeKeys, nullSafe)) {
			share := p.passing(build, present(l.keys, buildKeys), l)
			saving, least = saving+(1-share)*p.workAlong(l.trail), min(least, share)
		}
		probe.rows *= least
	}
	return joinCost(kept, probe, true), saving
}

// workAlong estimates the work on the rows that rise from the last node of trail
// through the others, and that other filters leave.
func (p *placer) workAlong(trail []plan.Node) (work float64) {
	rowsOf := func(n plan.Node) float64 { return max(p.profileOf(n).rows, 1) }
	share := p.share(trail[0])
	for i, input := range trail[1:] {
		if j, ok := trail[i].(*plan.Join); ok && j.Probe() == input && whyIneligible(j) == "" {
			share *= min(rowsOf(j)/rowsOf(input), 1) // The join's own filter will drop the rest.
		}
		share = min(share, p.share(input))
		work += p.streamingCost(trail[i], input) * share
	}
	last := trail[len(trail)-1]
	return work + share*rowsOf(last)*widthOf(last.Output())*fetchCost
}
