//go:build invariants

package memory

// poison overwrites a freed page, so that a later read of it shows in tests.
func poison(page []byte) {
	page[0] = 0xA5
	for done := 1; done < len(page); done *= 2 {
		copy(page[done:], page[:done])
	}
}
