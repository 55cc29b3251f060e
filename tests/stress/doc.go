// Package stress puts one database under a mixed load from 32 goroutines: transfers,
// analytic joins, schema changes, loads, backups and cancels. Totals must hold
// throughout, and closing must leave no goroutine or file. It runs for two seconds,
// or as long as the flag -duration says. From four minutes on, the use of memory,
// disk, goroutines and files must also level off; -v prints the figures.
package stress
