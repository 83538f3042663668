package worker

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/daemon/wire/wiretest"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// rig is a worker with PEs a and b of 1 MIPS, on a fake clock. The test plays its site, with no socket.
type rig struct {
	*server
	t       *testing.T
	pump    *stream.Pump[wire.Up, wire.Down]
	results []grid.Result
}

func inRig(t *testing.T, burn float64, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		cfg := Config{PEs: []PE{{Name: "a", MIPS: 1}, {Name: "b", MIPS: 1}}, Burn: burn}
		cfg.Timing = grid.Timing{Heartbeat: time.Second, Timeout: 5 * time.Second, Grace: time.Minute}
		s, err := newServer(cfg, &node.Node{Log: zap.NewNop(), Config: cfg.Config})
		if err != nil {
			t.Fatal(err)
		}
		defer s.alarm.Close()
		r := &rig{server: s, t: t}
		r.attach("joined s/a, joined s/b")
		test(r)
	})
}

func (r *rig) attach(want string) {
	r.t.Helper()
	_, r.pump = r.up.Open(r.t.Context(), &pb.Introduction{Name: "s"}, &pb.Hello{}, nil)
	r.expect(want)
}

func (r *rig) send(message *pb.Down) {
	if err := r.pump.Handle(wiretest.Carry[wire.Down](message)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) job(id uint64, pe string, seconds float64) {
	r.send(&pb.Down{Jobs: []*pb.Job{{Ref: &pb.Ref{Id: id}, Group: id, Pe: "s/" + pe, Mi: seconds}}})
}

func (r *rig) serveBy(d discipline.Discipline) {
	s := policy.Defaults()
	s.Discipline = d
	r.send(&pb.Down{Policy: wire.Policy(s)})
}

func (r *rig) doToA(verb grid.Verb) {
	if _, err := r.cause(r.t.Context(), wire.Fault(grid.Fault{Do: verb, Node: "s/a"})); err != nil {
		r.t.Fatal(err)
	}
}

// pass lets time go by, and rings the alarm whenever it is due.
func (r *rig) pass(seconds float64) {
	end := time.Now().Add(time.Duration(seconds * 1e9))
	for !r.armed.IsZero() && r.armed.Before(end) {
		time.Sleep(time.Until(r.armed))
		r.tick()
	}
	time.Sleep(time.Until(end))
}

func (r *rig) resultsIn(up *wire.Up) []grid.Result {
	results, err := up.Decode(nil)
	if err != nil {
		r.t.Fatal(err)
	}
	return results
}

// expect compares all that the worker has sent since the last call, in the order that its site would act on it.
func (r *rig) expect(want string) {
	r.t.Helper()
	var said []string
	for up := r.pump.Next(false); up != nil; up = r.pump.Next(false) {
		if up.Leaving {
			said = append(said, "leaving")
		}
		for _, p := range up.Changes {
			said = append(said, wire.ToChange(p).Kind+" "+p.Pe.Name)
		}
		for _, result := range r.resultsIn(up) {
			said, r.results = append(said, fmt.Sprint(result.Outcome, " ", result.ID)), append(r.results, result)
		}
		if up.Goodbye {
			said = append(said, "goodbye")
		}
	}
	if got := strings.Join(said, ", "); got != want {
		r.t.Fatalf("the worker said %q, want %q", got, want)
	}
}

func TestALeavingWorkerWaitsForItsJobAndItsDismissal(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 2)
		r.job(2, "a", 2)
		r.leave()
		r.expect("leaving, returned 2")
		r.job(3, "b", 1) // it crossed the news
		r.pass(3)
		r.expect("returned 3, done 1")
		r.send(&pb.Down{Dismissed: []string{"s/a", "s/b"}})
		r.expect("goodbye")
	})
}

func TestAPELeavesBeforeItReturnsJobsAndGoesAfterItsLastResult(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 2)
		r.job(2, "a", 2)
		r.doToA(grid.Leave)
		r.send(&pb.Down{Dismissed: []string{"s/a"}})
		r.expect("left s/a, returned 2")
		r.pass(3)
		r.expect("done 1, dead s/a")
	})
}

func TestACutOffPEHoldsBackResultsAndJobsUntilItHeals(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 1)
		r.doToA(grid.Partition)
		r.job(2, "a", 1)
		r.job(3, "a", 1)
		r.job(4, "b", 1)
		r.send(&pb.Down{Cancels: []*pb.Ref{wire.Ref(grid.Ref{ID: 2})}})
		r.pass(3)
		r.expect("done 4")
		r.doToA(grid.Heal)
		r.expect("done 1")
		r.pass(1.5)
		r.expect("done 3")
	})
}

