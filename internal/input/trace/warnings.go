package trace

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/gridrig/gridrig/internal/input/textfile"
)

// Spreadsheets store a date as days since 1900; these are the years 2000 and 2050.
const firstSerialDay, lastSerialDay = 36526, 54789

// noteWarnings tells of what was read as written, but may not be what was meant.
func (b *builder) noteWarnings() {
	l := b.log
	if b.bad.count > 0 {
		b.note("the first bad value is on line %d: %v", b.bad.line, b.bad.first)
	}
	for r, bad := range b.dropped {
		if bad.count > 0 && roles[r].key != "" {
			b.note("records that run with no %s, since it cannot be read: %d, first on line %d: %v", roles[r].key, bad.count, bad.line, bad.first)
		}
	}
	lacksColumn := l.Format.IsTable() && !slices.ContainsFunc(l.Columns, func(c Column) bool { return c.Role == roles[processors].key })
	if b.noProcessors > 0 && !lacksColumn && !b.keepClock { // a table that lacks the column has a note already
		b.note("records that give no number of processors, and take one each: %d", b.noProcessors)
	}
	if b.overrun > tolerated && 2*b.overrun > l.Estimated {
		b.note("%d of %d requested times are under half of the run time; if they are minutes, give their column as estimate_min", b.overrun, l.Estimated)
	}
	if l.Dependent > 0 && !b.Dependencies {
		b.note("dependencies are ignored, so each job arrives at its own submit time; jobs that name a preceding job: %d; `workload.dependencies: true` follows them", l.Dependent)
	}
	if repeats := l.repeats(); repeats > 0 && l.Format != Results {
		b.note("records with the id, submit time and length of another: %d; each is run, so look for logs that overlap and were joined", repeats)
	}
	if !b.keepClock && l.FirstSubmit < epochFrom/1000 && l.LastSubmit >= epochFrom {
		b.note("submit times run from %g to %g, which is over 30 years; does a time near 0 stand for an unknown one?", l.FirstSubmit, l.LastSubmit)
	}
	if len(l.Columns) > 0 && !b.keepClock && b.earliest >= firstSerialDay && l.LastSubmit <= lastSerialDay {
		b.note("submit times are taken as seconds, but they look like a spreadsheet's dates; if they are, name the column submit_days")
	}
	spellings := make(map[string]string, len(l.Users))
	for _, name := range l.Users {
		key := strings.ToLower(strings.Trim(norm.NFKC.String(name), ". "))
		if other, ok := spellings[key]; ok {
			b.note("users %s and %s look alike, but count as two", textfile.Quote(other), textfile.Quote(name))
			return
		}
		spellings[key] = name
	}
}

// repeats counts the records that duplicate another. Those have the same submit time, so it looks only among ties.
func (l *Log) repeats() (n int64) {
	var ties []uint32
	for from, to := 0, 1; from < len(l.order); from, to = to, to+1 {
		for to < len(l.order) && l.store.job(l.order[to]).submit == l.store.job(l.order[from]).submit {
			to++
		}
		if to == from+1 || l.store.id(l.order[from]) == "" {
			continue
		}
		compare := func(a, b uint32) int {
			return cmp.Or(strings.Compare(l.store.id(a), l.store.id(b)), cmp.Compare(l.store.job(a).length, l.store.job(b).length))
		}
		ties = append(ties[:0], l.order[from:to]...)
		slices.SortFunc(ties, compare)
		for i := 1; i < len(ties); i++ {
			if l.store.id(ties[i]) != "" && compare(ties[i-1], ties[i]) == 0 {
				n++
			}
		}
	}
	return n
}
