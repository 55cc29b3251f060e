package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/riffledb/riffle/tests/sqllogic"
)

// checkFiles runs sqllogictest files on DuckDB, to vouch for their expected values.
func checkFiles(ctx context.Context, c *config) error {
	differences := 0
	for _, path := range c.files {
		records, err := sqllogic.Read(path)
		if err != nil {
			return err
		}
		for i := range records {
			records[i].Message = "" // The words of an error are Riffle's own.
		}
		err = opener(c.openDuckDB).use(inMemory, func(db *sql.DB) error {
			failures, err := sqllogic.Runner{Timeout: c.timeout}.Run(ctx, db, records)
			for _, failure := range failures {
				fmt.Println(failure)
			}
			differences += len(failures)
			return err
		})
		if err != nil {
			return err
		}
	}
	if differences > 0 {
		return errors.New("DuckDB disagrees with these records")
	}
	return nil
}
