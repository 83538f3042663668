package web

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// The states of a node, beside grid.Left and grid.Dead.
const (
	up          = "up"
	leaving     = "leaving"
	frozen      = "frozen"
	partitioned = "partitioned"
	degraded    = "degraded"
	unreachable = "unreachable" // a PE that went with its site, and has not been heard of since
)

// gridView is the answer of /api/v1/grid. Sites, PEs and peers are the live ones.
type gridView struct {
	Name    string     `json:"name"`
	Version string     `json:"version"`
	Boot    string     `json:"boot"`
	Now     float64    `json:"now_s"`
	Speedup float64    `json:"speedup"`
	Policy  policyView `json:"policy"`
	Burn    *float64   `json:"burn"`
	BurnMax *float64   `json:"burn_max"`
	MeanMI  float64    `json:"mean_mi"`
	MIPS    float64    `json:"mips"`
	LPC     float64    `json:"lpc"`
	Reach   float64    `json:"reachable_lpc"`

	Sites  []siteView   `json:"sites"`
	Peers  []peerView   `json:"peers"`
	Absent []absentView `json:"absent"`

	Open       uint64     `json:"open"`
	Waiting    uint64     `json:"waiting"`
	Submitted  Submitted  `json:"submitted"`
	Totals     totalsView `json:"totals"`
	Recent     recentView `json:"recent"`
	Load       *Load      `json:"load"`
	Theory     theoryView `json:"theory"`
	Faults     bool       `json:"faults"`
	Supervised bool       `json:"supervised"`
	Verbs      verbsView  `json:"verbs"`
}

// verbsView says what can be done from here to each kind of node.
type verbsView struct {
	Manager []grid.Verb `json:"manager"`
	PE      []grid.Verb `json:"pe"`
	Packed  []grid.Verb `json:"packed"`
}

func (s *State) verbs() verbsView {
	if all := grid.Verbs(); s.Supervised {
		return verbsView{all, all, all}
	}
	return verbsView{fault.SelfVerbs(false, false), fault.SelfVerbs(true, false), fault.SelfVerbs(true, true)}
}

// Submitted counts the kept jobs that are not the steady load's.
type Submitted struct {
	Open  int `json:"open"`
	Ended int `json:"ended"`
}

// member is what every live node shows. Shares are of this LGM's own jobs.
type member struct {
	Name     string   `json:"name"`
	State    string   `json:"state"`
	MIPS     float64  `json:"mips"`
	Queue    uint64   `json:"queue"`
	Share    *float64 `json:"share"`
	Expected *float64 `json:"expected_share"`
	Network  string   `json:"network,omitempty"`
}

type siteView struct {
	member
	SPC       float64  `json:"spc"`
	Held      uint32   `json:"held"`
	Latency   float64  `json:"latency_s"`
	Bandwidth float64  `json:"bandwidth"`
	PEs       []peView `json:"pes"`
}

type peView struct {
	member
	PEC    float64 `json:"pec"`
	Memory int64   `json:"memory"`
	Price  float64 `json:"price"`
	Done   uint64  `json:"done"`
	Packed bool    `json:"packed,omitempty"`
}

type peerView struct {
	member
	LPC     float64 `json:"lpc"`
	Latency float64 `json:"latency_s"`
	HTTP    string  `json:"http,omitempty"`
}

type absentView struct {
	Name   string  `json:"name"`
	Role   string  `json:"role"`
	State  string  `json:"state"`
	Detail string  `json:"detail,omitempty"`
	MIPS   float64 `json:"mips,omitempty"`
	Packed bool    `json:"packed,omitempty"`
}

type totalsView struct {
	Accepted  uint64  `json:"accepted"`
	Done      uint64  `json:"done"`
	Rejected  uint64  `json:"rejected"`
	Failed    uint64  `json:"failed"`
	Cancelled uint64  `json:"cancelled"`
	Retries   uint64  `json:"retries"`
	Fallbacks uint64  `json:"fallbacks"`
	Response  float64 `json:"response_s"`
}

type recentView struct {
	Span       float64  `json:"span_s"`
	Rate       float64  `json:"rate"`
	Throughput float64  `json:"throughput"`
	Response   *float64 `json:"mean_response_s"`
	Shortfall  float64  `json:"cpu_shortfall"`
	Percentiles
}

// Percentiles are of the response times of the recent jobs, and nil if none was done.
type Percentiles struct {
	P50 *float64 `json:"p50_response_s"`
	P95 *float64 `json:"p95_response_s"`
	P99 *float64 `json:"p99_response_s"`
}

