package lgm

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// keptEvents is how far behind a client may fall and still miss none.
const keptEvents = 1 << 16

// eventLog is the latest events.
type eventLog struct {
	recent []grid.Event
	count  uint64 // since the boot
}

func (l *eventLog) add(e grid.Event) {
	if len(l.recent) == keptEvents {
		l.recent = l.recent[1:]
	}
	l.recent = append(l.recent, e)
	l.count++
}

// after returns those that follow the first n, as far as they are kept.
func (l *eventLog) after(n uint64) []*pb.Event {
	missing := min(l.count-min(n, l.count), uint64(len(l.recent)))
	events := make([]*pb.Event, 0, missing)
	for _, e := range l.recent[uint64(len(l.recent))-missing:] {
		events = append(events, wire.Event(e))
	}
	return events
}

// announce tells an event to sessions, watchers and pages.
func (s *daemon) announce(e grid.Event) {
	e.LGM = s.cfg.Name
	shown := e // the page's detail is for people, and the others' for programs
	switch e.Kind {
	case grid.Joined:
		e.Detail = s.joining[e.Node]
		delete(s.joining, e.Node)
	case string(grid.SetPolicy):
		shown.Detail = policyLabel(s.Core.Policy())
	}
	s.events.add(e)
	s.watched.add(e)
	s.feed.note(shown)
	s.stats.event(e)
	pace.Offer(s.peers.news, struct{}{})
	for c := range s.sessions {
		if c.wantsEvents {
			c.Wake()
		}
	}
}

// noteRequest tells watchers and pages of something that was asked for through this LGM. A run records its own faults.
func (s *daemon) noteRequest(e grid.Event) {
	e.LGM = s.cfg.Name
	s.watched.add(e)
	s.feed.note(e)
}
