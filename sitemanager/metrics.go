package sitemanager

import "github.com/gridrig/gridrig/internal/daemon/node"

func (s *daemon) scrape(m *node.Scrape) {
	s.Lock()
	defer s.Unlock()
	m.Gauge("site_pes", "Live PEs.", float64(len(s.Core.PEs())))
	for _, c := range s.Core.Children() {
		m.Gauge("site_pe_jobs", "Jobs sent to a live PE and not had back.", float64(c.Jobs), "pe", c.Name)
		m.Gauge("site_pe_mips", "A live PE's speed.", c.MIPS, "pe", c.Name)
		m.Counter("site_pe_results_total", "Results that a live PE has returned since it joined.", float64(c.Taken()), "pe", c.Name)
	}
	s.Measure(m, "site_")
}
