package experiment

import (
	"context"
	"fmt"
	"io"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/remote"
	"github.com/gridrig/gridrig/internal/daemon/external"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/sim"
)

// maxLate is how many late answers in a row the twin waits for. Its clock stands
// still meanwhile, so a policy that has hung would cost a timeout for every job.
const maxLate = 30

// ProbePolicies refuses a scenario that has an external policy which is not listening.
func ProbePolicies(ctx context.Context, sc *scenario.Scenario) error {
	for _, s := range sc.ExternalPolicies() {
		if err := external.Probe(ctx, s.Address); err != nil {
			return exit.Input(err)
		}
	}
	return nil
}

// ownPolicy asks the user's policy for one simulation, and notes how it first failed.
type ownPolicy struct {
	client   external.Client
	progress io.Writer
	late     int
	notes    []string
}

// simulate is sim.Run with the means to call an external policy.
func (o *ownPolicy) simulate(ctx context.Context, sc *scenario.Scenario, w *workload.Workload, recorder sim.Recorder, options sim.Options) (early string, _ error) {
	defer o.client.Close()
	options.External = func(manager string, ask *dispatch.Ask) (policy.Plan, string) { return o.place(ctx, manager, ask) }
	options.Consult = func(manager string, q *dispatch.Consult) (remote.Answer, error) {
		return o.client.Stream(manager, q).Consult(q)
	}
	return sim.Run(ctx, sc, w, recorder, options)
}

func (o *ownPolicy) place(ctx context.Context, manager string, ask *dispatch.Ask) (policy.Plan, string) {
	if o.late == maxLate {
		return policy.Plan{}, external.Late
	}
	// An interrupted run ends after this answer, so that the policy gets no blame.
	plan, failure, cause := o.client.Place(context.WithoutCancel(ctx), manager, ask.Policy, &ask.Problem)
	if cause != nil && o.notes == nil {
		o.note(cause.Error())
	}
	if failure != external.Late {
		o.late = 0
	} else if o.late++; o.late == maxLate {
		o.note(fmt.Sprintf("after %d late answers in a row the external policy was asked no more, and the remaining jobs count as late", maxLate))
	}
	return plan, failure
}

func (o *ownPolicy) note(text string) {
	o.notes = append(o.notes, text)
	fmt.Fprintln(o.progress, "warning:", text)
}
