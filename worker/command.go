package worker

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/host"
	"github.com/gridrig/gridrig/internal/base/program"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/burn"
	"github.com/gridrig/gridrig/internal/daemon/node"
)

// MaxPEs is the most that one worker runs.
const MaxPEs = 10_000

// options are the flags that become a Config's PEs and Burn.
type options struct {
	pe       grid.PE
	count    int
	listed   []string
	burn     string
	hostPEs  int
	hostLoad float64
}

// Main runs the worker's command line and returns the exit status.
func Main(args []string) int {
	cfg := DefaultConfig()
	o := options{pe: cfg.PEs[0]}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run one or more Processing Elements",
		Long:  "A worker joins a site and serves jobs: one at a time on each PE, for MI / MIPS seconds, burning real CPU.",
		Example: `  worker --name pe1 --mips 1200 --join 127.0.0.1:7710
  worker --pe name=small,mips=800,memory=2GB --pe name=large,mips=2200,price=3`,
	}
	f := cmd.Flags()
	f.StringVar(&cfg.Name, "name", "", "the PE's name within its site (default: the host's, with .2, .3, ... for its further workers)")
	f.StringSliceVar(&cfg.Join, "join", cfg.Join, "the site manager's gRPC `address`")
	peFlags(f, &o.pe)
	f.IntVar(&o.count, "count", 1, "run this many PEs alike, named NAME-1, NAME-2, ...")
	f.StringArrayVar(&o.listed, "pe", nil, "run this PE instead, given as `name=N,mips=M[,memory=4GB][,price=P]`; may be repeated")
	f.StringVar(&o.burn, "burn", "auto", "`share` of a core that a busy PE consumes: 0 to 1, or auto")
	f.IntVar(&o.hostPEs, "host-pes", 0, "for auto: how many PEs share this host's cores (default: this worker's)")
	f.Float64Var(&o.hostLoad, "host-load", 1, "for auto: the share of the time they are busy")
	return program.Main(node.Command(cmd, &cfg.Config, func(cmd *cobra.Command) error {
		if !f.Changed("name") && len(cfg.Join) > 0 {
			cfg.Name = claimName(cfg.Join[0])
		}
		if err := o.apply(&cfg); err != nil {
			return exit.Input(err)
		}
		node.UseThreads(burn.Threads(len(cfg.PEs), cfg.Burn))
		return Run(cmd.Context(), cfg)
	}), args)
}

func peFlags(f *pflag.FlagSet, pe *grid.PE) {
	f.Float64Var(&pe.MIPS, "mips", pe.MIPS, "speed, in million instructions a second")
	f.Var(node.Size(&pe.Memory), "memory", "memory (default: unlimited)")
	f.Float64Var(&pe.Price, "price", pe.Price, "price of a busy second")
}

func (o *options) apply(cfg *Config) error {
	cfg.PEs = nil
	if o.count < 1 || max(o.count, len(o.listed)) > MaxPEs || o.count > 1 && len(o.listed) > 0 {
		return fmt.Errorf("a worker runs 1 to %d PEs, given by either --count or --pe", MaxPEs)
	}
	for _, text := range o.listed {
		pe, err := parsePE(text, o.pe)
		if err != nil {
			return fmt.Errorf("--pe %s: %w", text, err)
		}
		cfg.PEs = append(cfg.PEs, pe)
	}
	for i := 1; i <= o.count && len(o.listed) == 0; i++ {
		o.pe.Name = cfg.Name
		if o.count > 1 {
			o.pe.Name += "-" + strconv.Itoa(i)
		}
		cfg.PEs = append(cfg.PEs, o.pe)
	}
	return o.applyBurn(cfg)
}

func (o *options) applyBurn(cfg *Config) error {
	if o.burn == "auto" {
		if !(o.hostLoad > 0) {
			return fmt.Errorf("--host-load must be above 0, not %v", o.hostLoad)
		}
		cfg.Burn = burn.Auto(host.Cores(), max(o.hostPEs, len(cfg.PEs)), o.hostLoad)
		return nil
	}
	var err error
	if cfg.Burn, err = strconv.ParseFloat(o.burn, 64); err != nil || !(cfg.Burn >= 0 && cfg.Burn <= 1) {
		return fmt.Errorf("--burn is auto or a share from 0 to 1, not %q", o.burn)
	}
	return nil
}

// parsePE reads name=N,mips=M with the parsers of the flags of those names.
func parsePE(text string, pe grid.PE) (grid.PE, error) {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.StringVar(&pe.Name, "name", "", "")
	peFlags(f, &pe)
	for field := range strings.SplitSeq(text, ",") {
		key, value, _ := strings.Cut(field, "=")
		if f.Lookup(key) == nil {
			return pe, fmt.Errorf("%q is not one of name, mips, memory, price", key)
		}
		if err := f.Set(key, value); err != nil {
			return pe, err
		}
	}
	return pe, nil
}
