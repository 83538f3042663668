package driver

import (
	"context"
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/input/scenario"
)

func TestAFaultIsMissedOnlyIfItWasDueBeforeTheRunEnded(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end()
	for at, want := range map[float64]bool{10: true, 1e6: false} {
		sc := &scenario.Scenario{Faults: []grid.Fault{{At: at, Do: grid.Kill, Node: "site1"}}}
		d := &driver{Load: Load{Scenario: sc}, clock: pace.NewClock(1), timeline: timeline{start: -100}}
		if err := d.causeFaults(ended); err != nil || (d.outcome.Missed != nil) != want {
			t.Errorf("100 s into the run, a fault at %v s: missed %v, %v", at, d.outcome.Missed, err)
		}
	}
}
