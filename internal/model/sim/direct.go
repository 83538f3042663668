package sim

import (
	"context"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/heap"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/routing"
	"github.com/gridrig/gridrig/internal/core/spare"
)

// direct runs a scenario in which the managers would do nothing but route. It asks their routers, and
// leaves out their job tables and messages: a job's end is known as it arrives, and so is its whole record.
// The results are those of the managers to the last bit, which a test holds for every router.
type direct struct {
	*twin
	lgm   tier
	sites []directSite // beside the LGM's children

	watched bool // a router will have to be told of jobs that end
	running heap.Heap[*openJob]
	open    int
	spares  spare.List[openJob]
}

// tier is a manager's router and its children.
type tier struct {
	router   *policy.Router
	children []*policy.Child
	counts   bool // the router looks at their load
}

type directSite struct {
	tier
	name string
	pes  []grid.PE  // these three are beside its children
	free []float64  // when each ends its last job
	last []*openJob // nil if it has none, or the load is not watched
}

// openJob is a job that counts in the load of a site and of a PE.
type openJob struct {
	site, pe placement
	mi, end  float64
	next     *openJob // at the same PE
}

// placement is where a router has put a job.
type placement struct {
	child   int
	backlog *routing.Backlog // if the router keeps those
}

// canRunDirect reports whether every job is sure to go straight to a PE, and to run there to its end in its turn.
func (t *twin) canRunDirect() bool {
	g := &t.scenario.Grid
	limited := func(s grid.Site) bool {
		return s.Link != grid.Link{} || len(s.PEs) == 0 || slices.ContainsFunc(s.PEs, func(pe grid.PE) bool { return pe.Memory != 0 })
	}
	return t.policy.OnlyRoutes() && !t.faulty && !t.workload.Rigid && !t.workload.Workflows &&
		len(g.LGMs) == 1 && g.Overhead == 0 && !slices.ContainsFunc(g.LGMs[0].Sites, limited)
}

func (t *twin) runDirect(ctx context.Context) (early string, err error) {
	d := &direct{twin: t}
	d.build()
	var record grid.Record
	for t.nextArrival(); t.arriving(); t.nextArrival() {
		if t.ended%eventsPerCheck == eventsPerCheck-1 {
			if early, err := t.check(ctx); early != "" || err != nil {
				return d.stop(early), err
			}
		}
		for d.running.MinKey() <= t.arrival.At {
			d.endFirst()
		}
		if d.open > MaxOpen {
			return d.stop(tooManyOpen), nil
		}
		t.ended++
		d.serve(t.arrival.At, &t.arrival.Job, &record)
		t.out.Job(&record)
	}
	return "", nil
}

// stop records as unfinished the jobs that arrive at this instant, such as the rest of a batch. It returns why, which is empty after an error.
func (d *direct) stop(why string) string {
	for now := d.arrival.At; why != "" && d.arrival.At == now; d.nextArrival() {
		d.out.Job(&grid.Record{JobSpec: d.arrival.Job.JobSpec, Arrival: now, Status: grid.Unfinished, Reason: why})
	}
	return why
}

// build has the sites and their PEs join, in the order that they would.
func (d *direct) build() {
	l := &d.scenario.Grid.LGMs[0]
	for _, spec := range l.Sites {
		pes, byName := spec.PEs, func(a, b grid.PE) int { return grid.CompareNames(a.Name, b.Name) }
		if !slices.IsSortedFunc(pes, byName) {
			pes = slices.SortedFunc(slices.Values(pes), byName)
		}
		d.out.Event(grid.Event{Node: spec.Name, Kind: grid.Joined, LGM: l.Name})
		for i := range pes {
			d.out.Event(grid.Event{Node: pes[i].Name, Kind: grid.Joined, LGM: l.Name, Value: pes[i].MIPS})
		}
		d.sites = append(d.sites, directSite{name: spec.Name, pes: pes, free: make([]float64, len(pes)), last: make([]*openJob, len(pes))})
	}
	slices.SortFunc(d.sites, func(a, b directSite) int { return grid.CompareNames(a.name, b.name) })

	d.lgm = newTier(d.policy, policy.GridTier, len(d.sites), func(i int) (string, []grid.PE) { return d.sites[i].name, d.sites[i].pes })
	loadOf := d.policy.SiteLoads(d.lgm.router)
	for i := range d.sites {
		s, settings := &d.sites[i], d.policy
		settings.Offered, settings.Lengths = loadOf(i)
		s.tier = newTier(settings, policy.SiteTier, len(s.pes), func(k int) (string, []grid.PE) { return s.pes[k].Name, s.pes[k : k+1] })
		d.watched = (d.lgm.counts || s.counts) && !d.workload.Sealed() // a batch is routed before any of it ends
	}
}

