// Package stress puts one database under a mixed load from 32 goroutines: transfers,
// analytic joins, schema changes, loads, backups and cancels. Totals must hold
// throughout, and memory and disk use must level off. It runs for two seconds,
// or as long as the flag -duration says.
package stress
