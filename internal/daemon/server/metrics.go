package server

import "github.com/gridrig/gridrig/internal/daemon/node"

// Measure adds the metrics that both tiers have, under the tier's prefix.
func (m *Manager) Measure(s *node.Scrape, prefix string) {
	mips, _ := m.Core.Capacity()
	s.Gauge(prefix+"capacity_mips", "Summed speed of the live PEs below.", mips)
	s.Gauge(prefix+"jobs_open", "Jobs that are here or below and have not ended.", float64(m.Core.Open()))
	s.Counter(prefix+"policy_fallbacks_total", "Jobs that an external policy failed to place.", float64(m.Core.Counts().Fallbacks))
	if pool := m.CurrentPool(); pool != nil {
		s.Gauge("gossip_health_score", "0 when gossip is well; it rises when no other member answers this node's probes.", float64(pool.HealthScore()))
	}
	m.Flush() // looking at the capacity may bring the children's policy up to date
}
