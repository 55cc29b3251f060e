// Package model runs random transactions through the driver and through a few Go
// maps, and compares the two: within the transaction, from concurrent readers,
// and after reopening. The flags -seed and -steps make a run longer or repeat one.
package model
