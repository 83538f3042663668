// Package stack describes a grid as the services of a Compose file or a Swarm stack.
package stack

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/engine/cluster"
)

// What is the same in every container.
const (
	Network    = "grid"         // the network on which nodes talk
	DataDir    = "/data"        // the one folder that a node may write to
	KeysDir    = "/run/secrets" // holds the role's file
	Journal    = "journal"      // in DataDir
	ProjectDir = "/project"     // the folder of the Compose file, in a container that runs gridrig's commands
	User       = 65532
	HTTPPort   = 7780
	HomeWait   = "--home-wait="
)

// The hidden subcommands of gridrig that a Compose file uses.
const (
	AsOwnerCommand = "as-owner"
	NamedCommand   = "as-container"
)

// Port is where a daemon listens for gRPC in its container.
func Port(role cluster.Role) int {
	return map[cluster.Role]int{cluster.LGM: 7700, cluster.SiteManager: 7710, cluster.Worker: 7720}[role]
}

// Options say which file to write.
type Options struct {
	Swarm bool
	Image string // if empty, Compose builds one named gridrig from the Dockerfile
	Keys  string // the folder of the grid's keys; a Swarm stack needs one
	Run   *Run   // nil for a file that people use

	MeanMI float64 // of the scenario's jobs
}

// Run holds the options of a file that an engine deploys itself. Such a file has
// no health check, and starts nothing again by itself.
type Run struct {
	OneBinary   bool                // the image has gridrig alone, which starts each daemon
	Published   map[string]Ports    // by LGM
	Supervised  bool                // by `gridrig up`
	PolicyRelay string              // where managers reach an external policy
	Self        string              // this host in a swarm; LGMs stay on it, with their journals and their client
	Hosts       []map[string]string // the labels of each host in a swarm
}

// Ports are the addresses on the host at which an LGM is reached.
type Ports struct{ GRPC, HTTP string }

// Service is one process of the grid.
type Service struct {
	*cluster.Process
	Service    string
	Command    []string
	Constraint string
	Published  Ports // an LGM's
}

// Address is where the service is reached from the grid's network.
func (s *Service) Address() string { return net.JoinHostPort(s.Service, strconv.Itoa(Port(s.Role))) }

// PublicNetwork is the network through which an LGM publishes its ports. Each has its
// own, so that nodes have no way to each other but the grid's network.
func (s *Service) PublicNetwork() string { return s.Service + "-public" }

// Volume holds an LGM's journal.
func (s *Service) Volume() string { return s.Service + "-journal" }

// File is a grid's services.
type File struct {
	Options
	Layout   *cluster.Layout
	Services []*Service // those there from the start

	names names
}

// New describes the processes that the layout has now.
func New(layout *cluster.Layout, options Options) *File {
	f := &File{Options: options, Layout: layout, names: newNames()}
	for _, p := range layout.Processes {
		if p.Role != cluster.Worker {
			f.names.of(p.Name) // people type these, so they get the first choice
		}
	}
	for i, p := range layout.Processes {
		s := f.Describe(p)
		if p.Role == cluster.LGM && f.Run == nil {
			// LGMs come first. Steps of 100 keep the two rows of ports apart.
			s.Published = Ports{fmt.Sprint("127.0.0.1:", Port(p.Role)+100*i), fmt.Sprint("127.0.0.1:", HTTPPort+100*i)}
		}
		if p.Role == cluster.SiteManager && len(f.Layout.Scenario.Grid.LGMs) > 1 && (f.Swarm || f.Run == nil) {
			s.Command = append(s.Command, HomeWait+"30s") // nothing starts its LGM first
		}
		f.Services = append(f.Services, s)
	}
	return f
}

// Describe makes a service of a process, which may have been added since New.
func (f *File) Describe(p *cluster.Process) *Service {
	s := &Service{Process: p, Service: f.names.of(p.Name), Command: append([]string{string(p.Role)}, f.Layout.Args(p)...)}
	parent := cluster.LGM
	if p.Role == cluster.Worker {
		parent = cluster.SiteManager
	}
	for _, name := range f.Layout.Parents(p) {
		s.Command = append(s.Command, fmt.Sprintf("--join=%s:%d", f.names.of(name), Port(parent)))
	}
	if p.Role == cluster.LGM {
		journal := "off"
		if f.Layout.Scenario.Emulation.Journal {
			journal = DataDir + "/" + Journal
		}
		s.Command = append(s.Command, "--journal="+journal)
	}
	if f.Run == nil {
		s.Constraint = f.labelled(cmp.Or(p.Site, p.Name))
		return s
	}

	s.Published = f.Run.Published[p.Name]
	if f.Swarm {
		f.place(s)
	}
	if p.Role == cluster.LGM && f.Run.Supervised {
		s.Command = append(s.Command, "--supervisor="+stream.Inbound)
	}
	if f.Run.OneBinary {
		s.Command = slices.Insert(s.Command, 0, "gridrig")
	}
	return s
}

// Role lists the services of one role.
func (f *File) Role(role cluster.Role) []*Service {
	return slices.DeleteFunc(slices.Clone(f.Services), func(s *Service) bool { return s.Role != role })
}

// Burn is the workers' --burn.
func (f *File) Burn() string {
	if e := f.Layout.Scenario.Emulation; !e.AutoBurn {
		return units.FormatNumber(e.Burn)
	}
	return "auto"
}

// Busy is the share of the time that PEs are expected to be busy.
func (f *File) Busy() string { return strconv.FormatFloat(min(f.Layout.Load, 1), 'g', 4, 64) }

// StopGrace is how long Docker is to wait for a node that is leaving.
func (f *File) StopGrace() string {
	return fmt.Sprint(int(f.Layout.Scenario.Emulation.Timing.Grace/time.Second)+5, "s")
}

// Spare is the command of a worker like the first, which names its PE after its container.
func (f *File) Spare() []string {
	first := *f.Role(cluster.Worker)[0].Process
	first.PEs = []grid.PE{first.PEs[0]}
	worker := slices.DeleteFunc(f.Describe(&first).Command, func(arg string) bool { return strings.HasPrefix(arg, "--name=") })
	return append([]string{"gridrig", NamedCommand}, worker...)
}

// LoadShare is the share of the grid's capacity that the load service offers. It leaves room to lose a site.
func (f *File) LoadShare() string {
	return strconv.FormatFloat(min(f.Layout.Load, 0.5), 'g', 4, 64)
}

// LoadMI is the mean length of the load service's jobs: the scenario's, times as many tens as it takes to
// keep the mean PE busy for 50 real ms. Shorter jobs are distorted by the CPU that Docker's commands use.
func (f *File) LoadMI() string {
	sc := f.Layout.Scenario
	least := 0.05 * sc.Emulation.Speedup * sc.Grid.MIPS() / float64(len(sc.Grid.PEs()))
	mi := cmp.Or(f.MeanMI, least)
	for mi < least {
		mi *= 10
	}
	return strconv.FormatFloat(mi, 'g', 6, 64)
}

//go:embed *.tmpl
var templates embed.FS

// Write writes the file.
func (f *File) Write(w io.Writer) error {
	t, err := template.New("").Funcs(template.FuncMap{
		"scalar": scalar,
		"list":   list,
		"port":   Port,
		"roles":  cluster.Tiers,
		"keys":   cluster.Role.File,
		"portOf": func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] },
	}).ParseFS(templates, "*.tmpl")
	if err != nil {
		return err
	}
	if f.Swarm {
		return t.ExecuteTemplate(w, "swarm.tmpl", f)
	}
	return t.ExecuteTemplate(w, "compose.tmpl", f)
}
