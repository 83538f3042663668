package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// Why a record is skipped.
const (
	noRunTime  = "no run time"
	noLength   = "no length"
	noSubmit   = "no submit time"
	isParallel = "more than one processor"
	outOfTime  = "outside the range of time"
)

const (
	// In seconds, the epoch reaches maxSubmit in the year 5138; in milliseconds it did in 1973.
	maxSubmit = 1e11
	epochFrom = 1e9

	// A file is refused if more than this many records have a bad value, and also more than one in this many.
	tolerated = 10
)

// errEnough ends the reading once the range of jobs is behind.
var errEnough = errors.New("past the last job wanted")

// values are a record's numbers by role. NaN is unknown.
type values [numberRoles]float64

// record is what a reader understood of one job.
type record struct {
	values   values
	user, id string
	skip     string // a reason of the reader's own
	bad      error  // the first value that could not be read, if the job needs it
}

var allUnknown = values(slices.Repeat([]float64{math.NaN()}, int(numberRoles)))

// length is the record's MI, or else its run time.
func (r *record) length() float64 {
	if math.IsNaN(r.values[mi]) {
		return r.values[runTime]
	}
	return r.values[mi]
}

// badValues counts values that could not be read, and keeps the first.
type badValues struct {
	count int64
	line  int
	first error
}

func (v *badValues) add(line int, err error) {
	if v.count++; v.count == 1 {
		v.line, v.first = line, err
	}
}

// builder turns the records of any format into a Log.
type builder struct {
	Options
	log       *Log
	line      int // being read; 0 when an error is about the whole file
	numbers   textfile.Numbers
	seen      int64
	earliest  float64
	keepClock bool // submit times are gridrig's own, from the start of a load
	names     []string
	users     map[string]uint32
	given     map[role]givenColumn

	noProcessors int64                  // kept records that do not say how many they took
	overrun      int64                  // kept records that ran for over twice their requested time
	parts        int64                  // records that are no jobs of their own
	indexed      int64                  // kept records that have an index
	bad          badValues              // that cost a record
	dropped      [numberRoles]badValues // that a job can do without
}

func newBuilder(o Options) *builder {
	o.Parallel = cmp.Or(o.Parallel, Split)
	given, _ := parseColumns(o.Columns) // checked already
	return &builder{Options: o, log: &Log{parallel: o.Parallel, referenceMIPS: o.ReferenceMIPS}, earliest: math.Inf(1), users: map[string]uint32{}, given: given}
}

// badValue takes note of a value that could not be read.
func (b *builder) badValue(rec *record, r role, err error) {
	switch {
	case roles[r].extra && b.seen+1 >= b.First:
		b.dropped[r].add(b.line, err)
	case !roles[r].extra && rec.bad == nil:
		rec.bad, rec.skip = err, "a bad value for "+roles[r].key
	}
}

// addPart counts a line that is no job of its own, such as a job's step or a row of totals.
func (b *builder) addPart(reason string) error {
	if b.seen+1 >= b.First {
		b.parts++
	}
	return b.add(&record{values: allUnknown, skip: reason})
}

func (b *builder) add(r *record) error {
	if t := r.values[runTime]; t >= epochFrom && !b.log.InMI {
		b.badValue(r, runTime, fmt.Errorf("a run time of %g s is over 30 years, so it is a date or not in seconds", t))
	}
	if r.values[submit] < b.earliest {
		b.earliest = r.values[submit]
	}
	if b.seen++; b.seen < b.First {
		return nil
	}
	if b.log.Records++; b.log.Records > MaxRecords {
		return fmt.Errorf("the log is over the limit of %d records; choose a range of jobs", MaxRecords)
	}
	if r.bad != nil {
		b.bad.add(b.line, r.bad)
	}
	if reason := b.reasonToSkip(r); reason != "" {
		b.skip(reason, 1)
	} else if err := b.keep(r); err != nil {
		return err
	}
	if b.seen == b.Last || b.log.Records == b.StopAfter {
		return errEnough
	}
	return nil
}

