package lineage

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

const firstYear, lastYear = 1700, 2200

var errYear = fmt.Errorf("is not between the years %d and %d", firstYear, lastYear)

// ParseTime reads ISO 8601, where no zone means UTC, or a count of seconds, milliseconds,
// microseconds or nanoseconds since 1970.
func ParseTime(text string) (Time, error) { return parseTime([]byte(text), true) }

func parseTime(text []byte, quoted bool) (Time, error) {
	text = bytes.TrimSpace(text)
	t, ok := parseUsual(text)
	if !ok {
		t, ok = parseDigits(text, quoted)
	}
	if !ok {
		count, err := parseEpoch(text)
		whole, _, _ := bytes.Cut(text, []byte("."))
		if err == nil && quoted && len(whole) >= len("2006") && len(whole) <= len("20060102") {
			return 0, errors.New("may be a date or a count of seconds: write it like 2024-01-31")
		}
		if err == nil || !quoted {
			return count, err
		}
		t, ok = parseUnusual(text)
		if !ok && yearFirst().Match(text) {
			return 0, errors.New("has a day, hour or zone that is unknown: write it like 2024-01-31T09:30:00+01:00")
		} else if !ok {
			return 0, err
		}
	}
	if year := t.UTC().Year(); year < firstYear || year > lastYear {
		return 0, errYear
	}
	return TimeOf(t), nil
}

var yearFirst = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}[-/.]\d\d?[-/.]\d`) })

// parseUsual reads RFC 3339, with or without its T and its zone.
func parseUsual(text []byte) (t time.Time, ok bool) {
	const seconds = len("2006-01-02T15:04:05")
	if len(text) < seconds || text[4] != '-' || text[10] != 'T' && text[10] != ' ' {
		return t, false
	}
	var buf [48]byte
	strict := append(buf[:0], text...)
	strict[10] = 'T'
	if last := len(text) - 1; text[last] != 'Z' && text[last-5] != '+' && text[last-5] != '-' {
		strict = append(strict, 'Z')
	}
	return t, t.UnmarshalText(strict) == nil
}

// Only spellings that put the year first, or name the month, are safe to read.
var layouts = sync.OnceValue(func() (all []string) {
	for _, date := range []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2006-002", "2 Jan 2006", "2-Jan-2006", "Jan 2 2006", "2 January 2006", "January 2 2006"} {
		for _, clock := range []string{" 15:04:05", " 15:04", " 150405", " 1504", " 15", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07"} {
				all = append(all, date+clock+zone)
			}
		}
		all = append(all, date)
	}
	return append(all, "2006-1", "2006/1", "Jan 2 15:04:05 2006", "Jan 2 15:04:05 Z07 2006", "Jan 2 15:04:05 Z0700 2006")
})

// parseDigits reads a date without separators. As a count it would lie in the 1970s or past lastYear, which is
// not true of ten digits. A JSON number is never a mere year or month.
func parseDigits(text []byte, quoted bool) (time.Time, bool) {
	const layout = "20060102150405"
	if n := len(text); n == 8 || n == 12 || n == 14 || quoted && (n == 4 || n == 6) {
		t, err := time.Parse(layout[:n], string(text))
		return t, err == nil && t.Year() >= 1900 && t.Year() <= lastYear
	}
	return time.Time{}, false
}

// noise is what layouts leave out: a weekday, the T before the hour, and the comma behind a day or a year.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? |(\d)(?:T(\d)|, )`)
})

var weekDate = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d{4}-?W\d\d-?[1-7]`) })

// calendarDate respells a date such as 2024-W05-3, unless its year has no such week.
func calendarDate(date string) string {
	var year, week, day int
	_, _ = fmt.Sscanf(strings.ReplaceAll(date, "-", ""), "%4dW%2d%1d", &year, &week, &day) // weekDate matched it
	inFirstWeek := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	t := inFirstWeek.AddDate(0, 0, 7*(week-1)+day-1-(int(inFirstWeek.Weekday())+6)%7)
	if _, found := t.ISOWeek(); found != week {
		return date
	}
	return t.Format(time.DateOnly)
}

// Go's layouts know neither of these, which are the start of the next minute and of the next day.
var overflow = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \d\d:59:60| 24:00(:00)?`) })

func parseUnusual(raw []byte) (time.Time, bool) {
	if len(raw) > 80 {
		return time.Time{}, false
	}
	text := weekDate().ReplaceAllStringFunc(strings.ToUpper(string(raw)), calendarDate)
	if i := strings.IndexByte(text, '['); i >= len("2006-01-02T15:04Z") && strings.ContainsAny(text[10:i], "Z+-") {
		text = text[:i] // Java names the zone behind its offset
	}
	text = strings.TrimSuffix(strings.TrimSuffix(text, "UTC"), "GMT")
	text = strings.Join(strings.Fields(noise().ReplaceAllString(text, "$1 $2")), " ")
	text = strings.Replace(text, " UTC ", " Z ", 1) // as date(1) prints it
	var carry time.Duration
	text = overflow().ReplaceAllStringFunc(text, func(clock string) string {
		if strings.HasPrefix(clock, " 24") {
			carry = time.Hour
			return " 23" + clock[3:]
		}
		carry = time.Second
		return strings.TrimSuffix(clock, "60") + "59"
	})
	for _, layout := range layouts() {
		if t, err := time.Parse(layout, text); err == nil {
			return t.Add(carry), true
		}
	}
	return time.Time{}, false
}

// parseEpoch tells the unit from the number of digits, and keeps every digit down to nanoseconds.
func parseEpoch(text []byte) (Time, error) {
	mantissa, exponent, scientific := strings.Cut(string(text), "e")
	if !scientific {
		mantissa, exponent, scientific = strings.Cut(mantissa, "E")
	}
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits, point := whole+fraction, len(whole)
	if scientific {
		shift, err := strconv.ParseUint(strings.TrimPrefix(exponent, "+"), 10, 5)
		if err != nil {
			digits = ""
		}
		point += int(shift)
	}
	if digits == "" || whole == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, errors.New("is not a time with the year first: write it like 2024-01-31T09:30:00Z, or as epoch seconds")
	}
	point += nanoDigits(point)
	var nanos uint64
	for i := range point {
		if nanos > math.MaxInt64/10 {
			return 0, errYear
		}
		nanos *= 10
		if i < len(digits) {
			nanos += uint64(digits[i] - '0')
		}
	}
	if nanos > math.MaxInt64 || Time(nanos).UTC().Year() > lastYear {
		return 0, errYear
	}
	return Time(nanos), nil
}

// nanoDigits is how many digits a count lacks to be one of nanoseconds.
func nanoDigits(digits int) int {
	switch {
	case digits <= 11:
		return 9
	case digits <= 14:
		return 6
	case digits <= 17:
		return 3
	}
	return 0
}
