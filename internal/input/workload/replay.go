package workload

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/filekind"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/trace"
)

// part is the first jobs of a log.
type part struct {
	trace.Totals
	perUser     []trace.Totals
	first, last float64 // submit times
}

// head returns up to so many jobs of the log, submitted before a time.
func head(log *trace.Log, jobs int64, before float64) part {
	var e trace.Entry
	c := log.Cursor()
	more := c.Next(&e)
	p := part{log.Totals, log.PerUser, e.Submit, e.Submit + log.Span}
	if jobs >= log.Jobs && p.last < before {
		return p
	}
	p.Totals, p.perUser = trace.Totals{}, make([]trace.Totals, len(log.Users))
	for ; more && p.Jobs < jobs && e.Submit < before; more = c.Next(&e) {
		p.Add(1, e.Length, e.PEsNeeded())
		p.perUser[e.UserIndex].Add(1, e.Length, e.PEsNeeded())
		p.last = e.Submit
	}
	return p
}

func fromTrace(sc *scenario.Scenario) (*Workload, error) {
	t := sc.Workload.Trace
	log, err := trace.Read(t.Path, t.Options)
	var w *Workload
	if err == nil {
		w, err = fromLog(sc, log)
	} else if kind, _, _ := filekind.Of(t.Path); kind != filekind.Matrix {
		err = filekind.Explain(t.Path, filekind.Log, err)
	} else if len(t.Columns) == 0 { // a table of numbers with no header may be either
		err = errors.Join(filekind.Misplaced(t.Path, filekind.Log), err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Origin, err)
	}
	return w, nil
}

func fromLog(sc *scenario.Scenario, log *trace.Log) (*Workload, error) {
	u := &sc.Workload.Users[0]
	w := &Workload{Notes: slices.Clone(log.Notes)}
	mi := log.UnitMI
	if log.Longest*mi > grid.MaxMI {
		return nil, fmt.Errorf("the longest job comes to %.3g MI and the limit is %g; lower reference_mips", log.Longest*mi, grid.MaxMI)
	}

	p := head(log, cmp.Or(u.Jobs, log.Jobs), math.Inf(1))
	stretch := 1.0 // of the gaps
	if u.Load > 0 || u.Rate > 0 {
		span := float64(p.Jobs) / u.Rate
		if u.Load > 0 {
			span = p.Work * mi / (u.Load * sc.Grid.MIPS())
		}
		if p.last == p.first {
			return nil, errors.New("these jobs are all submitted at once, so there are no gaps for `load` or `rate` to rescale; leave that out")
		}
		if stretch = span / (p.last - p.first); !(span > 0 && p.last*stretch <= maxSpan) {
			return nil, fmt.Errorf("at this load the jobs would take %.3g s to arrive; that must be above 0 and at most %g", span, maxSpan)
		}
	}
	if u.Duration > 0 {
		if p = head(log, log.Jobs, u.Duration/stretch); p.Jobs == 0 {
			return nil, errors.New("no job arrives within workload.duration")
		}
	}
	if p.Jobs < log.Jobs {
		w.Notes = append(w.Notes, fmt.Sprintf("workload.jobs or workload.duration keeps the first %d of the log's %d jobs", p.Jobs, log.Jobs))
	} else if u.Jobs > log.Jobs {
		w.Notes = append(w.Notes, fmt.Sprintf("workload.jobs is %d, but the log has only %d", u.Jobs, log.Jobs))
	}

	w.Jobs, w.Span, w.Batch = p.Jobs, p.last*stretch, p.last == 0
	summarize := func(name string, t trace.Totals) User {
		n := float64(t.Jobs)
		s := User{Name: name, MeanMI: t.Sum * mi / n, MeanSquareMI: t.SumSquares * mi * mi / n}
		if p.last > p.first {
			s.Rate = n / ((p.last - p.first) * stretch)
		}
		return s
	}
	all := summarize("", p.Totals)
	w.Rate, w.MeanMI, w.MeanSquareMI = all.Rate, all.MeanMI, all.MeanSquareMI
	w.MeanWork = p.Work * mi / float64(p.Jobs)
	if log.Indexed {
		w.keepIndexes(log)
	}
	names := userNames(log)
	for i, t := range p.perUser {
		if t.Jobs > 0 {
			w.Users = append(w.Users, summarize(names[i], t))
		}
	}
	w.open = func(seed uint64) source {
		return replay(log.Cursor(), p.Jobs, stretch, sc.Grid.LGMIndex(u.LGM), names, newDraws(u, seed))
	}
	switch t := sc.Workload.Trace; {
	case !t.Dependencies:
	case log.Dependent == 0:
		w.Notes = append(w.Notes, "workload.dependencies has no effect, since no job of the log names a preceding job")
	default:
		whole := log.Kept == log.Records && p.Jobs == log.Jobs && t.First+t.Last == 0 && t.From+t.To == 0
		return w, w.withDependencies(log, whole, stretch)
	}
	return w, nil
}

// keepIndexes takes the jobs' indexes from the log. Runs tell jobs apart by index, so one that repeats is replaced.
func (w *Workload) keepIndexes(log *trace.Log) {
	var e trace.Entry
	indexes, inOrder := make([]uint64, 0, w.Jobs), true
	for c := log.Cursor(); int64(len(indexes)) < w.Jobs && c.Next(&e); {
		inOrder = inOrder && e.Index == uint64(len(indexes))
		indexes = append(indexes, e.Index)
	}
	if inOrder {
		return
	}
	w.indexes, w.Places = indexes, make(Places, len(indexes))
	greatest, replaced := slices.Max(indexes), uint64(0)
	for place, index := range indexes {
		if _, taken := w.Places[index]; taken {
			replaced++
			indexes[place] = greatest + replaced
		}
		w.Places[indexes[place]] = uint64(place)
	}
	if replaced > 0 {
		w.Notes = append(w.Notes, fmt.Sprintf("jobs that have the index of an earlier one, and get another: %d; a random policy may place them differently", replaced))
	}
}

// userNames gives the jobs that name nobody a user of their own.
func userNames(log *trace.Log) []string {
	names := slices.Clone(log.Users)
	if i := slices.Index(names, ""); i >= 0 {
		names[i] = scenario.DefaultUser
		for slices.Contains(log.Users, names[i]) {
			names[i] += "_"
		}
	}
	return names
}

// replay gives a log's first jobs, with the gaps between them multiplied by stretch.
func replay(cursor *trace.Cursor, jobs int64, stretch float64, lgm int, users []string, draws draws) source {
	var e trace.Entry
	return func(a *Arrival) bool {
		if jobs == 0 || !cursor.Next(&e) {
			return false
		}
		jobs--
		a.At, a.LGM, a.Job.JobSpec = e.Submit*stretch, lgm, e.JobSpec
		a.Job.User = users[e.UserIndex]
		draws.fill(&a.Job.JobSpec)
		return true
	}
}