func (b *builder) reasonToSkip(r *record) string {
	switch {
	case r.skip != "":
		return r.skip
	case b.log.InMI && !(r.length() >= 0):
		return noLength
	case !b.log.InMI && !(r.length() > 0):
		return noRunTime
	case math.IsNaN(r.values[submit]):
		return noSubmit
	case r.values[processors] > 1 && b.Parallel == Skip:
		return isParallel
	}
	return ""
}

func (b *builder) skip(reason string, n int64) {
	i := slices.IndexFunc(b.log.Skips, func(c Count) bool { return c.Reason == reason })
	if i < 0 {
		i, b.log.Skips = len(b.log.Skips), append(b.log.Skips, Count{Reason: reason})
	}
	b.log.Skips[i].Records += n
}

func (b *builder) keep(r *record) error {
	v, p := &r.values, 1.0
	if v[processors] > 1 {
		p = v[processors]
	} else if v[processors] != 1 {
		b.noProcessors++
	}
	for _, size := range [...]role{memory, input, output} {
		if v[size] = math.Round(v[size]); v[size] > grid.MaxBytes {
			return fmt.Errorf("%s: %g bytes is over the limit of %d", roles[size].key, v[size], int64(grid.MaxBytes))
		}
	}
	switch {
	case p > math.MaxInt32 || p > grid.MaxWidth && b.Parallel == Rigid:
		return fmt.Errorf("processors: %.0f is over the limit of %d, or of %d for parallel: rigid", p, math.MaxInt32, grid.MaxWidth)
	case p > MaxSplit && b.Parallel == Split:
		return fmt.Errorf("processors: %.0f is over the limit of %d for parallel: split; use merge or skip", p, MaxSplit)
	case r.length()*p > grid.MaxMI:
		return fmt.Errorf("run time or length: %g on %.0f processors is over the limit of %g", r.length(), p, grid.MaxMI)
	case math.Abs(v[submit]) > maxSubmit && !b.keepClock || math.Abs(v[submit]) > grid.MaxMI:
		return fmt.Errorf("submit time: %g is too large for seconds; in a table, a column of milliseconds is named submit_ms, "+
			"or given as `columns: {submit_ms: NAME}`", v[submit])
	case len(r.id) > grid.MaxUserSize:
		return fmt.Errorf("id: it has %d bytes, and the limit is %d; %s leaves ids out", len(r.id), grid.MaxUserSize, lineToAdd(id, noColumn))
	}
	user, err := b.user(r.user)
	if err != nil {
		return err
	}
	if v[estimate] > 0 && 2*v[estimate] < v[runTime] && b.log.Format.IsTable() {
		b.overrun++
	}
	if v[index] < 1<<53 {
		b.indexed++
	}
	b.log.store.add(job{v[submit], r.length(), user, uint32(p)}, v, strings.ToValidUTF8(r.id, "\uFFFD"))
	return nil
}

// checkBadValues refuses a file in which so much is bad that it must have been misread.
func (b *builder) checkBadValues() error {
	jobs := b.log.Records - b.parts
	if b.bad.count > tolerated && b.bad.count*tolerated > jobs || b.bad.count > 0 && b.log.store.count == 0 {
		b.line = b.bad.line
		advice := "the file is damaged, or is not " + string(b.log.Format)
		if len(b.log.Columns) > 0 && b.log.Format != PBS {
			advice = "if a column was misread, workload.columns or --column says what each means"
		}
		return fmt.Errorf("%w; %d of %d records have a bad value, so %s", b.bad.first, b.bad.count, jobs, advice)
	}
	return nil
}

func (b *builder) user(name string) (uint32, error) {
	if i, ok := b.users[name]; ok {
		return i, nil
	}
	switch {
	case len(name) > grid.MaxUserSize:
		return 0, fmt.Errorf("user: the name has %d bytes; the limit is %d", len(name), grid.MaxUserSize)
	case !utf8.ValidString(name):
		return 0, fmt.Errorf("user: %s is not UTF-8; save the file as UTF-8", textfile.Quote(name))
	case len(b.names) == MaxUsers:
		return 0, fmt.Errorf("user: the log is over the limit of %d users", MaxUsers)
	}
	name = strings.Clone(name) // not the whole line that it is part of
	b.users[name] = uint32(len(b.names))
	b.names = append(b.names, name)
	return b.users[name], nil
}

