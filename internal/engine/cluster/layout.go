// Package cluster lays a scenario's grid out as processes, has an engine run them, and does faults to them.
package cluster

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

// Role is the daemon that a process runs. It names its binary and its keys.
type Role = keys.Role

// The three daemons.
const (
	LGM         = keys.LGM
	SiteManager = keys.SiteManager
	Worker      = keys.Worker
)

// Tiers lists the daemons, parents first.
func Tiers() []Role { return []Role{LGM, SiteManager, Worker} }

// Process is one daemon of a grid.
type Process struct {
	Name string // lgm, site1, or a worker's first PE in full
	Role Role
	Site string    // of a site manager or worker
	Home string    // a site manager's LGM
	Link grid.Link // a site manager's
	PEs  []grid.PE // a worker's

	// Under the Cluster's lock:
	state    fault.State
	degraded bool // it has been told of a degrade, and not yet of its end
}

// Layout is a scenario's grid as processes, whatever engine is to run them.
type Layout struct {
	Scenario  *scenario.Scenario
	Policy    policy.Settings
	Load      float64    // the share of the time that PEs are expected to be busy
	Processes []*Process // LGMs first, then each site manager and its workers
}

// NewLayout packs a scenario's PEs into workers.
func NewLayout(sc *scenario.Scenario, settings policy.Settings, load float64) *Layout {
	l := &Layout{Scenario: sc, Policy: settings, Load: load}
	for _, lgm := range sc.Grid.LGMs {
		l.Processes = append(l.Processes, &Process{Name: lgm.Name, Role: LGM})
	}
	for _, lgm := range sc.Grid.LGMs {
		for _, site := range lgm.Sites {
			l.addSite(site, lgm.Name)
		}
	}
	return l
}

func (l *Layout) addSite(site grid.Site, home string) []*Process {
	manager := &Process{Name: site.Name, Role: SiteManager, Site: site.Name, Home: home, Link: site.Link}
	l.Processes = append(l.Processes, manager)
	return append([]*Process{manager}, l.addWorkers(site)...)
}

func (l *Layout) addWorkers(site grid.Site) []*Process {
	var workers []*Process
	for pes := range slices.Chunk(site.PEs, l.Scenario.Emulation.PEsPerWorker) {
		workers = append(workers, &Process{Name: pes[0].Name, Role: Worker, Site: site.Name, PEs: pes})
	}
	l.Processes = append(l.Processes, workers...)
	return workers
}

// Parents names the processes whose addresses p is to be given in --join.
func (l *Layout) Parents(p *Process) []string {
	if p.Role == Worker {
		return []string{p.Site}
	}
	return slices.DeleteFunc(l.Scenario.Grid.LGMNames(), func(name string) bool { return name == p.Name })
}

// Args are the flags of p that follow from the scenario, each as --name=value.
// The engine adds those that depend on where it runs: addresses, the journal, the burn.
func (l *Layout) Args(p *Process) Flags {
	sc := l.Scenario
	var args Flags
	switch p.Role {
	case LGM:
		args.Add("name", p.Name, "")
		args = append(args, l.Policy.Args()...)
		args.Add("speedup", units.FormatNumber(sc.Emulation.Speedup), "1")
		args.Add("overhead", units.FormatSeconds(sc.Grid.Overhead), "0s")
		args.Add("lgm-latency", units.FormatSeconds(sc.Grid.LGMLatency), "0s")
		args.Add("payload", strconv.FormatBool(sc.Emulation.Payload), "false")
	case SiteManager:
		args.Add("name", p.Name, "")
		args.Add("latency", units.FormatSeconds(p.Link.Latency), "0s")
		if p.Link.Bandwidth > 0 {
			args.Add("bandwidth", units.FormatBandwidth(p.Link.Bandwidth), "")
		}
		if len(sc.Grid.LGMs) > 1 {
			args.Add("home", p.Home, "")
		}
	case Worker:
		args.addPEs(p.PEs)
	}
	timing, usual := sc.Emulation.Timing, grid.LAN()
	args.Add("heartbeat", timing.Heartbeat.String(), usual.Heartbeat.String())
	args.Add("timeout", timing.Timeout.String(), usual.Timeout.String())
	args.Add("grace", timing.Grace.String(), usual.Grace.String())
	return args
}

// Flags is a command line.
type Flags []string

// Add appends --name=value, unless that is the default.
func (f *Flags) Add(name, value, unless string) {
	if value != unless {
		*f = append(*f, "--"+name+"="+value)
	}
}

func (f *Flags) addPEs(pes []grid.PE) {
	_, first := grid.SplitName(pes[0].Name)
	f.Add("name", first, "")
	for _, pe := range pes {
		_, name := grid.SplitName(pe.Name)
		mips, memory, price := units.FormatNumber(pe.MIPS), units.FormatSize(float64(pe.Memory)), units.FormatNumber(pe.Price)
		if len(pes) > 1 {
			f.Add("pe", fmt.Sprintf("name=%s,mips=%s,memory=%s,price=%s", name, mips, memory, price), "")
			continue
		}
		f.Add("mips", mips, "")
		f.Add("memory", memory, "0B")
		f.Add("price", price, "1")
	}
}
