package sim

import (
	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// site hosts a site manager's core.
type site struct {
	manager
	up      borrower
	port    int
	link    grid.Link
	workers []*worker

	home, lgm *lgm // the one it starts at, and the one it tries first now
}

func (t *twin) addSite(home *lgm, name string, link grid.Link) *site {
	s := &site{port: len(t.sites), link: link, home: home}
	t.sites = append(t.sites, s)
	s.init(t, name, s)
	return s
}

func (s *site) boot() {
	t := s.twin
	s.core = dispatch.New(dispatch.Config{Name: s.name, Tier: policy.SiteTier, Policy: t.policy, Heartbeat: t.heartbeat})
	s.up, s.lgm = borrower{host: &s.manager}, s.home
}

func (s *site) dial() {
	if s.up.end != nil || !s.findLGM() || !s.greet(&s.lgm.node) {
		return
	}
	s.up.open(&s.node, &s.lgm.manager, s.lgm.core.AttachSite(s.twin.now, s.name, s.link), s.port, &s.up)
	for _, pe := range s.core.PEs() {
		s.up.announce(grid.Change{Kind: grid.Joined, PE: pe})
	}
	s.up.resend()
}

// findLGM turns to the first healthy LGM by name if the site's own is not, and reports whether it now has one.
func (s *site) findLGM() bool {
	if s.lgm.Healthy() {
		return true
	}
	for _, l := range s.twin.lgmsByName {
		if l.Healthy() {
			s.lgm = l
			return true
		}
	}
	return false
}

func (s *site) flush() {
	fx := s.core.Effects()
	for i := range fx.PolicyUpdates {
		if w, d := s.worker(fx.PolicyUpdates[i].To), fx.PolicyUpdates[i].Policy.Discipline; w != nil {
			w.end.post(func() { w.queue.SetDiscipline(s.twin.now, d) })
		}
	}
	for sends := fx.Sends; len(sends) > 0; {
		sends = s.dispatchAll(sends)
	}
	for cancels := fx.Cancels; len(cancels) > 0; {
		cancels = s.cancel(cancels)
	}
	for _, c := range fx.Recalls {
		if w := s.worker(c); w != nil {
			w.end.post(w.queue.Recall)
		}
	}
	for _, steal := range fx.Steals {
		if w := s.worker(steal.To); w != nil {
			w.end.post(func() { w.queue.Steal(steal.Memory) })
		}
	}
	for i := range fx.Changes {
		s.up.announce(fx.Changes[i])
	}
	if len(fx.Replies) > 0 {
		s.up.reply(fx.Replies)
	}
	s.flushed(fx)
	if !s.dirty && s.core.Drained() && s.up.canSayGoodbye() {
		s.exit()
	}
}

// worker is nil if the child's stream has ended at the worker's end.
func (s *site) worker(c *dispatch.Child) *worker {
	if w := s.twin.workers[c.Port]; w.child == c {
		w.separate()
		return w
	}
	return nil
}

func (s *site) dispatch(w *worker, job *grid.Job) {
	switch {
	case w == nil:
	case !s.twin.faulty || w.end.clear():
		w.accept(job)
		w.touch()
	default:
		kept := *job
		w.end.post(func() { w.accept(&kept) }, kept.Group)
	}
}

// cancel sends the leading cancels that are for one PE, and returns the rest.
func (s *site) cancel(cancels []dispatch.Cancel) []dispatch.Cancel {
	to, refs := cancels[0].To, map[grid.Ref]bool{}
	for ; len(cancels) > 0 && cancels[0].To == to; cancels = cancels[1:] {
		refs[cancels[0].Ref] = true
	}
	if w := s.worker(to); w != nil {
		w.end.post(func() { w.queue.Cancel(s.twin.now, refs) })
	}
	return cancels
}

func (s *site) resume(_, delay float64) {
	for _, w := range s.workers {
		w.dialIn(delay)
	}
}

func (s *site) leave() {
	s.up.sayLeaving()
	s.core.Drain(s.twin.now)
	s.touch()
}
