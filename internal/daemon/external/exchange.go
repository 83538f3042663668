package external

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Limits on one question. They keep it under the 4 MiB that a gRPC server takes
// by default, and make the timeout mean the same for a batch of any size.
const (
	maxJobs  = 1000
	maxTimes = 10_000
)

// exchange turns one Problem into questions, and their answers into one Plan.
type exchange struct {
	manager  string
	session  uint64
	settings policy.Settings
	problem  *policy.Problem

	targets []policy.Target // loaded with the jobs placed so far
	byName  map[string]int
	next    int // the first job not yet answered for
	plan    policy.Plan
	cause   error
}

func newExchange(manager string, session uint64, s policy.Settings, p *policy.Problem) *exchange {
	x := &exchange{manager: manager, session: session, settings: s, problem: p,
		targets: slices.Clone(p.Targets), byName: make(map[string]int, len(p.Targets))}
	for i := range p.Targets {
		x.byName[p.Targets[i].Name] = i
	}
	return x
}

func (x *exchange) pending() bool { return x.next < len(x.problem.Jobs) }

func (x *exchange) question() *pb.Question {
	q := &pb.Question{Tier: string(x.problem.Tier), Manager: x.manager, Time: x.problem.Now, Seed: x.settings.Seed, Session: x.session}
	for i := range x.targets {
		t := &x.targets[i]
		q.Children = append(q.Children, &pb.Child{
			Name: t.Name, Mips: t.MIPS, Pes: uint32(t.PEs), Memory: t.Memory, Price: t.Price,
			Jobs: uint64(t.Jobs), Mi: t.MI, Latency: t.Link.Latency, Bandwidth: t.Link.Bandwidth,
		})
	}
	for i, times := x.next, 0; i < len(x.problem.Jobs) && len(q.Jobs) < maxJobs && times < maxTimes; i++ {
		job := waitingJob(&x.problem.Jobs[i], x.settings.Columns)
		q.Jobs, times = append(q.Jobs, job), times+len(job.Times)
	}
	return q
}

func waitingJob(j *grid.Job, columns []string) *pb.WaitingJob {
	job := &pb.WaitingJob{
		Index: j.Index, Attempt: j.Attempt, User: strings.ToValidUTF8(j.User, "\uFFFD"),
		Mi: j.MI, Input: j.Input, Output: j.Output, Memory: j.Memory,
		Deadline: j.Deadline, Priority: j.Priority, Width: int32(j.PEsNeeded()), Estimate: j.Estimate, SourceId: strings.ToValidUTF8(j.SourceID, "\uFFFD"),
	}
	if j.Times != nil && len(j.Times.Base) == len(columns) {
		job.Times = make(map[string]float64, len(columns))
		for m, pe := range columns {
			job.Times[pe] = j.Times.Base[m]
		}
	}
	return job
}

// accept adds an answer to the plan. The manager checks it again, and tells a job
// left out, which is missing, from one sent where it cannot go, which is invalid.
func (x *exchange) accept(names []string) {
	for _, name := range names {
		i, job := x.next, &x.problem.Jobs[x.next]
		x.next++
		target, known := x.byName[name]
		switch {
		case name == "":
			x.noteCause("named no child for job %d", job.Index)
			continue
		case !known:
			x.noteCause("sent job %d to %.100q, which is not one of the children", job.Index, name)
			target = -1
		case !x.targets[target].Holds(job.Memory):
			x.noteCause("sent job %d to %s, which lacks the memory", job.Index, name)
		default:
			x.targets[target].Jobs++
			x.targets[target].MI += job.MI
		}
		x.plan.Groups = append(x.plan.Groups, policy.Group{Target: target, Jobs: []int{i}})
	}
}

func (x *exchange) noteCause(format string, args ...any) {
	if x.cause == nil {
		x.cause = fmt.Errorf(format, args...)
	}
}