func newTier(s policy.Settings, level policy.Tier, n int, child func(int) (name string, pes []grid.PE)) tier {
	info, _ := policy.Lookup(s.Name(level))
	t, views := tier{policy.NewRouter(s, level), make([]*policy.Child, n), !info.Independent}, make([]policy.Child, n)
	for i := range views {
		c := &views[i]
		c.Name, c.PEs = child(i)
		c.SumPEs()
		t.children[i], c.Index = c, i
	}
	t.router.Reset(t.children)
	return t
}

// serve routes a job, and fills in those fields of its record that such a job has.
func (d *direct) serve(now float64, job *grid.Job, r *grid.Record) {
	id := uint64(d.ended)
	job.ID, job.Attempt = id, 1
	site := d.lgm.pick(now, job)
	s := &d.sites[site.child]
	place := s.pick(now, job)
	pe := &s.pes[place.child]

	seconds, timed := d.policy.Duration(job, pe)
	if r.Seconds, r.Timed = seconds, timed; !timed {
		seconds = job.MI / pe.MIPS
	}
	start := max(now, s.free[place.child])
	end := start + seconds
	s.free[place.child] = end

	r.JobSpec = job.JobSpec
	r.ID, r.Status, r.Arrival, r.Response, r.Attempts = id, grid.Done, now, end-now, 1
	r.Wait, r.Service, r.Busy, r.Cost = start-now, end-start, end-start, (end-start)*pe.Price
	r.Number, r.Site, r.PE, r.Group, r.Leads = 1, s.name, pe.Name, id, true
	r.Released, r.Sent, r.Ended, r.Outcome = now, now, end, grid.Finished
	if d.watched {
		j := d.spares.Get()
		j.site, j.pe, j.mi, j.end, j.next = site, place, job.MI, end, nil
		d.queue(j)
	}
}

// queue puts a job behind the others of its PE. It is timed only from its turn, which orders the ends that tie as timers would.
func (d *direct) queue(j *openJob) {
	last := &d.sites[j.site.child].last[j.pe.child]
	if *last == nil {
		d.running.Push(j.end, j)
	} else {
		(*last).next = j
	}
	*last = j
	d.open++
}

func (d *direct) endFirst() {
	j := d.running.Pop()
	s := &d.sites[j.site.child]
	s.release(j, j.pe)
	d.lgm.release(j, j.site)
	if j.next == nil {
		s.last[j.pe.child] = nil
	} else {
		d.running.Push(j.next.end, j.next)
	}
	d.open--
	d.spares.Put(j)
}

func (t *tier) pick(now float64, job *grid.Job) placement {
	p := placement{child: t.router.Pick(now, job)}
	if t.counts {
		c := t.children[p.child]
		if c.AddLoad(1, job.MI); t.router.UsesBacklogs() {
			p.backlog = t.router.Book(now, c, job)
		}
		t.router.Loaded(now, p.child)
	}
	return p
}

func (t *tier) release(j *openJob, p placement) {
	if t.counts {
		if t.children[p.child].RemoveLoad(1, j.mi); p.backlog != nil {
			p.backlog.Release(j.end, j.mi, math.Inf(1))
		}
		t.router.Loaded(j.end, p.child)
	}
}
