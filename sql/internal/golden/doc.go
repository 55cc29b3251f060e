// Package golden runs the planner's tests whose cases are text files, and holds
// the small schema that they share. Run "go test -rewrite" to regenerate the
// results, and review the difference as code. Start reading at golden.go.
//
// It is part of Riffle's engine and is not offered as an API.
package golden
