package lgm

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
)

// responseBounds span the routing paper's milliseconds and a real log's days.
var responseBounds = [...]float64{0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 100, 300, 1e3, 3e3, 1e4, 1e5}

func (s *daemon) scrape(m *node.Scrape) {
	s.Lock()
	defer s.Unlock()
	t, counts, settings := s.stats.totals, s.Core.Counts(), s.Core.Policy()
	m.Gauge("lgm_policy_info", "Always 1; the labels give the policy of each tier.", 1, "grid_policy", settings.Grid, "site_policy", settings.Site)
	m.Gauge("lgm_speedup", "Model seconds in a real second.", s.cfg.Speedup)
	m.Counter("lgm_jobs_accepted_total", "Jobs accepted.", float64(t.Accepted))
	for status, n := range map[grid.Status]uint64{grid.Done: t.Done, grid.Rejected: t.Rejected, grid.Failed: t.Failed, grid.Cancelled: t.Cancelled} {
		m.Counter("lgm_jobs_ended_total", "Jobs ended, by status.", float64(n), "status", string(status))
	}
	m.Gauge("lgm_jobs_waiting", "Open jobs that are not at any site or peer.", float64(s.Core.Waiting()))
	m.Histogram("lgm_response_seconds", "Model time from acceptance to result, of the jobs done.", responseBounds[:], s.stats.responses[:], t.Response)
	m.Counter("lgm_retries_total", "Attempts after a job's first.", float64(counts.Retries))
	m.Counter("lgm_duplicate_results_total", "Results dropped because their job had one.", float64(counts.Duplicates))
	m.Counter("lgm_dispatch_messages_total", "Dispatch messages, each of one job or one group.", float64(counts.Messages))
	for _, kind := range []string{grid.Joined, grid.Left, grid.Dead} {
		m.Counter("lgm_member_events_total", "Times that a PE, site or peer joined, left or died.", float64(s.feed.counts[kind]), "event", kind)
	}
	m.Gauge("lgm_sessions", "Open gRPC sessions.", float64(len(s.sessions)))
	if s.journal != nil {
		m.Gauge("lgm_journal_backlog_bytes", "What the journal has yet to commit.", float64(s.journal.Backlog()))
	}
	for _, c := range s.Core.Children() {
		if c.IsPeer() {
			m.Gauge("lgm_peer_mips", "Summed speed of another LGM's PEs.", c.MIPS, "peer", c.Name)
			m.Gauge("lgm_peer_jobs", "Jobs forwarded to another LGM and not had back.", float64(c.Jobs), "peer", c.Name)
			continue
		}
		m.Gauge("lgm_site_pes", "A live site's PEs.", float64(len(c.PEs)), "site", c.Name)
		m.Gauge("lgm_site_mips", "Their summed speed.", c.MIPS, "site", c.Name)
		m.Gauge("lgm_site_jobs", "Jobs sent to a live site and not had back.", float64(c.Jobs), "site", c.Name)
	}
	s.Measure(m, "lgm_")
}
