//go:build !amd64 || purego

package kernel

func eachForm(run func(name string)) { run("Go") }
