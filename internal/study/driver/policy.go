package driver

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/scheduler"
	"github.com/gridrig/gridrig/internal/engine/client"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// lgmPolicy is the policy that one LGM should have, also after a restart with no journal.
type lgmPolicy struct {
	lgm      *client.LGM
	settings policy.Settings
	unsent   int // scripted changes that the LGM has yet to take up
}

// changePolicy has an LGM take up a scripted change as soon as it can be reached. That may be
// after later faults, so it does not hold them up. The LGM's own event records the change.
func (d *driver) changePolicy(ctx context.Context, f grid.Fault) error {
	d.Lock()
	defer d.Unlock()
	p := d.policies[f.Node]
	next, err := p.settings.With(f.Policy)
	if err != nil {
		return err
	}
	if p.settings, p.unsent = next, p.unsent+1; p.unsent == 1 {
		d.tasks.Go(func() { d.sendPolicy(ctx, p) })
	}
	return nil
}

// sendPolicy tries until the LGM has the latest change.
func (d *driver) sendPolicy(ctx context.Context, p *lgmPolicy) {
	d.Lock()
	defer d.Unlock()
	for p.unsent > 0 && ctx.Err() == nil {
		settings, changes := p.settings, p.unsent
		d.Unlock()
		if p.lgm.SetPolicy(ctx, settings) != nil {
			changes = 0
			time.Sleep(20 * time.Millisecond)
		}
		d.Lock()
		p.unsent -= changes
	}
}

// policyHoldsJobs reports whether some job waits because a user's own policy has not started it.
func (d *driver) policyHoldsJobs(ctx context.Context) bool {
	held := func(r *pb.Record) bool { return strings.Contains(r.Reason, scheduler.NotStarted) }
	for _, lgm := range d.LGMs {
		ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // an LGM may be down for good
		state, err := lgm.DescribeWaiting(ctx, 100)
		if cancel(); err == nil && slices.ContainsFunc(state.WaitingJobs, held) {
			return true
		}
	}
	return false
}
