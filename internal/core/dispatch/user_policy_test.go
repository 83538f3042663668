package dispatch

import (
	"testing"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/core/policy/remote"
)

func TestAStreamedAnswerThatTheGridHasOvertakenIsNoMistake(t *testing.T) {
	s := policy.Defaults()
	s.Grid, s.Address = policy.Stream, "127.0.0.1:1"
	m := New(Config{Name: "lgm", Tier: policy.GridTier, Policy: s})
	sites := map[string]*Child{}
	for _, name := range []string{"a", "b"} {
		sites[name] = m.AttachSite(0, name, grid.Link{})
		m.Change(0, sites[name], grid.Change{Kind: grid.Joined, PE: grid.PE{Name: name + "/pe1", MIPS: 1}})
	}
	cancelled := m.Submit(0, &grid.Job{})
	m.Submit(0, &grid.Job{})
	m.Submit(0, &grid.Job{})
	m.Decide(0)
	question := m.Effects().Consult
	m.Effects().Reset()

	m.CancelJob(1, cancelled)
	m.Detach(1, sites["b"], "killed")
	if m.Undecided() {
		t.Error("a second update would be out beside the first")
	}
	start := func(job uint64, child string) remote.Action {
		return remote.Action{Verb: remote.Start, Job: job, Children: []string{child}}
	}
	m.Consulted(2, question, remote.Answer{Actions: []remote.Action{start(1, "a"), start(2, "b"), start(3, "a")}}, nil)
	m.Decide(2)
	fx := m.Effects()
	if fx.Failure != nil || len(fx.Sends) != 1 || m.Held() != 1 {
		t.Fatalf("%d sent, %d held, and the failure %v", len(fx.Sends), m.Held(), fx.Failure)
	}
	told := map[uint64]string{}
	for _, e := range fx.Consult.Update.Events {
		told[e.ID] = e.Kind.String()
	}
	if gone := fx.Consult.Update.Gone; told[1] != "removed" || told[2] != "arrived" || told[3] != "started" || len(gone) != 1 {
		t.Errorf("the next update has %v, and %v gone", told, gone)
	}
}
