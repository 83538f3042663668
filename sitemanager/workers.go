package sitemanager

import (
	"fmt"
	"maps"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/server"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func peNames(first *pb.Up) ([]string, error) {
	if first.Hello.Role != pb.Role_ROLE_WORKER {
		return nil, fmt.Errorf("only workers join a site manager, and this is a %v", first.Hello.Role)
	}
	changes, err := server.Changes(first)
	var names []string
	for _, c := range changes {
		names = append(names, c.PE.Name)
	}
	return names, err
}

// worker is one worker's stream. Each of its PEs is a child of the core.
type worker struct {
	server *daemon
	stream *server.Stream
	pes    map[string]*dispatch.Child
	taken  uint64
}

func (s *daemon) admit(_ float64, stream *server.Stream) server.StreamHandler {
	return &worker{server: s, stream: stream, pes: map[string]*dispatch.Child{}}
}

func (w *worker) Take(now float64, message *pb.Up, changes []grid.Change, results []grid.Result) error {
	core := w.server.Core
	if message.Leaving {
		for _, c := range w.children() {
			core.Leave(now, c)
			w.stream.Dismiss(c.Name)
		}
	}
	if err := w.change(now, changes); err != nil {
		return err
	}
	for i := range results {
		c := w.pes[results[i].PE]
		if c == nil {
			c = &dispatch.Child{} // it finished before its PE went, and still counts
		}
		core.Results(now, c, results[i:i+1])
	}
	w.taken += uint64(len(results))
	if message.Echo != 0 {
		w.server.up.Echo(message.Echo)
	}
	return nil
}

func (w *worker) change(now float64, changes []grid.Change) error {
	s := w.server
	for _, change := range changes {
		name := change.PE.Name
		switch c := w.pes[name]; {
		case c != nil && change.Kind == grid.Dead:
			s.Core.Detach(now, c, change.Detail)
			delete(w.pes, name)
		case c != nil:
			s.Core.Change(now, c, change)
			if change.Kind == grid.Left {
				w.stream.Dismiss(name)
			}
		case change.Kind == grid.Joined:
			if site, _ := grid.SplitName(name); site != s.cfg.Name {
				return status.Errorf(codes.InvalidArgument, "PE %s is not of %s", name, s.cfg.Name)
			}
			if err := s.Claim(w.stream, name); err != nil {
				return err
			}
			w.pes[name] = s.Core.AttachPE(now, change.PE)
			w.pes[name].Port = w.stream.Port
		}
	}
	return nil
}

// Acked needs no disk: if this process dies, the LGM routes its work again.
func (w *worker) Acked() uint64 { return w.taken }

func (w *worker) End(now float64, why string) {
	for _, c := range w.children() {
		w.server.Core.Detach(now, c, why)
	}
}

func (w *worker) children() []*dispatch.Child {
	return slices.SortedFunc(maps.Values(w.pes), func(a, b *dispatch.Child) int { return grid.CompareNames(a.Name, b.Name) })
}
