// Package scenario reads and checks the files in which users describe a grid,
// a workload, a policy and faults.
package scenario

import (
	"slices"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/trace"
)

// Scenario is a file with every default filled in and every count expanded.
type Scenario struct {
	Name      string
	Seed      uint64
	Grid      Grid
	Workload  Workload
	Policy    policy.Settings
	Faults    []grid.Fault // in time order, one node each
	Churn     *Churn
	Emulation Emulation

	AutoGranularity bool     // Policy.Granularity is still to be chosen on the twin
	Notes           []string // what a reader left out or assumed, to show to the user
}

// Files lists the files that the scenario reads.
func (sc *Scenario) Files() []string {
	paths := []string{sc.Grid.Platform}
	if t := sc.Workload.Trace; t != nil {
		paths = append(paths, t.Path)
	}
	if m := sc.Workload.ETC; m != nil {
		paths = append(paths, m.Path, m.Spread)
	}
	for _, u := range sc.Workload.Users {
		for _, w := range u.Workflows {
			paths = append(paths, w.Path)
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// Grid is the tree of nodes at the start.
type Grid struct {
	LGMs       []LGM // one, named lgm, unless the file lists several
	LGMLatency float64
	Overhead   float64
	Platform   string // absolute path of the SimGrid file that the sites came from, if any
}

// LGM is a Local Grid Manager and the sites at home there.
type LGM struct {
	Name  string
	Sites []grid.Site
}

// LGMNames lists the names of the LGMs.
func (g *Grid) LGMNames() (names []string) {
	for _, l := range g.LGMs {
		names = append(names, l.Name)
	}
	return names
}

// LGMIndex finds an LGM in LGMs by its name, or gives -1.
func (g *Grid) LGMIndex(name string) int {
	return slices.IndexFunc(g.LGMs, func(l LGM) bool { return l.Name == name })
}

// Sites lists every site in the file's order.
func (g *Grid) Sites() []grid.Site {
	var sites []grid.Site
	for _, l := range g.LGMs {
		sites = append(sites, l.Sites...)
	}
	return sites
}

// PEs lists every PE in the file's order, which is that of an ETC matrix's columns.
func (g *Grid) PEs() []grid.PE {
	var lists [][]grid.PE
	for _, s := range g.Sites() {
		lists = append(lists, s.PEs)
	}
	return slices.Concat(lists...)
}

// CountPEs is the length of PEs, with no copy of them.
func (g *Grid) CountPEs() int { return CountPEs(g.Sites()...) }

// CountPEs counts the PEs of some sites.
func CountPEs(sites ...grid.Site) (n int) {
	for _, s := range sites {
		n += len(s.PEs)
	}
	return n
}

// PENames lists the names of PEs.
func (g *Grid) PENames() []string {
	var names []string
	for _, pe := range g.PEs() {
		names = append(names, pe.Name)
	}
	return names
}

// MIPS is the speed of the whole grid.
func (g *Grid) MIPS() float64 { return MIPS(g.Sites()...) }

// MIPS is the speed of some sites together.
func MIPS(sites ...grid.Site) (sum float64) {
	for _, s := range sites {
		for i := range s.PEs {
			sum += s.PEs[i].MIPS
		}
	}
	return sum
}

// Workload is the load to offer. It always has a user. With a trace or a matrix
// there is just one, who has no Arrivals or Length and holds the other keys.
type Workload struct {
	Users  []User
	Warmup float64 // share of jobs left out of the statistics
	Trace  *Trace
	ETC    *ETC

	SlowdownBound float64 // the least service that bounded slowdown divides by

	ReferenceMIPS float64 // of the users' workflow files, if there are any
	RigidTasks    bool    // the scenario asks that a task of several cores hold as many PEs
}

// DefaultSlowdownBound is the bound that the literature uses, in seconds.
const DefaultSlowdownBound = 10

// Rigid reports whether jobs may need several PEs at once.
func (w *Workload) Rigid() bool {
	return w.RigidTasks || w.Trace != nil && w.Trace.Parallel == trace.Rigid || slices.ContainsFunc(w.Users, func(u User) bool { return u.Width.Law != "" })
}

// DefaultUser submits the jobs of a workload that names nobody.
const DefaultUser = "user"

// Arrivals is how a user's jobs are spaced in time.
type Arrivals string

// The arrival processes.
const (
	Poisson Arrivals = "poisson"
	Regular Arrivals = "constant"
	Bursty  Arrivals = "bursty"
	Batch   Arrivals = "batch"
	Renewal Arrivals = "renewal" // gaps drawn from a law
)

// User is one source of jobs, with what it inherited filled in.
type User struct {
	Name     string
	LGM      string
	Arrivals Arrivals
	Burst    Burst // only for Bursty
	Gaps     Dist  // only for Renewal; they count relative to their mean

	Rate, Load float64 // at most one is above 0
	Jobs       int64   // 0 where Duration or a file decides
	Duration   float64 // +Inf is forever

	Length, Input, Output, Memory Dist
	Deadline, Priority, Width     Dist
	Estimates                     Dist // as multiples of the length

	// Workflows, if there are any, arrive in place of jobs. Rate and Jobs then count those.
	Workflows []Workflow
}

// Burst shapes bursty arrivals.
type Burst struct {
	Factor float64 // the rate within a burst, over the mean rate
	Jobs   float64 // the mean number of jobs in a burst
}

// Trace is a log to replay.
type Trace struct {
	Path   string // absolute
	Origin string // the line or --set that names it, for messages
	trace.Options
}

// ETC is a matrix to run as one batch. Its columns are Grid.PEs.
type ETC struct {
	Path     string // absolute
	Origin   string // the line or --set that names it, for messages
	Machines int    // as stated, or 0
	Spread   string // absolute path of the matrix of uncertainties, if any
}

// Churn makes nodes fail and return at random.
type Churn struct {
	Up, Down Dist // how long a node stays so
	Nodes    []string
	Do       grid.Verb
}

// Emulation is how a real run uses the host.
type Emulation struct {
	AutoBurn     bool
	Burn         float64 // share of a core that a busy PE consumes, unless AutoBurn
	Speedup      float64 // model seconds a real second
	PEsPerWorker int
	Drain        time.Duration
	Timing       grid.Timing
	Startup      time.Duration // in the twin, from the start of a process until it has joined
	Reconnect    time.Duration // likewise from a thaw, a heal or the end of a stream
	Payload      bool          // jobs' input and output bytes really travel
	Journal      bool
}
