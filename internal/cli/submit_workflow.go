package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/input/workflowfile"
)

// workflowFlags are those of submit for a workflow.
type workflowFlags struct {
	path          string
	referenceMIPS float64
}

func (f *workflowFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "workflow", "", "submit the workflow in this WfFormat or DAX `file`, and print each task as it ends")
	cmd.Flags().Func("reference-mips", "the `speed` at which the workflow's run times were taken (default: the grid's mean PE)", speed(&f.referenceMIPS))
	for _, own := range []string{"count", "mi", "input", "output", "memory", "width", "estimate", "source-id"} {
		cmd.MarkFlagsMutuallyExclusive("workflow", own)
	}
}

// submit runs the workflow. Its tasks take their first index, user, deadline and priority from the batch's job.
func (f *workflowFlags) submit(ctx context.Context, cmd *cobra.Command, lgm *client.LGM, batch client.Batch) error {
	state, err := lgm.Describe(ctx)
	if err != nil {
		return err
	}
	mips := cmp.Or(f.referenceMIPS, wire.MeanPEMIPS(state))
	if mips == 0 {
		return exit.Input(errors.New("the file gives run times, and no PE is alive to turn them into MI; give --reference-mips"))
	}
	file, err := workflowfile.Read(f.path, workflowfile.Options{ReferenceMIPS: mips, Rigid: wire.ToPolicy(state.Policy).Backfills()})
	if err != nil {
		return exit.Input(err)
	}
	printNotes(cmd, file.Notes)
	g, out := file.Graph, cmd.OutOrStdout()
	for i := range g {
		g[i].Index, g[i].User, g[i].Deadline, g[i].Priority = batch.Job.Index+uint64(i), batch.Job.User, batch.Job.Deadline, batch.Job.Priority
	}
	fmt.Fprintf(out, "%s: %s, with run times at %.6g MIPS\n", figure.Label(g.Name()), figure.Count(len(g), "task"), mips)
	var got outcomes
	var id uint64
	batch.Workflow, batch.Count = g, len(g)
	batch.OnRecord = func(r *grid.Record) {
		first := got.failure
		got.add(r)
		got.failure, id = cmp.Or(first, got.failure), r.ID-uint64(r.Task.Place) // the first to fail is the cause of the others
		where := cmp.Or(r.Reason, strings.Join(r.AllPEs(), " "))
		fmt.Fprintf(out, "%*d/%d  %9s  %-9s  %s  %s\n", len(fmt.Sprint(len(g))), got.ended, len(g), figure.Seconds(r.Response), r.Status, figure.Label(r.SourceID), figure.Label(where))
	}
	if err := lgm.Run(ctx, batch); err != nil {
		return err
	}
	if got.done < got.ended {
		return fmt.Errorf("%d of the %d tasks of workflow %016x were not done; the first was %s", got.ended-got.done, got.ended, id, got.failure)
	}
	fmt.Fprintf(out, "Workflow %016x is done, with a makespan of %s.\n", id, figure.Seconds(got.longest))
	return nil
}