func (b *builder) note(format string, args ...any) {
	b.log.Notes = append(b.log.Notes, fmt.Sprintf(format, args...))
}

// finish orders the jobs, cuts them to the range of time, and sums them up.
func (b *builder) finish() error {
	l := b.log
	if l.UnitMI = b.ReferenceMIPS; l.InMI {
		l.UnitMI = 1
	}
	l.order = b.inRange(l.store.inSubmitOrder())
	l.Kept = int64(len(l.order))
	if out := int64(l.store.count) - l.Kept; out > 0 {
		b.skip(outOfTime, out)
	}
	switch {
	case b.seen == 0:
		return errors.New("the log holds no jobs")
	case l.Records == 0:
		return fmt.Errorf("the range starts at job %d, but the log holds %d", b.First, b.seen)
	case l.Kept == 0:
		return fmt.Errorf("no job is left to run: %s", l.skipped())
	case l.Kept < l.Records:
		l.Notes = slices.Insert(l.Notes, 0, l.skipped())
	}
	if b.seen < b.Last {
		b.note("the range ends at job %d, but the log holds %d", b.Last, b.seen)
	}
	l.FirstSubmit, l.LastSubmit = l.store.job(l.order[0]).submit, l.store.job(l.order[l.Kept-1]).submit
	l.Span = l.LastSubmit - l.FirstSubmit
	if !b.keepClock || b.First > 1 || b.From > 0 || l.FirstSubmit >= epochFrom || l.FirstSubmit < 0 {
		l.origin = l.FirstSubmit
	}
	b.sum()
	if l.Jobs > MaxJobs {
		return fmt.Errorf("parallel: split makes %d jobs, over the limit of %d; use merge or skip, or choose a range", l.Jobs, MaxJobs)
	}
	l.Indexed = b.indexed == int64(l.store.count) && l.Jobs == l.Kept && b.First <= 1 && b.From == 0
	b.noteWarnings()
	if l.Jobs > l.Kept {
		b.note("parallel jobs split: %d, into %d of one processor", l.Kept-l.Sequential, l.Jobs-l.Sequential)
	}
	return nil
}

// inSubmitOrder keeps tied jobs in the file's order.
func (s *store) inSubmitOrder() []uint32 {
	return ranking.Order(s.count, func(x, y uint32) int {
		return cmp.Or(cmp.Compare(s.job(x).submit, s.job(y).submit), cmp.Compare(x, y))
	})
}

func (b *builder) inRange(order []uint32) []uint32 {
	return slices.DeleteFunc(order, func(i uint32) bool {
		at := b.log.store.job(i).submit - b.earliest
		return at < b.From || b.To > 0 && at >= b.To
	})
}

// sum also renumbers the users, leaving out those whose jobs were all cut.
func (b *builder) sum() {
	l := b.log
	place := make([]uint32, len(b.names)) // from 1
	for _, i := range l.order {
		j := l.store.job(i)
		if place[j.user] == 0 {
			l.Users, l.PerUser = append(l.Users, b.names[j.user]), append(l.PerUser, Totals{})
			place[j.user] = uint32(len(l.Users))
		}
		j.user = place[j.user] - 1
		jobs, length := l.pieces(j)
		l.Add(jobs, length, l.width(j))
		l.PerUser[j.user].Add(jobs, length, l.width(j))
		l.Longest = max(l.Longest, length)
		l.SumLength += j.length
		l.MaxProcessors = max(l.MaxProcessors, int(j.processors))
		if l.store.value(i, precedingJob) > 0 {
			l.Dependent++
		}
		if l.store.value(i, estimate)+l.store.value(i, estimateMI) > 0 {
			l.Estimated++
		}
		if j.processors == 1 {
			l.Sequential++
		}
	}
}

func (l *Log) skipped() string {
	var reasons []string
	for _, c := range l.Skips {
		reasons = append(reasons, fmt.Sprintf("%s: %d", c.Reason, c.Records))
	}
	return fmt.Sprintf("skipped %d of %d records (%s)", l.Records-l.Kept, l.Records, strings.Join(reasons, "; "))
}
