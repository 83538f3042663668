package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/output/report"
	"github.com/gridrig/gridrig/internal/study/experiment"
)

func recordCommand() *cobra.Command {
	var (
		target  targetFlags
		output  outputFlags
		seconds float64
	)
	cmd := &cobra.Command{
		Use:   "record",
		Short: "Follow a running grid's jobs and events, and write a report",
		Long: `Follow every job and event of a running grid until Ctrl-C, whoever offers the load, and
write a result folder. It offers no load itself. The folder's observed.yaml is a scenario
of the same jobs and faults, for sim, sweep and run. If the recorder is killed,
'gridrig report DIR' finishes its folder.`,
		Example: `  gridrig record --out results/lecture
  gridrig record --lgm 127.0.0.1:7700 --for 5m --out results/lecture
  gridrig sim results/lecture/observed.yaml --set policy=sed`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("for") && !(seconds >= 1e-3 && seconds <= 1e9) {
				return exit.Input(errors.New("--for is a time from 1ms to 1e9s; leave it out to record until Ctrl-C"))
			}
			addresses, err := target.addresses()
			k, keysErr := target.clientKeys()
			if err := cmp.Or(err, keysErr); err != nil {
				return err
			}
			running, err := experiment.Connect(cmd.Context(), addresses, k)
			if err != nil {
				return err
			}
			output.Dir = cmp.Or(output.Dir, defaultResultDir("recording"))
			if err := outfile.PrepareDir(output.Dir); err != nil {
				return err
			}
			return output.record(cmd.Context(), cmd, running.LGMs, experiment.RecordOptions{
				For: time.Duration(seconds * float64(time.Second)), Progress: cmd.ErrOrStderr(),
				Started: func() {
					fmt.Fprintf(cmd.ErrOrStderr(), "Recording to %s; Ctrl-C stops and writes the report\n", output.Dir)
				},
			})
		},
	}
	target.register(cmd)
	cmd.Flags().StringVar(&output.Dir, "out", "", "write the results to `DIR`, which must be new or empty (default results/recording-TIME)")
	cmd.Flags().Var(node.Seconds(&seconds), "for", "stop after this much real time (default: at Ctrl-C)")
	cmd.Flags().BoolVar(&output.asJSON, "json", false, "print the summary as JSON")
	cobra.CheckErr(cmd.MarkFlagDirname("out"))
	return cmd
}

// record records a grid until ctx ends, and shows the results. Jobs that are still open then are other people's, and no error.
func (f *outputFlags) record(ctx context.Context, cmd *cobra.Command, lgms []*client.LGM, options experiment.RecordOptions) error {
	options.Dir = f.Dir
	summary, err := experiment.Record(ctx, lgms, options)
	if summary == nil {
		return err
	}
	return errors.Join(err, f.print(cmd, summary))
}

// recordForPage is a supervisor.RecordFunc.
func recordForPage(ctx context.Context, lgms []*client.LGM, dir string, started func()) error {
	summary, err := experiment.Record(ctx, lgms, experiment.RecordOptions{Dir: dir, Started: started}) // the folder is named by the time, so it is new
	if summary == nil {
		return err
	}
	return errors.Join(err, report.Write(dir))
}
