package client

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"

	"github.com/gridrig/gridrig/internal/daemon/wire"

	"github.com/google/go-cmp/cmp"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire/wiretest"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// script plays the LGM to a session, one message at a time and with no network.
type script struct {
	*testing.T
	s     *Session
	boot  uint64
	heard []string
}

func newScript(t *testing.T, sealed bool) *script {
	sc := &script{T: t}
	sc.s = &Session{State: &pb.GridState{Mark: &pb.EventMark{Boot: 1}}, Lock: new(sync.Mutex), Clock: new(pace.NewClock(1)), OnRecord: sc.record, OnEvent: sc.event, Sealed: sealed}
	sc.s.init()
	sc.connect()
	return sc
}

func (sc *script) record(_ float64, r *grid.Record, late bool) {
	sc.heard = append(sc.heard, fmt.Sprint("record ", r.Index, " ", late))
}
func (sc *script) event(e grid.Event) { sc.heard = append(sc.heard, e.Kind) }

func (sc *script) connect() {
	sc.Helper()
	sc.s.reached()
	sc.s.connected(&stream.Pump[wire.Request, wire.Response]{}, sc.boot)
	if first := sc.s.next(false); !first.Ping || len(first.Jobs) > 0 || sc.s.next(false) != nil {
		sc.Fatalf("nothing but a ping may be sent before the clock is set; got %v", first)
	}
	sc.answer(&pb.SessionResponse{Pong: true})
}

func (sc *script) answer(response *pb.SessionResponse) {
	if err := sc.s.handle(wiretest.Carry[wire.Response](response)); err != nil {
		sc.Fatal(err)
	}
}

func (sc *script) submit(indexes ...uint64) {
	for _, index := range indexes {
		sc.s.Submit(&grid.Job{JobSpec: grid.JobSpec{Index: index}})
	}
}

func (sc *script) finish(index uint64, key string) {
	sc.answer(&pb.SessionResponse{Records: []*pb.Record{{Index: index, Key: key}}})
}

// sent drains the session's requests.
func (sc *script) sent() (indexes []uint64, requests []*pb.SessionRequest) {
	for next := sc.s.next(false); next != nil; next = sc.s.next(false) {
		r := wiretest.Carry[pb.SessionRequest](next)
		requests = append(requests, r)
		for _, sub := range r.Jobs {
			indexes = append(indexes, sub.Job.GetIndex())
		}
	}
	return indexes, requests
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestOpenJobsAreSubmittedAgainInOrderAndAnsweredOnce(t *testing.T) {
	sc := newScript(t, false)
	sc.submit(0, 1, 2)
	sc.sent()
	sc.finish(1, sc.s.Key(1))
	sc.answer(&pb.SessionResponse{Events: []*pb.Event{{Kind: grid.Dead}}, Mark: &pb.EventMark{Boot: 1, Count: 7}})
	sc.s.disconnected(t.Context(), io.EOF)
	sc.submit(3)
	sc.connect()
	sc.submit(4)
	indexes, requests := sc.sent()
	equal(t, "submitted again", indexes, []uint64{0, 2, 3, 4})
	equal(t, "events resume after", requests[0].EventsAfter.GetCount(), 7)

	sc.finish(2, "another session's key")
	for _, index := range []uint64{1, 4, 0, 0, 3} {
		sc.finish(index, sc.s.Key(index))
	}
	equal(t, "heard", sc.heard, []string{"record 1 false", "dead", grid.Unreachable, grid.Reachable, "record 4 false", "record 0 true", "record 3 true"})
}

func TestASessionKnowsItsOpenJobs(t *testing.T) {
	sc, spec := newScript(t, false), grid.JobSpec{Index: 4, User: "ada", MI: 2, Attributes: grid.Attributes{Width: 3}}
	sc.s.Submit(&grid.Job{JobSpec: spec})
	equal(t, "the job", sc.s.Spec(4), spec)
}

func TestOnlyTheLastMessageSealsABatchOnEachStream(t *testing.T) {
	sc := newScript(t, true)
	parts := func() (kinds []pb.SessionRequest_Batch) {
		_, requests := sc.sent()
		for _, r := range requests {
			kinds = append(kinds, r.Batch)
		}
		return kinds
	}
	const more, sealed = pb.SessionRequest_BATCH_MORE, pb.SessionRequest_BATCH_SEALED
	for i := range uint64(jobsPerMessage + 1) {
		sc.submit(i)
	}
	equal(t, "before Seal", parts(), []pb.SessionRequest_Batch{more, more})
	sc.s.Seal()
	equal(t, "after Seal", parts(), []pb.SessionRequest_Batch{sealed})
	sc.s.disconnected(t.Context(), io.EOF)
	sc.connect()
	equal(t, "on the next stream", parts(), []pb.SessionRequest_Batch{more, sealed})
}

func TestNoJobFollowsAWithdrawal(t *testing.T) {
	sc := newScript(t, true)
	sc.submit(0, 1)
	sc.s.Seal()
	sc.s.Withdraw() // the timeout is 0, so it does not wait
	indexes, requests := sc.sent()
	if len(indexes) > 0 || !slices.ContainsFunc(requests, (*pb.SessionRequest).GetWithdraw) {
		t.Errorf("sent %v", requests)
	}
}

func TestAnOutageSaysWhetherTheLGMRestarted(t *testing.T) {
	sc := newScript(t, false)
	for _, c := range []struct {
		cause error
		boot  uint64
		want  outage
	}{
		{io.EOF, 2, outage{Restarted: true}},
		{stream.ErrSilent, 2, outage{Silent: true}},
		{stream.ErrSilent, 3, outage{Silent: true, Restarted: true}},
	} {
		sc.s.disconnected(t.Context(), c.cause)
		sc.boot = c.boot
		sc.connect()
		got := sc.s.outage
		c.want.From, c.want.To = got.From, max(got.From, got.To)
		equal(t, "outage", got, c.want)
	}
}
