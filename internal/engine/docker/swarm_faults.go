package docker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func cannotFreeze(node string) error {
	return fmt.Errorf("a swarm cannot pause a container, so the manager %s cannot be frozen: partition it, or use --engine compose", node)
}

// checkSwarmFaults refuses, before anything starts, what Do would refuse in mid-run.
func checkSwarmFaults(layout *cluster.Layout) error {
	var frozen []string
	for _, f := range layout.Scenario.Faults {
		if f.Do == grid.Freeze {
			frozen = append(frozen, f.Node)
		}
	}
	if churn := layout.Scenario.Churn; churn != nil && churn.Do == grid.Freeze {
		frozen = append(frozen, churn.Nodes...)
	}
	if i := slices.IndexFunc(frozen, func(node string) bool { return !strings.Contains(node, "/") }); i >= 0 {
		return cannotFreeze(frozen[i])
	}
	return nil
}

func (s *swarmEngine) Observe(_ context.Context, process *cluster.Process, believed fault.State) (fault.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.byName[process.Name]
	believed.Down = believed.Down || p.ended && !p.restart
	return believed, nil
}

// Do has each node do the fault to itself, as a swarm's manager cannot reach the containers of other hosts.
func (s *swarmEngine) Do(ctx context.Context, process *cluster.Process, verb grid.Verb, action fault.Action, _ fault.State) error {
	s.inspecting.Lock() // no task is replaced meanwhile
	s.mu.Lock()
	p := s.byName[process.Name]
	if ends := action == fault.Terminate || action == fault.Drain; ends || action == fault.Boot {
		p.stopping, p.restart = p.stopping || ends, !ends
	}
	s.mu.Unlock()
	s.inspecting.Unlock()

	f := &pb.Fault{Verb: string(verb)}
	switch {
	case action == fault.Boot:
		s.background(s.inspect)
		return nil
	case action == fault.Pause && p.Role != cluster.Worker:
		return cannotFreeze(p.Name)
	case action == fault.Pause || action == fault.Resume:
		f.Node = p.Name // the PE stands still, as one that shares its worker does
	}
	return errorOf(s.Ask(ctx, process, f))
}

func (s *swarmEngine) Ask(_ context.Context, process *cluster.Process, f *pb.Fault) (bool, error) {
	s.mu.Lock()
	p := s.byName[process.Name]
	ended := p.ended
	s.mu.Unlock()
	if ended {
		return false, nil
	}
	return s.proxy.call(p.Service, f)
}
