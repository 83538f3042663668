package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/engine/supervisor"
)

func nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Cause a fault on a grid that is up",
		Long: `Cause a fault on a grid that is up. A node is lgm, site1 (its manager alone),
site1/pe2, or a pattern such as 'site1/*'. A grid of 'gridrig up' takes every verb.
Any other, given by --lgm, takes those that a node can do to itself.`,
		Example: `  gridrig node kill site1/pe2
  gridrig node freeze 'site3/*' --dir my-grid
  gridrig node slow site2/pe1 --factor 4
  gridrig node degrade site2 --delay 40ms --jitter 10ms --loss 0.02
  gridrig node partition site1 --lgm lgm.example.org:7700 --keys client.pem
  gridrig node add site1 --mips 2500
  gridrig node add site4 --mips 1000,1000,2000 --latency 20ms`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	var target targetFlags
	f := cmd.PersistentFlags()
	f.StringVar(&target.dir, "dir", defaultGridDir, "the folder of a 'gridrig up', `DIR`")
	f.StringSliceVar(&target.lgms, "lgm", nil, "an LGM's gRPC `address`, in place of a folder (or set GRIDRIG_LGM)")
	target.keyFlags.register(f)
	cmd.MarkFlagsMutuallyExclusive("lgm", "dir")
	for _, verb := range grid.Verbs() {
		cmd.AddCommand(verbCommand(verb, &target))
	}
	return cmd
}

// cause returns the nodes that a fault changed. It takes no default address, so that a command in the wrong folder breaks nothing.
func (f *targetFlags) cause(cmd *cobra.Command, fault grid.Fault) (_ []string, err error) {
	var lgms []*client.LGM
	if len(f.lgms) == 0 && (os.Getenv("GRIDRIG_LGM") == "" || cmd.Flags().Changed("dir")) {
		if _, err := supervisor.Nodes(f.dir); err != nil {
			return nil, fmt.Errorf("%w; for any other grid, give --lgm", err)
		}
		if lgms = f.forwardingLGM(cmd.Context(), fault); lgms == nil {
			return supervisor.Cause(cmd.Context(), f.dir, fault)
		}
	} else if lgms, err = (&targetFlags{keyFlags: f.keyFlags, lgms: f.lgms}).dial(); err != nil {
		return nil, err
	}
	caused, err := client.Cause(cmd.Context(), lgms, wire.Fault(fault))
	return caused.GetNodes(), err
}

// forwardingLGM finds an LGM of the folder's grid to pass on a fault that no manager would notice. A recording
// and the page hear of such a fault in no other way. It returns nil for other faults, and if no LGM can.
func (f *targetFlags) forwardingLGM(ctx context.Context, fault grid.Fault) []*client.LGM {
	if !slices.Contains([]grid.Verb{grid.Degrade, grid.Heal, grid.Slow}, fault.Do) {
		return nil
	}
	lgms, err := f.dial()
	for i := 0; i < len(lgms) && err == nil; i++ {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // it may be frozen
		_, refusal := client.Cause(ctx, lgms[i:i+1], wire.Fault(grid.Fault{Do: node.Check, Node: fault.Node}))
		if cancel(); refusal == nil {
			return lgms[i : i+1]
		}
	}
	return nil
}

func verbCommand(verb grid.Verb, target *targetFlags) *cobra.Command {
	var (
		fault  = grid.Fault{Do: verb}
		pe     grid.PE
		speeds []float64
	)
	cmd := &cobra.Command{
		Use:   string(verb) + " NODE...",
		Short: verb.Info().Help,
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			for _, pe.MIPS = range speeds {
				fault.Site.PEs = append(fault.Site.PEs, pe)
			}
			for _, fault.Node = range names {
				changed, err := target.cause(cmd, fault)
				if err != nil {
					return err
				}
				if len(changed) == 0 {
					fmt.Fprintf(cmd.OutOrStdout(), "%s %s: nothing to do\n", verb, fault.Node)
				} else {
					fmt.Fprintln(cmd.OutOrStdout(), verb, strings.Join(changed, " "))
				}
			}
			return nil
		},
		ValidArgsFunction: func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
			nodes, _ := supervisor.Nodes(target.dir) // with no grid there is nothing to offer
			for _, n := range nodes {
				names = append(append(names, n.Name), n.PEs...)
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	}
	f := cmd.Flags()
	for _, p := range verb.Info().Params {
		switch {
		case p.Flag != nil:
			f.BoolVar(p.Flag(&fault), p.Name, false, p.Help)
		case p.Time:
			f.Var(node.Seconds(p.Number(&fault)), p.Name, p.Help)
		default:
			f.Float64Var(p.Number(&fault), p.Name, 0, p.Help)
		}
		if p.Required {
			cobra.CheckErr(cmd.MarkFlagRequired(p.Name))
		}
	}
	if verb == grid.Add {
		f.Float64SliceVar(&speeds, "mips", nil, "the new PE's `speed`, or those of a new site's PEs")
		f.Var(node.Size(&pe.Memory), "memory", "of each new PE (default: unlimited)")
		f.Float64Var(&pe.Price, "price", 1, "of each new PE's busy second")
		f.Var(node.Seconds(&fault.Site.Link.Latency), "latency", "of a new site's link")
		f.Var(node.Bandwidth(&fault.Site.Link.Bandwidth), "bandwidth", "of a new site's link (default: unlimited)")
		f.StringVar(&fault.LGM, "home", "", "a new site's LGM (default: the first)")
		cobra.CheckErr(cmd.MarkFlagRequired("mips"))
	}
	return cmd
}
