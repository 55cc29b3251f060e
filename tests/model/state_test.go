package model

import (
	"fmt"
	"maps"
)

const schema = `
	CREATE TABLE shop (id INTEGER PRIMARY KEY, region INTEGER NOT NULL, code TEXT UNIQUE);
	CREATE TABLE sale (id INTEGER PRIMARY KEY, shop INTEGER REFERENCES shop ON DELETE CASCADE,
		n INTEGER CHECK (n >= 0));
	CREATE TABLE clock AS SELECT 0 AS commits`

const (
	shops   = 400
	regions = 20
	noShop  = -1 // a sale's NULL
)

type shop struct{ region, code int }

type sale struct{ shop, n int }

// A state is what the database should hold.
type state struct {
	shops map[int]shop
	sales map[int]sale
}

func (s state) clone() state { return state{maps.Clone(s.shops), maps.Clone(s.sales)} }

// valid reports whether s meets the constraints that maps do not ensure.
func (s state) valid() bool {
	codes := map[int]bool{}
	for _, shop := range s.shops {
		codes[shop.code] = true
	}
	for _, sale := range s.sales {
		if _, found := s.shops[sale.shop]; sale.n < 0 || !found && sale.shop != noShop {
			return false
		}
	}
	return len(codes) == len(s.shops)
}

// A question is a query that yields one string, and its answer in a state.
type question struct {
	sql    string
	answer func(state) string
}

// salesWhere sums up the sales that both from and keep select.
func salesWhere(from string, keep func(state, int, sale) bool) question {
	return question{
		sql: "SELECT count(*) || ' ' || coalesce(sum(s.id * (s.n + 1) + coalesce(s.shop, -1)), 0) FROM " + from,
		answer: func(s state) string {
			count, sum := 0, 0
			for id, sale := range s.sales {
				if keep(s, id, sale) {
					count, sum = count+1, sum+id*(sale.n+1)+sale.shop
				}
			}
			return fmt.Sprint(count, sum)
		},
	}
}

// questions returns a question for each way of finding rows, varied by n.
func questions(n int) []question {
	region, shopID, saleID := n%regions, n%shops, n%maxSaleID
	inRegion := func(s state, _ int, sale sale) bool {
		shop, found := s.shops[sale.shop]
		return found && shop.region == region
	}
	return []question{
		salesWhere("sale s", func(state, int, sale) bool { return true }),
		salesWhere(fmt.Sprint("sale s JOIN shop ON s.shop = shop.id WHERE region = ", region), inRegion),
		salesWhere(fmt.Sprintf("sale s WHERE NOT EXISTS (FROM shop WHERE shop.id = s.shop AND region = %d)", region),
			func(s state, id int, sale sale) bool { return !inRegion(s, id, sale) }),
		salesWhere(fmt.Sprint("sale s WHERE shop = ", shopID),
			func(_ state, _ int, s sale) bool { return s.shop == shopID }),
		salesWhere(fmt.Sprintf("sale s WHERE id BETWEEN %d AND %d", saleID, saleID+300),
			func(_ state, id int, _ sale) bool { return id >= saleID && id <= saleID+300 }),
		salesWhere(fmt.Sprintf("sale s WHERE id IN (SELECT id * 37 FROM shop WHERE region = %d)", region),
			func(s state, id int, _ sale) bool { return id%37 == 0 && inRegion(s, 0, sale{shop: id / 37}) }),
		{fmt.Sprintf("SELECT coalesce((SELECT region || ' ' || code FROM shop WHERE id = %d), 'none')", shopID),
			func(s state) string {
				if shop, found := s.shops[shopID]; found {
					return fmt.Sprint(shop.region, shop.code)
				}
				return "none"
			}},
	}
}
