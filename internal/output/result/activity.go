package result

import "github.com/gridrig/gridrig/internal/core/grid"

// activity is what the grid did within a window. The jobs that arrived in it do
// not show that: they also run after it, and earlier ones run in it.
type activity struct {
	from, to     float64
	takesTurns   bool // a PE's jobs interrupt each other
	all          work
	ofPE, ofUser map[string]work
	busyUntil    map[string]float64 // of each PE, by the jobs so far
}

type work struct{ busy, done float64 }

func (w work) plus(busy, done float64) work { return work{w.busy + busy, w.done + done} }

func newActivity(window Window, duration float64, takesTurns bool) *activity {
	return &activity{window.From, min(window.end(), duration), takesTurns, work{}, map[string]work{}, map[string]work{}, map[string]float64{}}
}

// overlap is how much of a span of time lies in the window.
func (a *activity) overlap(from, to float64) float64 { return max(0, min(to, a.to)-max(from, a.from)) }

// add counts the next job of the whole run. Its service is taken to end with its result. Where
// jobs take turns, a PE is busy while it has any, and a user's service is spread over its job's time there.
func (a *activity) add(j *grid.Record) {
	if j.Status != grid.Done {
		return
	}
	end, done := j.Arrival+j.Response, 0.0
	if end > a.from && end <= a.to {
		done = 1
	}
	service := a.overlap(end-j.Service, end)
	busy := service
	if stay := j.Wait + j.Service; a.takesTurns {
		service, busy = ratio(j.Service, stay)*a.overlap(end-stay, end), a.overlap(max(end-stay, a.busyUntil[j.PE]), end)
		a.busyUntil[j.PE] = max(a.busyUntil[j.PE], end)
	}
	for _, pe := range j.AllPEs() {
		a.ofPE[pe] = a.ofPE[pe].plus(busy, 0)
	}
	a.ofPE[j.PE] = a.ofPE[j.PE].plus(0, done)
	width := float64(j.PEsNeeded())
	a.all, a.ofUser[j.User] = a.all.plus(busy*width, done), a.ofUser[j.User].plus(service*width, done)
}

// setRates gives a window's summary its throughputs and utilizations.
func (a *activity) setRates(s *Summary) {
	set := func(f *Figures, w work, pes int) {
		f.Throughput, f.Utilization = ratio(w.done, a.to-a.from), ratio(w.busy, (a.to-a.from)*float64(pes))
	}
	set(&s.Figures, a.all, len(s.PEs))
	for i, pe := range s.PEs {
		set(&s.PEs[i].Figures, a.ofPE[pe.Name], 1)
	}
	for i, u := range s.Users {
		set(&s.Users[i].Figures, a.ofUser[u.Name], len(s.PEs))
	}
}
