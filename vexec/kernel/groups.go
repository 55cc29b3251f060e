package kernel

// SumByGroup adds each of vals to the sum of its group, wrapping on overflow.
// It is fastest for up to 8 sums, and every group must index them.
func SumByGroup(sums []int64, groups []uint32, vals []int64) {
	vals = vals[:len(groups)]
	for i := sumByGroupFast(sums, groups, vals); i < len(groups); i++ {
		sums[groups[i]] += vals[i]
	}
}

// CountByGroup is like [SumByGroup] for values that are all 1.
func CountByGroup(counts []int64, groups []uint32) {
	for _, group := range groups[sumByGroupFast(counts, groups, nil):] {
		counts[group]++
	}
}
