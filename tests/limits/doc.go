// Package limits checks docs/limits.md: past each limit a statement is refused, at the
// limit it runs, and below it ten times the size costs about ten times as much.
package limits
