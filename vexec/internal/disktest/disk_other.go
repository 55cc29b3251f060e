//go:build !linux

package disktest

import "testing"

// Run skips the test.
func Run(t *testing.T, _ func(Disk)) { t.Skip("a full disk is simulated only on Linux") }