func TestAPEThatWasGivenUpJoinsAgainBeforeItsOldResult(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 1)
		r.job(2, "a", 10)
		r.doToA(grid.Partition)
		r.pass(6)
		r.expect("dead s/a")
		r.doToA(grid.Heal)
		r.pass(20)
		r.expect("joined s/a, done 1")
	})
}

func TestANewStreamRepeatsWhatWasNotAcknowledgedAndStartsUnderFIFO(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.serveBy(discipline.SRPT)
		r.job(1, "a", 3)
		r.job(2, "a", 1)
		r.job(3, "a", 9)
		r.pass(5)
		r.expect("done 2, done 1")
		r.send(&pb.Down{Acked: 1})
		r.up.Close()
		r.attach("joined s/a, joined s/b, done 1")
		r.job(4, "a", 2)
		r.job(5, "a", 1)
		r.pass(20)
		r.expect("done 4, done 5")
	})
}

func TestAFrozenPETakesOnADisciplineWhenItThaws(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 3)
		r.job(2, "a", 1)
		r.pass(1)
		r.doToA(grid.Freeze)
		r.serveBy(discipline.PS)
		r.pass(2)
		r.doToA(grid.Thaw)
		r.pass(1.9)
		r.expect("")
		r.pass(1.2)
		r.expect("done 2, done 1")
		if got := r.results[1].Usage; math.Abs(got.Service-3) > 1e-6 || math.Abs(got.Wait-3) > 1e-6 {
			r.t.Errorf("the long job had %+v, want 3 s of service and 3 s of waiting", got)
		}
	})
}

func TestAnOverdueJobIsNotSharedWithANewOne(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.serveBy(discipline.PS)
		r.job(1, "a", 0.01)
		time.Sleep(15 * time.Millisecond) // the alarm is late
		r.job(2, "a", 0.01)
		r.pass(1)
		r.expect("done 1, done 2")
		if got := r.results[1].Usage; math.Abs(got.Service-0.01) > 1e-6 || got.Wait > 1e-6 {
			r.t.Errorf("the second job had %+v, want 10 ms of service and no wait", got)
		}
	})
}

// The fake clock stands still while anything burns, so the host always delivers what is asked.
func TestEachJobBurnsInProportionToItsLength(t *testing.T) {
	const burn = 0.002
	for _, d := range discipline.All() {
		inRig(t, burn, func(r *rig) {
			r.serveBy(d)
			lengths := []float64{4, 1, 2, 5, 0.5}
			for id, seconds := range lengths {
				r.job(uint64(id), "a", seconds)
				r.pass(0.3)
			}
			r.send(&pb.Down{Cancels: []*pb.Ref{wire.Ref(grid.Ref{ID: 0})}})
			r.pass(20)
			done := 0
			for up := r.pump.Next(false); up != nil; up = r.pump.Next(false) {
				for _, got := range r.resultsIn(up) {
					if done++; math.Abs(got.CPUAsked-burn*lengths[got.ID]) > 1e-7 || got.CPU < got.CPUAsked-1e-7 || got.CPU > got.CPUAsked+0.02 {
						r.t.Errorf("%s: job %d of %v s burned %v s of the %v asked", d, got.ID, lengths[got.ID], got.CPU, got.CPUAsked)
					}
				}
			}
			if done != 4 {
				r.t.Errorf("%s: %d jobs ended", d, done)
			}
		})
	}
}

func (r *rig) degradeA(d grid.Degradation) {
	f := grid.Fault{Do: grid.Degrade, Node: "s/a"}
	f.Degradation = d
	if _, err := r.cause(r.t.Context(), wire.Fault(f)); err != nil {
		r.t.Fatal(err)
	}
}

func TestADegradedPEIsDelayedBothWaysAndItsNeighbourIsNot(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.degradeA(grid.Degradation{Delay: 2})
		r.job(1, "a", 1)
		r.job(2, "b", 1)
		r.pass(4.99)
		r.expect("done 2")
		r.pass(0.02)
		r.expect("done 1")

		r.job(3, "a", 1)
		r.pass(3.5)
		r.job(4, "a", 1)
		r.doToA(grid.Heal)
		r.expect("done 3")
		r.pass(1.01)
		r.expect("done 4")
	})
}

func TestAPEWhoseMessagesAreAllLostIsGivenUpUntilItsNetworkImproves(t *testing.T) {
	inRig(t, 0, func(r *rig) {
		r.job(1, "a", 1)
		r.degradeA(grid.Degradation{Loss: 1})
		r.pass(4.9)
		r.expect("")
		r.pass(60)
		r.expect("dead s/a")
		r.degradeA(grid.Degradation{Delay: 0.1})
		r.pass(6)
		r.expect("joined s/a, done 1")
		r.pass(60)
		r.expect("")
	})
}
