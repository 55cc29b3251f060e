package model

import (
	"fmt"
	"maps"
	"math/rand/v2"
)

const maxSaleID = 30_000

// A change is a statement, and its effect on a state. apply reports false if the
// statement meets a key that is taken. It may leave the state invalid.
type change struct {
	sql   string
	args  []any
	apply func(s state) (ok bool)
}

func randomChange(r *rand.Rand) change {
	shopID, saleID, region, n := r.IntN(shops), r.IntN(maxSaleID), r.IntN(regions), r.IntN(50)
	span := 1 << r.IntN(14)
	inSpan := func(id int) bool { return id >= saleID && id < saleID+span }
	updateSales := func(edit func(s state, id int, sale *sale)) func(state) bool {
		return func(s state) bool {
			for id, sale := range s.sales {
				edit(s, id, &sale)
				s.sales[id] = sale
			}
			return true
		}
	}
	switch r.IntN(13) {
	case 0:
		code := r.IntN(8 * shops)
		return change{
			"INSERT INTO shop VALUES (?, ?, ?) ON CONFLICT (id) " +
				"DO UPDATE SET region = excluded.region, code = excluded.code",
			[]any{shopID, region, code},
			func(s state) bool { s.shops[shopID] = shop{region, code}; return true },
		}
	case 1:
		return change{"DELETE FROM shop WHERE id = ?", []any{shopID}, func(s state) bool {
			delete(s.shops, shopID)
			maps.DeleteFunc(s.sales, func(_ int, sale sale) bool { return sale.shop == shopID })
			return true
		}}
	case 2, 3:
		return change{"INSERT INTO sale VALUES (?, ?, ?)", []any{saleID, shopID, n - 2}, func(s state) bool {
			_, taken := s.sales[saleID]
			s.sales[saleID] = sale{shopID, n - 2}
			return !taken
		}}
	case 4, 5:
		return load(saleID, span, n, r.IntN(3))
	case 6, 7:
		return change{"UPDATE sale SET n = n + ? WHERE id = ?", []any{n - 10, saleID},
			updateSales(func(_ state, id int, sale *sale) {
				if id == saleID {
					sale.n += n - 10
				}
			})}
	case 8:
		return change{"UPDATE sale SET shop = $1 WHERE id >= $2 AND id < $2 + $3", []any{shopID, saleID, span / 8},
			updateSales(func(_ state, id int, sale *sale) {
				if id >= saleID && id < saleID+span/8 {
					sale.shop = shopID
				}
			})}
	case 9:
		return change{"UPDATE sale SET n = n + 1 FROM shop WHERE shop.id = sale.shop AND region = ?", []any{region},
			updateSales(func(s state, _ int, sale *sale) {
				if shop, found := s.shops[sale.shop]; found && shop.region == region {
					sale.n++
				}
			})}
	case 10:
		return change{"DELETE FROM sale WHERE id >= $1 AND id < $1 + $2 AND n % 3 > 0", []any{saleID, span},
			func(s state) bool {
				maps.DeleteFunc(s.sales, func(id int, sale sale) bool { return inSpan(id) && sale.n%3 > 0 })
				return true
			}}
	case 11:
		// Each row takes its neighbour's key.
		return change{"UPDATE sale SET id = xor(id, 1) WHERE id // 64 = ?", []any{saleID / 64}, func(s state) bool {
			before := maps.Clone(s.sales)
			maps.DeleteFunc(s.sales, func(id int, _ sale) bool { return id/64 == saleID/64 })
			for id, sale := range before {
				if id/64 == saleID/64 {
					s.sales[id^1] = sale
				}
			}
			return true
		}}
	}
	statements := []string{
		"CREATE INDEX IF NOT EXISTS by_shop ON sale (shop, n)", "DROP INDEX IF EXISTS by_shop",
		"ALTER TABLE shop ADD COLUMN note TEXT DEFAULT 'x'; ALTER TABLE shop DROP COLUMN note",
		"ALTER TABLE sale ALTER COLUMN n TYPE BIGINT USING n + 0",
	}
	return change{sql: statements[r.IntN(len(statements))], apply: func(state) bool { return true }}
}

// load inserts a run of sales, and meets taken keys in one of three ways.
func load(first, count, n, way int) change {
	const fails, skipsItself, ignores = 0, 1, 2
	text := fmt.Sprintf("INTO sale SELECT i, shop.id, %d FROM range(%d, %d) r(i) LEFT JOIN shop ON shop.id = i %% %d",
		n, first, first+count, shops)
	sql := [...]string{
		fails:       "INSERT " + text,
		skipsItself: "INSERT " + text + " WHERE i NOT IN (SELECT id FROM sale)",
		ignores:     "INSERT OR IGNORE " + text,
	}
	return change{sql: sql[way], apply: func(s state) bool {
		for id := first; id < first+count; id++ {
			added := sale{id % shops, n}
			if _, found := s.shops[added.shop]; !found {
				added.shop = noShop
			}
			if _, taken := s.sales[id]; !taken {
				s.sales[id] = added
			} else if way == fails {
				return false
			}
		}
		return true
	}}
}
