package textfile

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/base/units"
)

// IsDate reports whether a cell is meant as a date, well written or not.
func IsDate(cell string) bool {
	if len(cell) < len("1/2/24") {
		return false
	}
	if len(cell) >= len("2024-3-1") && (cell[4] == '-' || cell[4] == '/') && isDigits(cell[:4]) && strings.IndexByte(cell[5:8], cell[4]) >= 0 {
		return true
	}
	return strings.ContainsFunc(cell, func(r rune) bool { return r > ':' || r == '/' || r == '-' }) && otherDate().MatchString(cell) ||
		strings.Count(cell, ".") >= 2 && numericDate().MatchString(cell)
}

const numericDateText = `^\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}\b`

var (
	numericDate = pattern.Lazy(numericDateText)
	otherDate   = pattern.Lazy(numericDateText + `|(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d`)
)

// dateLayouts pairs every way to write a day that reads one way only with every way to write its time.
var dateLayouts = func() (layouts []string) {
	for _, day := range []string{"2006-01-02", "2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006"} {
		for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04", " 3:04:05 PM", " 3:04 PM"} {
			for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT"} {
				layouts = append(layouts, day+clock+zone)
			}
		}
		layouts = append(layouts, day)
	}
	return append(layouts, time.ANSIC, "Mon Jan _2 15:04:05 UTC 2006")
}()

// Times reads the dates of one file. It tries the last date's layout first.
type Times struct {
	layout   int
	failures int
}

// Date reads a date as seconds since 1970. A time with no zone is taken as UTC.
func (t *Times) Date(cell string) (float64, error) {
	const maxFailures = 1000 // a file of dates that no layout reads must not take hours to refuse
	for i := 0; i == 0 || i < len(dateLayouts) && t.failures < maxFailures; i++ {
		layout := (t.layout + i) % len(dateLayouts)
		if at, err := time.Parse(dateLayouts[layout], cell); err == nil {
			t.layout = layout
			return float64(at.Unix()) + float64(at.Nanosecond())/1e9, nil
		}
	}
	if t.failures++; numericDate().MatchString(cell) {
		return 0, twoWays(cell)
	}
	return 0, fmt.Errorf("%s is not a date such as 2024-03-01 14:30:00 or 2024-03-01T14:30:00+01:00", Quote(cell))
}

func twoWays(cell string) error {
	return Ambiguous("%s is not a time that reads one way only; write seconds, hours:minutes:seconds, or a date as 2024-03-01 14:30:00", Quote(cell))
}

var isoDuration = strings.NewReplacer("P", "", "T", "", "D", "d", "H", "h", "M", "m", "S", "s")

// Duration reads 1-02:03:04, "1 days 02:03:04", 1h30m or PT1H30M as seconds.
// It reports false for a cell that is meant as none of these, such as a number.
func Duration(cell string) (seconds float64, is bool, err error) {
	if !strings.Contains(cell, ":") {
		if cell == "" || cell[len(cell)-1] <= '9' {
			return 0, false, nil
		}
		if days, _, _ := strings.Cut(cell, "T"); cell[0] == 'P' && !strings.Contains(days, "M") { // an M there is months
			cell = isoDuration.Replace(cell)
		}
		seconds, is = units.ParseSeconds(cell)
		return seconds, is, nil
	}
	days, clock := "0", cell
	if i := strings.LastIndexAny(cell, "- "); i >= 0 {
		days, clock = strings.TrimRight(cell[:i], ", days"), cell[i+1:]
	}
	hours, rest, _ := strings.Cut(clock, ":")
	minutes, rest, three := strings.Cut(rest, ":")
	whole, fraction, _ := strings.Cut(rest, ".")
	if !isDigits(days) || !isDigits(hours) || !isDigits(minutes) || three && (!isSixtieths(minutes) || !isSixtieths(whole) || fraction != "" && !isDigits(fraction)) {
		return 0, true, fmt.Errorf("%s is not a time such as 02:30:00 or 1-02:30:00", Quote(cell))
	}
	if !three {
		return 0, true, twoWays(cell) // hours and minutes, or minutes and seconds
	}
	for i, part := range [...]string{days, hours, minutes, rest} {
		x, _ := strconv.ParseFloat(part, 64) // checked above
		seconds += x * [...]float64{86400, 3600, 60, 1}[i]
	}
	return seconds, true, nil
}

func isSixtieths(text string) bool { return len(text) == 2 && isDigits(text) && text[0] <= '5' }

func isDigits(text string) bool {
	return text != "" && len(text) <= 18 && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
