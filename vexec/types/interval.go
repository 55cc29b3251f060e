package types

import "math"

// MakeInterval returns the physical form of an INTERVAL, if it is in range.
func MakeInterval(months, days, micros int64) (Int128, bool) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return Int128{}, false
	}
	span := Mul64(months*DaysPerMonth+days, MicrosPerDay).Add(Int128From(micros))
	return Int128{Hi: span.Int64(), Lo: uint64(months)<<32 | uint64(uint32(days))}, span.IsInt64()
}

// IntervalParts is the inverse of [MakeInterval].
func IntervalParts(interval Int128) (months, days, micros int64) {
	months, days = int64(int32(interval.Lo>>32)), int64(int32(interval.Lo))
	return months, days, interval.Hi - (months*DaysPerMonth+days)*MicrosPerDay
}

// AddIntervals adds two intervals part by part.
func AddIntervals(a, b Int128) (Int128, bool) {
	aMonths, aDays, aMicros := IntervalParts(a)
	bMonths, bDays, bMicros := IntervalParts(b)
	micros := Int128From(aMicros).Add(Int128From(bMicros))
	sum, ok := MakeInterval(aMonths+bMonths, aDays+bDays, micros.Int64())
	return sum, ok && micros.IsInt64()
}

// MulInterval multiplies each part of an interval by n.
func MulInterval(interval Int128, n int64) (Int128, bool) {
	months, days, micros := IntervalParts(interval)
	a, b, c := Mul64(months, n), Mul64(days, n), Mul64(micros, n)
	product, ok := MakeInterval(a.Int64(), b.Int64(), c.Int64())
	return product, ok && a.IsInt64() && b.IsInt64() && c.IsInt64()
}

// FractionalInterval returns an interval whose parts need not be whole. What is
// left of a month goes to the days, and what is left of a day to the time.
func FractionalInterval(months, days, micros float64) (Int128, bool) {
	roundMillionths := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthRest := math.Modf(months)
	days, dayRest := math.Modf(days)
	extraDays, extraRest := math.Modf(roundMillionths(monthRest * DaysPerMonth))
	seconds := roundMillionths((dayRest + extraRest) * 86400)
	carried := math.Trunc(seconds / 86400)
	days += extraDays + carried
	micros = math.RoundToEven(micros + (seconds-carried*86400)*MicrosPerSecond)
	if !(math.Abs(months) < 0x1p32 && math.Abs(days) < 0x1p32 && math.Abs(micros) < 0x1p63) {
		return Int128{}, false
	}
	return MakeInterval(int64(months), int64(days), int64(micros))
}

// AddInterval moves a TIMESTAMP: by the months first, and then by the rest.
func AddInterval(timestamp int64, interval Int128) (int64, bool) {
	months, days, micros := IntervalParts(interval)
	if months == 0 {
		moved := timestamp + interval.Hi
		return moved, (timestamp^moved)&(interval.Hi^moved) >= 0
	}
	date, time := SplitTimestamp(timestamp)
	date, ok := AddMonths(date, months)
	moved := Mul64(date+days, MicrosPerDay).Add(Int128From(time)).Add(Int128From(micros))
	return moved.Int64(), ok && moved.IsInt64()
}

// An IntervalUnit is the length of a named unit. Exactly one of its fields is set.
type IntervalUnit struct{ Months, Days, Micros int64 }

// Times returns n of the unit as an interval.
func (u IntervalUnit) Times(n int64) (Int128, bool) {
	one, _ := MakeInterval(u.Months, u.Days, u.Micros)
	return MulInterval(one, n)
}

// LookupIntervalUnit finds a unit by any of its names, in any case.
func LookupIntervalUnit(name string) (IntervalUnit, bool) {
	var buf [16]byte
	switch string(appendLower(buf[:0], name)) {
	case "millennium", "millennia", "millenniums", "millenium", "mil", "mils":
		return IntervalUnit{Months: 12000}, true
	case "century", "centuries", "cent", "c":
		return IntervalUnit{Months: 1200}, true
	case "decade", "decades", "dec", "decs":
		return IntervalUnit{Months: 120}, true
	case "year", "years", "yr", "yrs", "y":
		return IntervalUnit{Months: 12}, true
	case "quarter", "quarters":
		return IntervalUnit{Months: 3}, true
	case "month", "months", "mon", "mons":
		return IntervalUnit{Months: 1}, true
	case "week", "weeks", "w", "weekofyear":
		return IntervalUnit{Days: 7}, true
	case "day", "days", "d", "dayofmonth":
		return IntervalUnit{Days: 1}, true
	case "hour", "hours", "hr", "hrs", "h":
		return IntervalUnit{Micros: MicrosPerHour}, true
	case "minute", "minutes", "min", "mins", "m":
		return IntervalUnit{Micros: MicrosPerMinute}, true
	case "second", "seconds", "sec", "secs", "s":
		return IntervalUnit{Micros: MicrosPerSecond}, true
	case "millisecond", "milliseconds", "msecond", "mseconds", "msec", "msecs", "ms":
		return IntervalUnit{Micros: MicrosPerMilli}, true
	case "microsecond", "microseconds", "usecond", "useconds", "usec", "usecs", "us":
		return IntervalUnit{Micros: 1}, true
	}
	return IntervalUnit{}, false
}
