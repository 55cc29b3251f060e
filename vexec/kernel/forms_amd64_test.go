//go:build !purego

package kernel

// eachForm calls run with each family of kernels that this CPU has made the active one.
func eachForm(run func(name string)) {
	best := active
	defer func() { active = best }()
	for active = plainGo; active <= best; active++ {
		run([]string{"Go", "AVX2", "AVX512"}[active])
	}
}
