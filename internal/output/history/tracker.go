package history

import (
	"math"
	"strings"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// Tracker takes a run's events in the order of Sort.
type Tracker struct {
	// OnService, if set, hears when a PE enters or leaves service.
	OnService func(pe string, at float64, inService bool)

	window   float64
	sites    map[string]*site
	order    []*site
	pes      map[string]*pe
	lgms     map[string]*lgm
	lgmsDown int
	isolated string // the LGM last frozen or cut off, unless another has been stopped since
	degraded map[string]bool
	mips     float64
	policies map[string]string // the last policy event's detail, by LGM
}

type lgm struct {
	pending
	down bool
}

type site struct {
	pending
	name string
	link grid.Link
	pes  []*pe
	home string // its LGM, if that is known

	up       bool
	expected bool // it went because its LGM did, so its return is no incident

	// moved is set while an LGM that was frozen or cut off still counts the
	// site as its own. That one will call it dead, though it serves another.
	// It is needed only for the events of earlier releases, which do not name their LGM.
	moved bool
}

type pe struct {
	pending
	grid.PE // as it first joined
	site    *site

	announced, silentFactor float64 // its speed as managers know it, or 0; and any slowdown that they do not know
	expected                bool    // as for a site
	serving                 float64 // its part of Tracker.mips
	entered                 float64 // when it last entered or left service

	on             bool // it draws power
	since, powered float64
}

// NewTracker starts with no site. An event within window seconds of a node's return may be its consequence.
func NewTracker(lgms []string, window float64) *Tracker {
	t := &Tracker{
		window: window, sites: map[string]*site{}, pes: map[string]*pe{}, lgms: map[string]*lgm{},
		degraded: map[string]bool{}, policies: map[string]string{},
	}
	for _, name := range lgms {
		t.lgms[name] = &lgm{pending: newPending()}
	}
	return t
}

// Declare says what a site and its PEs are like, for when they join. Its home LGM may be unknown.
func (t *Tracker) Declare(s grid.Site, home string) {
	if t.sites[s.Name] == nil {
		own := t.site(s.Name)
		own.link, own.home = s.Link, home
	}
	for _, p := range s.PEs {
		t.pe(p.Name).PE = p
	}
}

// Begin declares a site, and puts it and its PEs in service from time 0.
func (t *Tracker) Begin(s grid.Site, home string) {
	t.Declare(s, home)
	own := t.sites[s.Name]
	own.up = true
	for _, p := range own.pes {
		p.announced, p.on = p.MIPS, true
		t.update(p, 0)
	}
}

func (t *Tracker) site(name string) *site {
	if t.sites[name] == nil {
		t.sites[name] = &site{pending: newPending(), name: name}
		t.order = append(t.order, t.sites[name])
	}
	return t.sites[name]
}

func (t *Tracker) pe(name string) *pe {
	p := t.pes[name]
	if p == nil {
		siteName, _ := grid.SplitName(name)
		p = &pe{pending: newPending(), site: t.site(siteName)}
		p.Name, t.pes[name], p.site.pes = name, p, append(p.site.pes, p)
	}
	return p
}

// IsLGM reports whether a node is an LGM.
func (t *Tracker) IsLGM(node string) bool { return t.lgms[node] != nil }

// Apply takes the next event. It returns an Incident unless the event is a consequence of one,
// or part of the grid's start. The incident may be amended by later events.
func (t *Tracker) Apply(e grid.Event) *Incident {
	i := &Incident{Event: e, Notice: math.NaN()}
	if verb := grid.Verb(e.Kind); verb == grid.Degrade {
		t.degraded[e.Node] = true
	} else if verb == grid.Heal || verb == grid.Start || verb == grid.Kill {
		delete(t.degraded, e.Node)
	}
	var isNew bool
	switch {
	case e.FromPolicy():
	case e.Kind == string(grid.SetPolicy):
		isNew, t.policies[e.Node] = t.policies[e.Node] != e.Detail, e.Detail
	case t.IsLGM(e.Node):
		isNew = t.applyToLGM(i)
	case e.Kind == grid.Unreachable || e.Kind == grid.Reachable:
		t.lgms[e.Node] = &lgm{pending: newPending()}
		isNew = t.applyToLGM(i)
	case strings.Contains(e.Node, "/"):
		isNew = t.applyToPE(i)
	default:
		isNew = t.applyToSite(i)
	}
	if !isNew || e.Time <= 0 && !i.Scripted() {
		return nil
	}
	return i
}

// recent reports whether a node is away or has only just returned.
func (t *Tracker) recent(p *pending, now float64) bool { return now-p.returned <= t.window }

func (t *Tracker) applyToPE(i *Incident) (isNew bool) {
	p, e := t.pe(i.Node), &i.Event
	defer t.update(p, e.Time)
	switch verb := grid.Verb(e.Kind); {
	case i.Scripted():
		p.fault(i)
		switch verb {
		case grid.Kill, grid.Start:
			p.announced, p.silentFactor = 0, 0
			p.power(e.Time, false)
		case grid.Slow:
			if p.silentFactor = 0; e.Fault().Silent {
				p.silentFactor = e.Value
			}
		default:
		}
		return true
	case isGone(e.Kind):
		// A site that was away itself takes its PEs for dead when it returns.
		p.announced, p.expected = 0, p.going == nil && t.recent(&p.site.pending, e.Time) && strings.HasPrefix(e.Detail, grid.Silent)
		if !p.expected && (p.going == nil || grid.Verb(p.going.Kind).Info().Undo == grid.Start) {
			p.power(e.Time, false)
		}
		return !noticed(&p.going, e) && !p.expected && !t.recent(&p.pending, e.Time)
	case e.Kind == grid.Joined:
		if p.MIPS == 0 {
			p.PE = e.PE()
		}
		isNew = !noticed(&p.coming, e) && !p.expected && p.announced == 0 && !t.recent(&p.site.pending, e.Time)
		p.announced, p.expected, p.site.up = e.Value, false, true
		p.state, p.going, p.returned = fault.State{}, nil, math.Inf(-1)
		p.power(e.Time, true)
		return isNew
	case e.Kind == grid.Changed:
		p.announced = e.Value
		return !noticed(&p.slowing, e)
	}
	return false
}

func (t *Tracker) applyToSite(i *Incident) (isNew bool) {
	s, e := t.site(i.Node), &i.Event
	switch {
	case i.Scripted():
		s.fault(i)
		s.moved, isNew = s.moved && !i.TakesDown(), true
		if e.Kind == string(grid.Kill) {
			t.lose(s, e.Time)
		}
	case isGone(e.Kind) && (e.LGM == "" && s.moved || e.LGM != "" && s.home != "" && e.LGM != s.home):
		s.moved = false
	case isGone(e.Kind):
		s.expected = s.going == nil && (t.lgmWasAway(s, e.Time) || s.coming != nil && t.recent(&s.pending, e.Time))
		if isNew = !noticed(&s.going, e) && !s.expected && s.up; isNew {
			s.coming = nil
		}
		t.lose(s, e.Time)
	case e.Kind == grid.Joined:
		if len(t.lgms) == 1 { // an LGM with no peer is back when a site has found it
			for _, l := range t.lgms {
				noticed(&l.coming, e)
			}
		}
		isNew = !noticed(&s.coming, e) && !s.expected && !s.up && !t.lgmWasAway(s, e.Time)
		moved := s.up && len(t.lgms) > 1 && t.isolated != "" && t.lgms[t.isolated].down
		if home := t.lgms[s.home]; e.LGM != "" || home != nil && home.down {
			s.home = e.LGM
		}
		if s.link == (grid.Link{}) {
			s.link = e.Link()
		}
		if e.Time > 0 { // its PEs join anew, unless they died unseen
			t.lose(s, e.Time)
			s.returned = e.Time
		}
		s.up, s.moved, s.expected, s.state, s.going = true, moved, false, fault.State{}, nil
	}
	for _, p := range s.pes {
		t.update(p, e.Time)
	}
	return isNew
}

// lgmWasAway reports whether an LGM that may be the site's is away or has only just returned.
func (t *Tracker) lgmWasAway(s *site, now float64) bool {
	for name, l := range t.lgms {
		if (name == s.home || s.home == "" && (len(t.lgms) == 1 || !l.down)) && t.recent(&l.pending, now) {
			return true
		}
	}
	return false
}

func (t *Tracker) lose(s *site, now float64) {
	for _, p := range s.pes {
		p.announced, p.expected = 0, p.expected || p.announced > 0
		t.update(p, now)
	}
	s.up, s.moved = false, false
}

func (t *Tracker) applyToLGM(i *Incident) (isNew bool) {
	l, e := t.lgms[i.Node], &i.Event
	switch {
	case i.Scripted():
		// A client dates an outage from when it last heard the LGM, which may be just before the fault.
		if early := l.going; i.TakesDown() && early != nil && !early.Scripted() && e.Time-early.Time <= t.window {
			early.Event, early.Notice, l.going = *e, 0, nil
			l.state.Do(grid.Verb(e.Kind))
		} else {
			isNew = true
			l.fault(i)
		}
	case isGone(e.Kind) && !l.down && t.isolated != "" && t.isolated != e.Node:
		return false // only the view of an LGM that was isolated itself
	case i.TakesDown():
		if isNew = !l.down; isNew {
			l.going, l.returned = i, math.Inf(1)
		} else if l.going != nil && l.going.Scripted() {
			noticed(&l.going, e)
		}
	case e.Kind == grid.Reachable || e.Kind == grid.Joined:
		noticed(&l.coming, e)
		if isNew = l.down; isNew || e.Kind == grid.Reachable {
			l.state, l.going, l.returned = fault.State{}, nil, e.Time
		}
	}
	t.setDown(l, e)
	return isNew
}

func (t *Tracker) setDown(l *lgm, e *grid.Event) {
	if down := math.IsInf(l.returned, 1); down && !l.down {
		l.down, t.lgmsDown = true, t.lgmsDown+1
	} else if !down && l.down {
		l.down, t.lgmsDown = false, t.lgmsDown-1
	}
	stopped := e.Kind == string(grid.Kill) || e.Kind == string(grid.Leave)
	if stopped {
		t.isolated = ""
	} else if e.Kind == string(grid.Freeze) || e.Kind == string(grid.Partition) || l.down && strings.HasPrefix(e.Detail, grid.Silent) {
		t.isolated = e.Node
	}
	for _, s := range t.order {
		if stopped && (t.lgmsDown == len(t.lgms) || s.home == e.Node) {
			s.expected = s.expected || s.up
			t.lose(s, e.Time)
		}
		for _, p := range s.pes {
			t.update(p, e.Time)
		}
	}
}

// update brings a PE's part of the capacity up to date.
func (t *Tracker) update(p *pe, now float64) {
	mips := p.announced
	if p.away() || p.site.away() || t.lgmsDown > 0 && t.lgmsDown == len(t.lgms) {
		mips = 0
	} else if mips > 0 && p.silentFactor > 0 {
		mips = p.MIPS / p.silentFactor
	}
	if (mips > 0) != (p.serving > 0) {
		if p.entered = now; t.OnService != nil {
			t.OnService(p.Name, now, mips > 0)
		}
	}
	if t.mips += mips - p.serving; t.mips < 1e-9*p.serving { // what rounding leaves of an empty grid
		t.mips = 0
	}
	p.serving = mips
}

func (p *pe) power(now float64, on bool) {
	if p.on {
		p.powered += now - p.since
	}
	p.on, p.since = on, now
}

// MIPS is the speed of the PEs that are in service. It is 0 while no LGM is.
func (t *Tracker) MIPS() float64 { return t.mips }

// InService reports whether a PE is.
func (t *Tracker) InService(name string) bool { return t.pes[name] != nil && t.pes[name].serving > 0 }

// InServiceSince says when a PE last entered service, if it is in service.
func (t *Tracker) InServiceSince(name string) (float64, bool) {
	return t.pe(name).entered, t.InService(name)
}

// Powered is how long a PE has been switched on, up to a time: since it joined, less the spans after it was killed or had left.
func (t *Tracker) Powered(name string, until float64) float64 {
	p := t.pe(name)
	if p.on {
		return p.powered + max(0, until-p.since)
	}
	return p.powered
}

// Sites lists the PEs in service at their present speeds. Plain is false if that is not all that
// theory would have to know: an LGM is away, a network is degraded, or a slowdown is unannounced.
func (t *Tracker) Sites() (sites []grid.Site, plain bool) {
	plain = t.lgmsDown == 0 && len(t.degraded) == 0
	for _, s := range t.order {
		out := grid.Site{Name: s.name, Link: s.link, PEs: make([]grid.PE, 0, len(s.pes))}
		for _, p := range s.pes {
			if live := p.PE; p.serving > 0 {
				live.MIPS, plain = p.serving, plain && p.serving == p.announced
				out.PEs = append(out.PEs, live)
			}
		}
		sites = append(sites, out)
	}
	return sites, plain
}
