package order

// A Key is one column of an ordering.
type Key struct {
	Column           int
	Desc, NullsFirst bool
}
