package inspect

import (
	"math"
	"path/filepath"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/simgrid"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/theory"
	"github.com/gridrig/gridrig/internal/output/result"
)

// Grid is the size of a grid at the start.
type Grid struct {
	Name         string  `json:"name"`
	PEs          int     `json:"pes"`
	MIPS         float64 `json:"mips"`
	MinMIPS      float64 `json:"min_mips"`
	MaxMIPS      float64 `json:"max_mips"`
	PEsPerWorker int     `json:"suggested_pes_per_worker"`
	Workers      int     `json:"workers"` // under that suggestion
	Sites        []Site  `json:"sites"`

	scenario *scenario.Scenario
}

// Site is one site of a Grid.
type Site struct {
	Name string  `json:"name"`
	PEs  int     `json:"pes"`
	MIPS float64 `json:"mips"`
	grid.Link
}

// Scenario is the load and the policy of a scenario.
type Scenario struct {
	Name    string  `json:"name"`
	Policy  string  `json:"policy"`
	Jobs    int64   `json:"jobs"` // exact, or expected for a duration; -1 for ever
	Users   int     `json:"users"`
	Rate    float64 `json:"rate"` // 0 for a batch
	MeanMI  float64 `json:"mean_mi"`
	Span    float64 `json:"span_s,omitempty"` // of the arrivals
	Speedup float64 `json:"speedup"`
	Faults  int     `json:"faults"`
	Churn   bool    `json:"churn"`
}

func describeGrid(name string, sc *scenario.Scenario) *Grid {
	sites := sc.Grid.Sites()
	g := &Grid{Name: name, MIPS: sc.Grid.MIPS(), MinMIPS: math.Inf(1), PEsPerWorker: simgrid.SuggestPEsPerWorker(sites), scenario: sc}
	g.Workers = simgrid.Workers(sites, g.PEsPerWorker)
	for _, s := range sites {
		site := Site{Name: s.Name, PEs: len(s.PEs), Link: s.Link}
		for _, pe := range s.PEs {
			site.MIPS += pe.MIPS
			g.MinMIPS, g.MaxMIPS = min(g.MinMIPS, pe.MIPS), max(g.MaxMIPS, pe.MIPS)
		}
		g.PEs, g.Sites = g.PEs+site.PEs, append(g.Sites, site)
	}
	return g
}

func (r *Report) readPlatform(Options) error {
	p, err := simgrid.Read(r.File)
	if err != nil {
		return err
	}
	path, err := filepath.Abs(r.File)
	if err != nil {
		return err
	}
	r.Platform, r.Notes = &p.Counts, p.Notes
	r.Grid = describeGrid(r.File, &scenario.Scenario{Grid: scenario.Grid{Platform: path, LGMs: []scenario.LGM{{Sites: p.Sites}}}})
	return nil
}

func (r *Report) readScenario(o Options) error {
	sc, err := scenario.Load(r.File, o.Sets)
	if err != nil {
		return err
	}
	w, err := workload.New(sc)
	if err != nil {
		return err
	}
	r.Grid, r.Notes = describeGrid(r.File, sc), slices.Concat(sc.Notes, w.Notes)
	r.Scenario = &Scenario{
		Name: sc.Name, Policy: result.Policy{Grid: sc.Policy.Label(policy.GridTier), Site: sc.Policy.Label(policy.SiteTier)}.String(), Jobs: w.Jobs, Users: len(w.Users), Rate: w.Rate, MeanMI: w.MeanMI,
		Speedup: sc.Emulation.Speedup, Faults: len(sc.Faults), Churn: sc.Churn != nil,
	}
	if w.Jobs >= 0 {
		r.Scenario.Span = w.Span
	}
	if w.Offered > 0 {
		r.Load = new(w.Offered / r.Grid.MIPS)
	}
	if warning := theory.Solve(sc, w).Warning; warning != "" {
		r.Notes = append(r.Notes, warning)
	}
	return nil
}
