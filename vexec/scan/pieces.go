package scan

import "github.com/riffledb/riffle/vexec"

// pieceRows is the size of the pieces into which a scan's last units are cut.
const pieceRows = 4 * blockRows

// A piece is what one worker takes of a source at a time: the rows from first to
// end of each morsel of a unit.
type piece struct{ unit, first, end int }

// A division hands out whole units, and then the last few in small pieces, so
// that the workers finish together.
type division struct {
	whole int
	last  []piece
}

func divide(cursor vexec.Cursor, workers int) division {
	d := division{whole: cursor.Units()}
	divisible, ok := cursor.(vexec.DivisibleCursor)
	// A lone unit stays with one worker, which keeps a small table's sums of doubles repeatable.
	if !ok || workers == 1 || d.whole == 1 {
		return d
	}
	// A short unit or two may end the table, so rows are counted and not units.
	for rows := 0; d.whole > 0 && rows < (workers-1)*vexec.MorselRows; d.whole-- {
		rows += divisible.UnitRows(d.whole - 1)
	}
	for unit := d.whole; unit < cursor.Units(); unit++ {
		for first, rows := 0, divisible.UnitRows(unit); first < rows; first += pieceRows {
			d.last = append(d.last, piece{unit, first, first + pieceRows})
		}
	}
	return d
}

func (d division) count() int { return d.whole + len(d.last) }

func (d division) at(i int) piece {
	if i < d.whole {
		return piece{unit: i, end: vexec.MorselRows}
	}
	return d.last[i-d.whole]
}
