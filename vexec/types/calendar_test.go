package types

import (
	"testing"
	"time"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	check := func(days int64) {
		want := time.Unix(days*86400, 0).UTC()
		year, month, day := CivilFromDays(days)
		isoYear, week := ISOWeek(days)
		wantYear, wantWeek := want.ISOWeek()
		back, ok := MakeDate(year, month, day)
		if !time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC).Equal(want) || !ok ||
			back != days ||
			Weekday(days) != int64(want.Weekday()) || int(isoYear) != wantYear || int(week) != wantWeek {
			t.Fatalf("day %d is %d-%d-%d, week %d of %d; want %v", days, year, month, day, week, isoYear, want)
		}
	}
	for days := int64(-150_000); days < 150_000; days++ {
		check(days)
	}
	for days := int64(-MaxDate); days <= MaxDate; days += MaxDate / 10_007 {
		check(days)
	}
}
