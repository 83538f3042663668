package worker

import (
	"time"

	"github.com/gridrig/gridrig/internal/daemon/burn"
)

// cpuAccount is the real CPU that one PE burns. It burns for all its jobs in progress together,
// since preemption interleaves them, and each takes its part when it ends.
type cpuAccount struct {
	turn   uint64        // the queue's turn that asked and target belong to
	asked  time.Duration // by the running job in all
	target time.Duration // by all jobs in progress, up to the end of the turn
	burned time.Duration // for those, before the present task
	task   *burn.Task
}

// cpuFor is the real CPU time that so many model seconds of service call for.
func (s *server) cpuFor(service float64) time.Duration {
	const century = float64(100 * 365 * 24 * time.Hour)
	return time.Duration(min(s.cfg.Burn*service/s.clock.Speedup()*1e9, century))
}

// burnFor starts burning, if a turn has begun or the PE has just thawed.
func (s *server) burnFor(e *element, now float64) {
	a, q := &e.cpu, e.queue
	if q.Turn() != a.turn {
		a.stop()
		if a.turn, a.asked, a.target = q.Turn(), 0, 0; q.Len() > 0 {
			a.asked, a.target = s.cpuFor(q.Service()), s.cpuFor(q.Served(q.Deadline()))
		}
	}
	if a.task == nil && a.burned < a.target && !e.Frozen && q.Deadline() > now {
		a.task = burn.Start(a.target-a.burned, s.clock.When(q.Deadline()))
	}
}

func (a *cpuAccount) stop() {
	if a.task != nil {
		a.burned += a.task.Stop()
		a.task = nil
	}
}

// charge takes out the part of the job that is ending, in seconds. Jobs in progress share any shortfall.
func (a *cpuAccount) charge() (cpu, asked float64) {
	a.stop()
	part := a.burned
	if a.asked < a.target {
		part = min(a.asked, time.Duration(float64(a.burned)*float64(a.asked)/float64(a.target)))
	}
	a.burned -= part
	return part.Seconds(), a.asked.Seconds()
}

// keepAtMost discards what was burned for jobs that have been dropped, so that no other is credited with it.
func (a *cpuAccount) keepAtMost(cpu time.Duration) {
	a.stop()
	a.burned = min(a.burned, cpu)
}