func getGrid(w http.ResponseWriter, _ *http.Request, state *State) error {
	return writeJSON(w, viewOf(state))
}

func viewOf(s *State) *gridView {
	t, recent := s.Totals, s.Recent
	v := &gridView{
		Name: s.Name, Version: s.Version, Boot: strconv.FormatUint(s.Mark.Boot, 16), Now: s.Now, Speedup: s.Speedup,
		Policy: policyOf(s.Policy), MeanMI: s.MeanMi, MIPS: s.Mips, LPC: s.Lpc, Reach: s.reach(),
		Sites: []siteView{}, Peers: []peerView{}, Absent: s.absent(),
		Open: s.Open, Waiting: s.Waiting, Submitted: s.Submitted, Load: s.Load, Faults: true, Supervised: s.Supervised, Verbs: s.verbs(),
		Totals: totalsView{t.Accepted, t.Done, t.Rejected, t.Failed, t.Cancelled, t.Retries, t.Fallbacks, t.Response},
		Recent: recentView{recent.Span, recent.Rate, recent.Throughput, recent.MeanResponse, s.Shortfall, s.Percentiles},
	}
	var expected map[string]float64
	v.Theory, expected = s.theory()
	describe := func(name string, mips float64, queue, done uint64) member {
		m := member{Name: name, State: s.stateOf(name, up), MIPS: mips, Queue: queue}
		if seen := s.Seen[name]; seen.Degraded {
			m.Network = seen.Network
		}
		if all := math.Round(recent.Throughput * recent.Span); all > 0 {
			m.Share = new(float64(done) / all)
		}
		if share, ok := expected[name]; ok {
			m.Expected = &share
		}
		return m
	}
	var burns []float64
	for _, site := range s.Sites {
		view := siteView{SPC: site.Spc, Held: site.Held, Latency: site.Link.GetLatency(), Bandwidth: site.Link.GetBandwidth(), PEs: []peView{}}
		mips, done := 0.0, uint64(0)
		for _, p := range site.Pes {
			view.PEs = append(view.PEs, peView{describe(p.Pe.Name, p.Pe.Mips, uint64(p.Jobs), p.Recent), p.Pec, p.Pe.Memory, p.Pe.Price, p.Done, p.Pe.Packed})
			mips, done, burns = mips+p.Pe.Mips, done+p.Recent, append(burns, p.Pe.Burn)
		}
		if view.member = describe(site.Name, mips, site.Jobs, done); site.Leaving {
			view.State = leaving
		}
		v.Sites = append(v.Sites, view)
	}
	if len(burns) > 0 {
		v.Burn, v.BurnMax = new(slices.Min(burns)), new(slices.Max(burns))
	}
	for _, p := range s.Peers {
		v.Peers = append(v.Peers, peerView{describe(p.Name, p.Lpc*s.MeanMi, p.Jobs, s.Forwarded[p.Name]), p.Lpc, p.Latency, s.Pages[p.Name]})
	}
	return v
}

// forwards reports whether the LGM shares its arrivals with peers.
func (s *State) forwards() bool { return len(s.Peers) > 0 && (s.Policy.Forward || s.Mips == 0) }

// reach is the capacity that this LGM's jobs may run on.
func (s *State) reach() float64 {
	lpc := s.Lpc
	if s.forwards() {
		for _, p := range s.Peers {
			lpc += p.Lpc
		}
	}
	return lpc
}

// stateOf names the fault where the LGM knows of one, and otherwise what the managers concluded.
func (s *State) stateOf(name, concluded string) string {
	switch seen := s.Seen[name]; {
	case seen.Frozen:
		return frozen
	case seen.Cut:
		return partitioned
	case seen.Degraded && !seen.Leaving:
		return degraded
	}
	return concluded
}

// absent lists the nodes that have been members and are not now.
func (s *State) absent() []absentView {
	gone := maps.Clone(s.Seen)
	for _, site := range s.Sites {
		delete(gone, site.Name)
		for _, p := range site.Pes {
			delete(gone, p.Pe.Name)
		}
	}
	for _, p := range s.Peers {
		delete(gone, p.Name)
	}
	views := []absentView{}
	for _, name := range slices.SortedFunc(maps.Keys(gone), grid.CompareNames) {
		seen := gone[name]
		view := absentView{Name: name, Role: "site", State: s.stateOf(name, cmp.Or(seen.Gone, unreachable)), Detail: seen.Detail, MIPS: seen.MIPS, Packed: seen.Packed}
		if _, pe := grid.SplitName(name); pe != "" {
			view.Role = "pe"
		} else if seen.Peer {
			view.Role = "lgm"
		}
		views = append(views, view)
	}
	return views
}
