package backfill

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
)

// longQueue is the length from which an index costs less than reading the queue in every pass.
const longQueue = 64

// NewEASY returns Lifka's EASY backfilling: the head of the queue has a reservation,
// and later jobs may start ahead of it if by their estimates they do not delay it.
func NewEASY() scheduler.Scheduler { return &easy{} }

// NewSJBF returns EASY with the shortest job backfilled first. Equal estimates keep the queue's order.
func NewSJBF() scheduler.Scheduler { return &easy{shortestFirst: true} }

func byEstimate(a, b scheduler.Job) int { return cmp.Compare(estimate(a.Spec()), estimate(b.Spec())) }

type easy struct {
	site
	shortestFirst bool
	index         *queueIndex // nil while the queue is short, or not in order of arrival

	// The rest belongs to one pass.
	shadowTime    float64
	extra         int
	candidates    []scheduler.Job
	firsts, tried []candidate
}

// candidate is a job in the index.
type candidate struct {
	*row
	place int
}

func (e *easy) Notify(event scheduler.Event) {
	e.site.Notify(event)
	switch {
	case e.index == nil:
	case event.Kind == scheduler.Started, event.Kind == scheduler.Removed:
		e.index.remove(event.Job)
	case event.Kind == scheduler.Arrived && !e.index.add(event.Job):
		e.index = nil
	}
}

func (e *easy) Schedule(g scheduler.Grid) error {
	if err := e.startInOrder(g); err != nil || e.idle == 0 || g.WaitingCount() < 2 {
		return err
	}
	e.shadowTime, e.extra = e.shadow(g.Now(), g.Head().Spec())
	if e.useIndex(g) {
		return e.backfillFromIndex(g)
	}
	e.candidates = e.candidates[:0]
	for job := range g.Waiting() {
		if spec := job.Spec(); spec.PEsNeeded() <= e.idle && e.harmless(spec.PEsNeeded(), g.Now()+estimate(spec)/e.pes[0].MIPS) {
			e.candidates = append(e.candidates, job)
		}
	}
	if e.shortestFirst {
		slices.SortStableFunc(e.candidates, byEstimate)
	}
	for _, job := range e.candidates {
		if err := e.backfill(g, job); err != nil {
			return err
		}
	}
	return nil
}

// harmless reports whether a job that starts now leaves the head its reservation.
func (e *easy) harmless(width int, end float64) bool { return width <= e.extra || end <= e.shadowTime }

// backfill starts the job if it fits and is harmless.
func (e *easy) backfill(g scheduler.Grid, job scheduler.Job) error {
	spec := job.Spec()
	if !e.choose(spec) {
		return nil
	}
	end := e.endIfStarted(g.Now(), spec)
	if !e.harmless(spec.PEsNeeded(), end) {
		return nil
	}
	if end > e.shadowTime {
		e.extra -= spec.PEsNeeded()
	}
	return e.start(g, job)
}

func (e *easy) useIndex(g scheduler.Grid) bool {
	switch waiting := g.WaitingCount(); {
	case !g.ByArrival() || waiting < longQueue/2:
		e.index = nil
	case e.index == nil && waiting >= longQueue:
		e.index = &queueIndex{}
		for job := range g.Waiting() {
			if !e.index.add(job) {
				e.index = nil
				break
			}
		}
	}
	return e.index != nil
}

// backfillFromIndex merges the rows' candidates into the order in which they are to be tried.
// A start only makes it harder for the rest, so a job that was passed over needs no second look.
func (e *easy) backfillFromIndex(g scheduler.Grid) (err error) {
	e.firsts, e.tried = e.firsts[:0], e.tried[:0]
	for _, r := range e.index.rows {
		e.offer(g.Now(), r)
	}
	for len(e.firsts) > 0 && err == nil {
		c := slices.MinFunc(e.firsts, e.compare)
		e.firsts, e.tried = slices.DeleteFunc(e.firsts, func(d candidate) bool { return d == c }), append(e.tried, c)
		c.hide(c.place)
		err = e.backfill(g, c.jobs[c.place])
		e.offer(g.Now(), c.row)
	}
	for _, c := range e.tried {
		c.show(c.place)
	}
	return err
}

// offer adds a row's next candidate, if it has one.
func (e *easy) offer(now float64, r *row) {
	if r.width > e.idle {
		return
	}
	mips := e.freeSpeed(r.width)
	if place := r.next(e.shortestFirst, func(mi float64) bool { return e.harmless(r.width, now+mi/mips) }); place >= 0 {
		e.firsts = append(e.firsts, candidate{r, place})
	}
}

func (e *easy) compare(a, b candidate) (order int) {
	if e.shortestFirst {
		order = byEstimate(a.jobs[a.place], b.jobs[b.place])
	}
	return cmp.Or(order, cmp.Compare(a.serials[a.place], b.serials[b.place]))
}

func (e *easy) Explain(g scheduler.Grid, job scheduler.Job) (string, float64) {
	e.update(g)
	at := math.Inf(1)
	if job == g.Head() {
		at, _ = e.shadow(g.Now(), job.Spec())
	}
	return cmp.Or(e.shortage(job.Spec()), "starting it now would delay the job at the head of the queue"), at
}
