package kernel

// Divide sets dst[i] to float64(vals[i]) / divisor. Each value is below 2^51 in
// magnitude; any other gives an arbitrary result. dst and vals may share their memory.
func Divide(dst []float64, vals []int64, divisor float64) {
	dst = dst[:len(vals)]
	for i := divideFast(dst, vals, divisor); i < len(vals); i++ {
		dst[i] = float64(vals[i]) / divisor
	}
}

// Progression sets dst[i] to first + i*step.
func Progression(dst []int64, first, step int64) {
	for i := progressionFast(dst, first, step); i < len(dst); i++ {
		dst[i] = first + int64(i)*step
	}
}
