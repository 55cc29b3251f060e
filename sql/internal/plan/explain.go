package plan

// Explain draws q as a tree, one step to a line.
func Explain(q *Query, annotate func(Node) []string) string { return "" }
