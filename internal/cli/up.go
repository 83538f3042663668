package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/supervisor"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/study/experiment"
)

// defaultGridDir is where a grid that stays up keeps its files unless told otherwise.
const defaultGridDir = "gridrig-up"

type upFlags struct {
	scenarioFlags
	engineFlags
	options  cluster.Options
	detached bool
}

func upCommand() *cobra.Command {
	var f upFlags
	cmd := &cobra.Command{
		Use:   "up FILE",
		Short: "Start a scenario's grid and leave it running",
		Long: `Start the scenario's grid under its policy, and return once every PE has joined.
No load is offered and none of the file's faults are caused: use the page, submit,
run --lgm and node. The folder gets nodes.json, the logs and the journal. Used again
after 'gridrig down', it takes up the jobs that were open.`,
		Example: `  gridrig up examples/paper.yaml
  gridrig up examples/paper.yaml --out my-grid --listen 127.0.0.1:7700 --http 127.0.0.1:7780`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sc, err := f.load(cmd, args[0])
			if err != nil {
				return err
			}
			f.options.Keys = f.keysPath
			if f.detached {
				return f.supervise(cmd.Context(), sc, cmd.ErrOrStderr())
			}
			if _, err := f.maker(); err != nil {
				return err
			}
			k, err := keys.LoadAll(f.keysPath)
			if err != nil {
				return exit.Input(err)
			}
			experiment.AdvisePacking(cmd.ErrOrStderr(), sc)
			if err := supervisor.PrepareDir(f.options.Dir); err != nil {
				return err
			}
			if err := supervisor.Detach(cmd.Context(), f.options.Dir, slices.Concat([]string{"--detached=true"}, os.Args[1:])); err != nil {
				return err
			}
			return printUp(cmd.OutOrStdout(), f.options.Dir, k.Scheme())
		},
	}
	f.scenarioFlags.register(cmd)
	f.engineFlags.register(cmd)
	cmd.Flags().StringVar(&f.options.Dir, "out", defaultGridDir, "the grid's folder, `DIR`")
	cmd.Flags().StringVar(&f.options.Listen, "listen", "", "the LGM's gRPC `address` (default: a free port on loopback)")
	cmd.Flags().StringVar(&f.options.HTTP, "http", "", "the `address` of its page (default: a free port on loopback)")
	cmd.Flags().BoolVar(&f.options.Insecure, "insecure", false, "let --listen and --http be beyond loopback without --keys")
	cmd.Flags().BoolVar(&f.detached, "detached", false, "be the supervisor")
	cobra.CheckErr(cmd.Flags().MarkHidden("detached"))
	return cmd
}

// supervise runs in the detached process, which outlives the `up` command.
func (f *upFlags) supervise(ctx context.Context, sc *scenario.Scenario, log io.Writer) (err error) {
	reported := false
	defer func() {
		if !reported {
			_ = supervisor.ReportStart(err) // the error is in the log too
		}
	}()
	engine, err := f.maker()
	if err != nil {
		return err
	}
	sc, w, err := experiment.Prepare(ctx, sc)
	if err != nil {
		return err
	}
	f.options.Warn = func(line string) { fmt.Fprintln(log, time.Now().Format(time.RFC3339Nano), line) }
	return supervisor.Serve(ctx, experiment.Layout(sc, w), engine, f.options, recordForPage, func(*cluster.Cluster) error {
		reported = true
		return supervisor.ReportStart(nil)
	})
}

func printUp(to io.Writer, dir, scheme string) error {
	nodes, err := supervisor.Nodes(dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(to, "%d nodes are up in %s\n", len(nodes), dir)
	for _, n := range nodes {
		if n.Role == cluster.LGM {
			fmt.Fprintf(to, "%s: gRPC at %s, page at %s://%s/\n", n.Name, n.GRPC, scheme, n.HTTP)
		}
	}
	fmt.Fprintf(to, "Stop it with: gridrig down %s\n", dir)
	return nil
}
