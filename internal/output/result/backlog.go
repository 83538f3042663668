package result

import "github.com/gridrig/gridrig/internal/core/policy"

// A backlog is long if PEs stood idle beside it for idleServices mean services, and for idleShare of the grid's capacity over the run.
const idleServices, idleShare = 10, 0.1

// Idle describes the PEs that had no more work while the run's last job was still waiting.
type Idle struct {
	PEs     int     `json:"pes"`
	Seconds float64 `json:"longest_s"`
}

// lastJob is the done job that ended last.
type lastJob struct{ arrival, start, end float64 }

// idleBesideBacklog gives nil where stealing or a work queue is in use already, and where a plan for an unchanged grid chose to leave PEs idle.
func (r *Recorder) idleBesideBacklog(s *Summary) *Idle {
	settings := r.phases.policy
	if s.Workload.Rigid || settings.Steal || settings.Holds(policy.GridTier) && settings.Holds(policy.SiteTier) || settings.PicksPE() && len(s.Phases) == 1 {
		return nil
	}
	var idle Idle
	var wasted, mips float64
	for _, t := range r.pes {
		since, inService := r.phases.tracker.InServiceSince(t.Name)
		seconds := r.last.start - max(since, t.makespan, r.last.arrival)
		if mips += t.MIPS; inService && t.counts.Unfinished == 0 && seconds > idleServices*s.Busy/float64(s.Jobs.Done) {
			idle.PEs, idle.Seconds, wasted = idle.PEs+1, max(idle.Seconds, seconds), wasted+seconds*t.MIPS
		}
	}
	if wasted <= idleShare*mips*r.duration {
		return nil
	}
	return &idle
}
