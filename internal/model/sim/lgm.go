package sim

import (
	"github.com/gridrig/gridrig/internal/core/dispatch"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// lgm hosts an LGM's core. Its journal is the client's table of jobs: in the twin a write takes no time.
type lgm struct {
	manager
	number int
	boots  uint32
	peers  []borrower // of each other LGM, by its number

	policy  policy.Settings // its journal keeps it over a restart
	changes []grid.Fields   // of policy, which the client could not deliver

	mips   float64 // the capacity that its peers were last told
	memory int64

	serving     bool     // it has been up long enough for the client to find it
	waiting     []uint64 // jobs that the client could not submit
	undelivered []uint64 // jobs whose results the client could not fetch
}

func (t *twin) addLGM(name string) *lgm {
	l := &lgm{number: len(t.lgms), policy: t.policy}
	t.lgms = append(t.lgms, l)
	l.init(t, name, l)
	return l
}

func (l *lgm) boot() {
	const idBits = 36 // room for the jobs and messages of one boot
	t := l.twin
	if l.core != nil {
		t.oldRetries += l.core.Counts().Retries
	}
	l.boots++
	l.core = dispatch.New(dispatch.Config{
		Name: l.name, Tier: policy.GridTier, Policy: l.policy, Overhead: t.scenario.Grid.Overhead,
		Boot: l.boots, Base: t.boots << idBits, Heartbeat: t.heartbeat,
	})
	t.boots++
	l.peers = make([]borrower, len(t.scenario.Grid.LGMs))
	for i := range l.peers {
		l.peers[i] = borrower{host: &l.manager, number: dispatch.Parent(i)}
	}
	l.serving, l.mips, l.memory = false, 0, 0
	for s := range l.journal {
		l.core.Restore(t.now, &s.Job, s.accepted)
	}
	if t.workload.Workflows {
		l.resumeWorkflows()
	}
}

// journal yields the jobs that the LGM has accepted and not ended.
func (l *lgm) journal(yield func(*keptJob) bool) {
	for _, s := range l.twin.jobs.open() {
		if s.lgm == l && s.stage == accepted && !yield(s.kept) {
			return
		}
	}
}

// dial offers this LGM's capacity to every other.
func (l *lgm) dial() {
	t := l.twin
	for i, other := range t.lgms {
		b := &l.peers[i]
		if other == l || b.end != nil || !other.Healthy() || !l.greet(&other.node) {
			continue
		}
		b.open(&l.node, &other.manager, other.core.AttachPeer(l.name, t.scenario.Grid.LGMLatency), l.number, b)
		l.tellCapacity(b)
		b.resend()
	}
	l.serving = true
	l.serve()
}

func (l *lgm) tellCapacity(b *borrower) {
	mips, memory := l.mips, l.memory
	b.tell(func(now float64, m *dispatch.Manager, c *dispatch.Child) { m.SetPeer(now, c, mips, memory) })
}

func (l *lgm) flush() {
	t, fx := l.twin, l.core.Effects()
	if len(fx.Events) > 0 && len(l.peers) > 1 {
		l.shareCapacity()
	}
	for i := range fx.PolicyUpdates {
		if b, settings := l.borrower(fx.PolicyUpdates[i].To), fx.PolicyUpdates[i].Policy; b != nil {
			b.end.post(func() { b.host.core.SetPolicy(t.now, settings) })
		}
	}
	for i := range fx.Sends {
		if b := l.borrower(fx.Sends[i].To); b != nil {
			b.lend(&fx.Sends[i].Job)
		}
	}
	for _, c := range fx.Cancels {
		if b := l.borrower(c.To); b != nil {
			b.end.post(func() { b.host.core.Cancel(t.now, c.Ref) })
		}
	}
	for _, c := range fx.Recalls {
		if b := l.borrower(c); b != nil {
			b.end.post(b.host.core.Recall)
		}
	}
	for _, steal := range fx.Steals {
		if b := l.borrower(steal.To); b != nil {
			b.end.post(func() { b.host.core.Steal(t.now, steal.Memory) })
		}
	}
	for i := range fx.Replies {
		l.peers[fx.Replies[i].To].reply(fx.Replies[i : i+1])
	}
	for i := range fx.Events {
		fx.Events[i].LGM = l.name
		t.out.Event(fx.Events[i])
	}
	for i := range fx.Records {
		l.ended(&fx.Records[i])
	}
	l.flushed(fx)
	if !l.dirty && l.core.Drained() {
		l.exit()
	}
}

func (l *lgm) shareCapacity() {
	if mips, memory := l.core.Capacity(); mips != l.mips || memory != l.memory {
		l.mips, l.memory = mips, memory
		for i := range l.peers {
			l.tellCapacity(&l.peers[i])
		}
	}
}

// borrower is nil if the child's stream has ended at the child's end.
func (l *lgm) borrower(c *dispatch.Child) *borrower {
	var b *borrower
	if c.IsPeer() {
		b = &l.twin.lgms[c.Port].peers[l.number]
	} else {
		b = &l.twin.sites[c.Port].up
	}
	if b.child != c {
		return nil
	}
	return b
}

func (l *lgm) resume(_, delay float64) {
	for _, other := range l.twin.lgms {
		other.dialIn(delay)
	}
	for _, s := range l.twin.sites {
		s.dialIn(delay)
	}
}

// awaitSites holds back the client's backlog after a long freeze, until the sites have rejoined, as a real client does.
// Otherwise a site that was frozen too, and so has kept its stream, would get it all.
func (l *lgm) awaitSites() {
	if mips, _ := l.core.Capacity(); mips > 0 && len(l.waiting) > 0 {
		l.serving = false
		l.twin.set(&l.redial, l.twin.now+l.twin.reconnect+l.twin.heartbeat/5)
	}
}

func (l *lgm) leave() {
	for i := range l.peers {
		l.peers[i].sayLeaving()
	}
	l.core.Drain(l.twin.now)
	l.touch()
}

// ended passes a result on to the client, now or when the two next meet.
func (l *lgm) ended(r *grid.Record) {
	s := l.twin.jobs.at(r.Index)
	if r.Task != nil {
		(*s.kept.ends)[r.Task.Place] = l.twin.now
	}
	l.twin.jobs.end(s, l.twin.now, r)
	if l.servesClient() {
		l.twin.deliver(s)
	} else {
		l.undelivered = append(l.undelivered, r.Index)
	}
}

// servesClient reports whether the client is being served, as it is during a leave too.
func (l *lgm) servesClient() bool { return l.serving && !l.Down && !l.Frozen && !l.Cut }

// serve catches up with the client.
func (l *lgm) serve() {
	if !l.servesClient() {
		return
	}
	t := l.twin
	for _, change := range l.changes {
		l.policy, _ = l.policy.With(change) // the scenario's reader has checked it
		t.out.Event(l.policy.Event(t.now, l.name))
		l.core.SetPolicy(t.now, l.policy)
	}
	l.changes = nil
	for _, index := range l.undelivered {
		t.deliverLate(t.jobs.at(index), index)
	}
	waiting := l.waiting
	l.undelivered, l.waiting = nil, nil
	if t.workload.Sealed() && !l.policy.Plans(policy.GridTier) {
		// With no plan to wait for, a batch can go down in parts, and need not lie whole in every buffer on its way.
		const part = 1024
		for ; len(waiting) > part; waiting = waiting[part:] {
			l.submit(waiting[:part])
			t.settle()
		}
	}
	l.submit(waiting)
}

func (l *lgm) submit(indexes []uint64) {
	t, jobs := l.twin, make([]grid.Job, len(indexes))
	for i, index := range indexes {
		s := t.jobs.at(index)
		if jobs[i] = s.kept.Job; !t.faulty && s.kept.ends == nil {
			s.kept = nil
		}
	}
	if t.workload.Sealed() && len(jobs) > 0 {
		first := l.core.SubmitSealed(t.now, jobs)
		for i := range jobs {
			t.jobs.at(jobs[i].Index).accept(t.now, first+uint64(i))
		}
	} else {
		for len(jobs) > 0 {
			jobs = jobs[l.submitFirst(jobs):]
		}
	}
	l.touch()
}
