package worker

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// badLink is the network of a degraded PE that shares its worker. The worker's
// stream is not degraded, so this simulates a stream of the PE's own, including its heartbeats.
type badLink struct {
	fault.Network
	down fault.Line[order]
	up   fault.Line[report]

	beatAt             float64
	heardDown, heardUp float64
	greetedAt          float64 // when a PE that is not listed has finished a try to join
	admitted           bool    // that try succeeds
}

// order is a site's message to a PE. An empty one is a heartbeat.
type order struct {
	message *pb.Down
	jobs    []grid.Job
}

// report is a PE's message to its site. An empty one is a heartbeat.
type report struct {
	news    []grid.Change
	results []grid.Result
}

func (r report) hasContent() bool { return len(r.news)+len(r.results) > 0 }

// inTransit reports whether the PE has sent something that its site has yet to get.
func (e *element) inTransit() bool { return e.link != nil && e.link.up.Contains(report.hasContent) }

func (s *server) degrade(e *element, now float64, f *grid.Fault) {
	if e.link == nil {
		e.link = &badLink{beatAt: now, heardDown: now, heardUp: now}
		s.degraded = append(s.degraded, e)
	}
	e.link.Network = fault.NewNetwork(f, fault.PE)
}

// restore gives a PE that is no longer degraded all that its link held.
func (s *server) restore(e *element, now float64) {
	if e.link != nil && !e.Degraded {
		s.deliver(e, now, math.Inf(1))
		e.link, s.degraded = nil, slices.DeleteFunc(s.degraded, func(other *element) bool { return other == e })
	}
}

// divert puts a message of the site's on the link of each degraded PE that it concerns.
func (s *server) divert(message *pb.Down, jobs []grid.Job, now float64) {
	forAll := message.Policy != nil || message.Recall || len(message.Cancels)+len(message.Dismissed)+len(message.Steals) > 0
	for _, e := range s.degraded {
		own := order{message: &pb.Down{Policy: message.Policy, Cancels: message.Cancels, Recall: message.Recall, Dismissed: message.Dismissed, Steals: message.Steals}}
		for i := range jobs {
			if jobs[i].PE == e.name {
				own.jobs = append(own.jobs, jobs[i])
			}
		}
		if e.listed && (forAll || len(own.jobs) > 0) {
			hold, work := stream.HoldFor(e.link.Network, own.jobs, nil, false)
			e.link.down.Push(own, now+hold, work)
		}
	}
}

// send passes a PE's news and results to its site.
func (s *server) send(e *element, now float64, r report) {
	switch {
	case !r.hasContent():
	case e.link == nil || !e.listed:
		s.transmit(r)
	default:
		hold, work := stream.HoldFor(e.link.Network, nil, r.results, true)
		e.link.up.Push(report{r.news, slices.Clone(r.results)}, now+hold, work)
	}
}

func (s *server) transmit(r report) {
	for _, change := range r.news {
		s.up.Change(change)
	}
	for i := range r.results {
		s.up.Result(&r.results[i])
	}
}

// deliver passes on the messages of a PE's link that are due by a time.
func (s *server) deliver(e *element, now, by float64) {
	link := e.link
	for ; link.down.Len() > 0 && link.down.Due() <= by; link.heardDown = now {
		if o := link.down.Pop(); o.message != nil {
			s.take(o.message, o.jobs, now, link)
		}
	}
	for ; link.up.Len() > 0 && link.up.Due() <= by; link.heardUp = now {
		if r := link.up.Pop(); e.Silent() {
			e.news, e.outbox = append(e.news, r.news...), append(e.outbox, r.results...)
		} else {
			s.transmit(r)
		}
	}
}

// runLink brings a degraded PE's link up to the present.
func (s *server) runLink(e *element, now float64) {
	link, timeout := e.link, s.timeout()
	s.deliver(e, now, now)
	if e.listed && now >= min(link.heardDown, link.heardUp)+timeout {
		s.unlist(e, now, grid.Silent+" for "+s.cfg.Timing.Timeout.String())
	}
	if !e.listed && now >= link.greetedAt {
		if link.admitted && s.mayList(e) {
			s.list(e)
			s.catchUp(e, now)
		}
		took, admitted := fault.Greeting(rand.Uint64, timeout, link.Network)
		link.greetedAt, link.admitted = now+took, admitted && !e.listed && s.mayList(e)
		link.heardDown, link.heardUp, link.beatAt = now, now, now
	}
	if now >= link.beatAt {
		if link.beatAt = now + s.clock.Model(s.cfg.Timing.Heartbeat); e.listed {
			link.down.Push(order{}, now+link.Draw(rand.Uint64()), false)
			link.up.Push(report{}, now+link.Draw(rand.Uint64()), false)
		}
	}
}

// due is when the link next needs attention.
func (l *badLink) due(listed bool, timeout float64) float64 {
	switch {
	case listed:
		return min(l.beatAt, l.down.Due(), l.up.Due(), min(l.heardDown, l.heardUp)+timeout)
	case l.admitted:
		return l.greetedAt
	}
	return max(l.beatAt, l.greetedAt)
}

// reset forgets what was on its way when the site lost the PE. Results are kept, as over any break.
func (l *badLink) reset() (results []grid.Result) {
	for l.up.Len() > 0 {
		results = append(results, l.up.Pop().results...)
	}
	*l = badLink{Network: l.Network}
	return results
}
