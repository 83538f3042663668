package schedule

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/ranking"
	"github.com/gridrig/gridrig/internal/output/result"
)

// groupMember is what a row says about a job that came in a message with others.
type groupMember struct {
	group           uint64
	row             int
	wait, end, back float64 // back: how long its output held the link
}

// place finds each job's start. No row has it, since a PE's clock is not the
// client's. But a job cannot start before its arrival plus its wait, nor later
// than its result's arrival less its service and the way back, nor so late that
// it runs into a PE's next job. The latest start that is left is the true one,
// unless results queued for a link or were held up by a fault.
func (s *Schedule) place(links map[string]grid.Link) error {
	s.spans = make([]Span, 0, min(max(s.Jobs.Done, 0), 1<<22))
	var members []groupMember
	var rows int64
	for job, err := range result.Jobs(s.Dir) {
		if err != nil {
			return err
		}
		if rows++; !ran(job) {
			continue
		}
		from := len(s.pes)
		for _, name := range job.AllPEs() {
			pe, ok := s.PEPlaces[name]
			if !ok {
				return exit.Input(fmt.Errorf("%s: job %d ran on %q, which is not in %s", filepath.Join(s.Dir, result.JobsFile), job.Index, name, result.SummaryFile))
			}
			s.pes = append(s.pes, int32(pe))
		}
		slices.Sort(s.pes[from:])
		end, back := job.Arrival+job.Response-links[job.Site].Latency, links[job.Site].Transfer(job.Output)
		if s.Policy.Plans && !s.preemptive {
			members = append(members, groupMember{job.Group, len(s.spans), job.Wait, end, back})
		}
		s.spans = append(s.spans, Span{Start: end - back - job.Service, Length: job.Service, Waited: job.Wait, arrival: job.Arrival, from: from, upTo: len(s.pes)})
	}
	if rows != s.Jobs.Submitted {
		return exit.Input(fmt.Errorf("%s has been changed since the run: it has %d rows for %d jobs", filepath.Join(s.Dir, result.JobsFile), rows, s.Jobs.Submitted))
	}
	slices.SortFunc(members, func(a, b groupMember) int { return cmp.Compare(a.group, b.group) })
	for len(members) > 0 {
		n := 1
		for n < len(members) && members[n].group == members[0].group {
			n++
		}
		s.placeGroup(members[:n])
		members = members[n:]
	}
	s.separate()
	return nil
}

// placeGroup finds the starts of one message's jobs. They reach their PEs together, and their results wait for the last.
func (s *Schedule) placeGroup(group []groupMember) {
	reached, back := math.Inf(1), 0.0
	for _, m := range group {
		back += m.back
	}
	for _, m := range group {
		reached = min(reached, m.end-back-s.spans[m.row].Length-m.wait)
	}
	for _, m := range group {
		s.spans[m.row].Start = reached + m.wait
	}
}

// separate goes back through the jobs, so that none runs into the next on any of its PEs.
func (s *Schedule) separate() {
	order := ranking.Order(uint32(len(s.spans)), func(i, j uint32) int {
		a, b := &s.spans[i], &s.spans[j]
		return cmp.Or(cmp.Compare(a.end(), b.end()), cmp.Compare(i, j))
	})
	next := slices.Repeat([]float64{math.Inf(1)}, len(s.PEs))
	for _, i := range slices.Backward(order) {
		span, limit := &s.spans[i], math.Inf(1)
		for _, pe := range s.PEsOf(span) {
			if !s.preemptive {
				limit = min(limit, next[pe])
			}
		}
		begins := span.fit(limit)
		for _, pe := range s.PEsOf(span) {
			next[pe] = min(next[pe], begins)
		}
	}
}

// end is for ordering. It is a little early, so that a job comes before an empty one that follows it, whatever the rounding.
func (s *Span) end() float64 {
	return s.Start + s.Length - min(s.Length/2, 4*Tolerance(s.Start+s.Length))
}

// fit makes the span end by limit. It returns the earliest that a reader could take its start to be.
func (s *Span) fit(limit float64) (begins float64) {
	earliest := s.arrival + s.Waited
	if s.Start = min(s.Start, limit-s.Length); s.Start < earliest+Tolerance(s.Start) {
		s.Start = earliest // and Waited keeps its digits
	} else {
		s.Waited = s.Start - s.arrival
	}
	// Sums of short binary fractions, such as a log's whole seconds, are exact. Others need room for their rounding.
	var margin float64
	if !isExact(s.arrival) || !isExact(s.Start) || !isExact(s.Length) || !isExact(limit) {
		margin = 1e-15 * (s.Start + s.Length)
	}
	if s.Start+s.Length+margin > limit {
		s.Length = max(0, limit-s.Start-margin)
	}
	if isExact(s.arrival) && isExact(s.Start) {
		return s.Start
	}
	return s.Start * (1 - 1e-15)
}

func isExact(t float64) bool { return t*64 == math.Trunc(t*64) }

// Tolerance is the rounding that a few sums leave in a time.
func Tolerance(t float64) float64 { return 1e-13 * max(t, 1) }
