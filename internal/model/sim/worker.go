package sim

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/pe"
)

// worker hosts one PE's queue.
type worker struct {
	node
	uplink
	site *site
	port int

	first, announced *grid.PE
	queue            pe.Queue

	mirror *mirror // the one that it is in now
	leads  *mirror // kept for the next that it is first in
}

// addWorkers packs PEs as the engines do.
func (t *twin) addWorkers(s *site, pes []grid.PE) (added []*worker) {
	for process := range slices.Chunk(pes, t.scenario.Emulation.PEsPerWorker) {
		for i := range process {
			w := &worker{site: s, port: len(t.workers), first: &process[i]}
			w.init(t, w.first.Name, w)
			w.packed = len(process) > 1
			t.workers, added = append(t.workers, w), append(added, w)
		}
	}
	s.workers = append(s.workers, added...)
	return added
}

func (w *worker) boot() {
	w.queue.Init(*w.first, &w.twin.spares)
	w.announced, w.uplink = w.first, uplink{}
}

func (w *worker) tick() {
	w.queue.Finish(w.twin.now, 0, 0)
	w.touch()
}

func (w *worker) dial() {
	if w.end != nil || !w.site.Healthy() || !w.greet(&w.site.node) {
		return
	}
	w.open(&w.node, &w.site.manager, w.site.core.AttachPE(w.twin.now, *w.announced), w.port, w)
	w.resend()
}

func (w *worker) lostParent() {
	t := w.twin
	w.closed()
	w.separate()
	w.queue.Drop(t.now)
	w.queue.SetDiscipline(t.now, discipline.FIFO)
	w.dialIn(t.reconnect)
}

func (w *worker) flush() {
	if results := w.queue.Results(); len(results) > 0 {
		if w.report(results); w.mirror != nil {
			w.mirror.finish(results)
		}
	}
	w.twin.set(&w.work, w.queue.Deadline())
	if w.Leaving && w.queue.Len() == 0 && w.canSayGoodbye() {
		w.exit()
	}
}

func (w *worker) resume(stood, _ float64) {
	w.queue.Shift(stood)
	if stood > 0 && w.end != nil && !w.end.far.open { // it knows from its clock that its site has given it up
		w.queue.Drop(w.twin.now)
	}
}

func (w *worker) leave() {
	w.sayLeaving()
	w.queue.Recall()
	w.touch()
}

func (w *worker) finishLeave() {
	w.queue.Drop(w.twin.now)
	w.report(w.queue.Results())
}

// accept takes a job. One that was sent before the site knew of a leave goes straight back.
func (w *worker) accept(job *grid.Job) {
	if w.Leaving {
		w.report([]grid.Result{{Ref: job.Ref, Outcome: grid.Returned, PE: w.name, Group: job.Group}})
		return
	}
	w.queue.Add(w.twin.now, job)
}

func (w *worker) slow(f *grid.Fault) {
	w.queue.Slow(w.twin.now, f.Factor)
	w.touch()
	if !f.Silent {
		w.announced = new(w.queue.Spec())
		w.announce(grid.Change{Kind: grid.Changed, PE: *w.announced})
	}
}
