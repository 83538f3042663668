package worker

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// cause does a fault to one PE, leaving the others in this process alone.
func (s *server) cause(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if f.Node == "" || f.Verb == node.Check {
		return s.node.Cause(ctx, f)
	}
	s.Lock()
	defer s.Unlock()
	_, name := grid.SplitName(f.Node)
	e := s.byName[s.site+"/"+name]
	if e == nil {
		return nil, status.Errorf(codes.NotFound, "this worker has no PE %s", f.Node)
	}
	request := wire.ToFault(f)
	// A site manager, which names the boot, leaves it to the worker whether a PE stands for the whole process.
	if f.Boot != 0 && len(s.elements) == 1 && fault.OfProcess(request.Do) {
		if _, action := e.Apply(request.Do); action == fault.None && request.Do != grid.Heal {
			return &pb.Caused{}, nil // it is frozen
		}
		return s.node.Cause(ctx, f)
	}
	if err := request.Normalize(); err != nil || request.Do == grid.Add {
		return nil, status.Error(codes.InvalidArgument, cmp.Or(err, errors.New("add cannot be done to a PE")).Error())
	}
	now := s.now()
	defer s.settle()
	s.advance(e, now)

	if !e.Silent() {
		e.quietAt = now
	}
	action, applied := e.Do(request.Do)
	if !applied {
		return &pb.Caused{}, nil
	}
	s.act(e, now, action, &request)
	s.node.Log.Warn("fault", zap.String("do", f.Verb), zap.String("pe", e.name))
	return &pb.Caused{Nodes: []string{f.Node}}, nil
}

// act carries out what a change of a PE's state calls for.
func (s *server) act(e *element, now float64, action fault.Action, f *grid.Fault) {
	switch action {
	case fault.Boot:
		e.slowdown = 0
		e.reset(s.site)
	case fault.Terminate:
		s.unlist(e, now, "it was killed")
		e.reset(s.site)
	case fault.Drain:
		e.leaveBy = now + s.clock.Model(s.cfg.Timing.Grace)
		e.news = append(e.news, grid.Change{Kind: grid.Left, PE: grid.PE{Name: e.name}})
		e.queue.Recall()
	case fault.Pause:
		e.frozenAt = now
		e.cpu.stop()
	case fault.Resume:
		e.queue.Shift(now - e.frozenAt)
	case fault.SetSpeed:
		e.slowdown, e.unannounced = f.Factor, f.Silent
		if e.slow(now); !f.Silent && e.listed && !e.Leaving {
			e.news = append(e.news, grid.Change{Kind: grid.Changed, PE: e.announced})
		}
	case fault.Degrade:
		s.degrade(e, now, f)
	default:
	}
	if s.restore(e, now); !e.Silent() && !e.Down {
		s.catchUp(e, now)
	}
}

// catchUp exchanges what was held back while a PE was frozen or cut off.
func (s *server) catchUp(e *element, now float64) {
	if e.link == nil && s.mayList(e) {
		s.list(e)
	} else if e.link != nil && !e.listed {
		return // it has yet to get through to its site
	}
	s.followDiscipline(e, now)
	s.send(e, now, report{e.news, e.outbox})
	for i := range e.inbox {
		s.accept(e, now, &e.inbox[i])
	}
	e.inbox, e.outbox, e.news = nil, nil, nil
}

func (s *server) mayList(e *element) bool {
	return e.Healthy() && !e.listed && s.up.Attached() && !s.leaving
}

func (s *server) list(e *element) {
	e.listed = true
	s.up.Change(grid.Change{Kind: grid.Joined, PE: e.announced})
}

// followDiscipline gives a PE the site's order of service, unless it cannot hear.
func (s *server) followDiscipline(e *element, now float64) {
	if !e.Silent() {
		s.finishDue(e, now)
		e.queue.SetDiscipline(now, s.discipline)
	}
}

// accept gives a PE a job. One that was sent before the site knew of a leave goes straight back.
func (s *server) accept(e *element, now float64, job *grid.Job) {
	switch {
	case e.Silent():
		e.inbox = append(e.inbox, *job)
	case s.leaving || e.Leaving:
		s.send(e, now, report{results: []grid.Result{{Ref: job.Ref, Outcome: grid.Returned, PE: e.name, Group: job.Group}}})
	default:
		e.queue.Add(now, job)
	}
}
