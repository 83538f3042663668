package dispatch

import (
	"fmt"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// workflowRun is one arrival of a workflow, while any of its tasks is open.
type workflowRun struct {
	id      uint64 // that of its first task
	name    string
	arrived float64
	tasks   []*task // by place; nil once ended
	open    int
	files   map[*Child]*dag.FileSet // a site that joins again is another Child, and so has none

	unplanned bool // a planner has yet to see it, or has to again
	planned   bool // it has had a plan
	routed    bool // its planner failed, so proportional routing places its tasks
}

// task is what an entry that is part of a workflow has besides.
type task struct {
	entry    *entry // nil once it has ended
	run      *workflowRun
	children []*task
	parents  int     // those that have no result yet
	release  float64 // as far as the others decide it
	onTime   bool    // it is being placed at its release

	// waitedAtBoot says that the journal lacked a parent's result. An earlier boot may have
	// started the task all the same, and that attempt's result would be older than its parent's.
	waitedAtBoot bool

	turn
}

// SubmitWorkflow accepts a workflow, which must have passed Check, and returns the first of its IDs, which follow one another.
func (m *Manager) SubmitWorkflow(now float64, g dag.Graph) uint64 {
	first := m.lastID + 1
	for i := range g {
		m.lastID++
		m.ownTask(now, &g[i], m.lastID)
	}
	m.linkTasks(now, m.runs[len(m.runs)-1], nil)
	m.closeWindow(now)
	m.ask(now)
	return first
}

// ownTask enters a task. Those of one workflow come together, in order of place.
func (m *Manager) ownTask(arrived float64, job *grid.Job, id uint64) {
	first := id - uint64(job.Task.Place)
	if len(m.runs) == 0 || m.runs[len(m.runs)-1].id != first {
		m.runs = append(m.runs, &workflowRun{
			id: first, name: job.Task.Workflow, arrived: arrived, tasks: make([]*task, job.Task.Of), files: map[*Child]*dag.FileSet{},
		})
	}
	w, e := m.runs[len(m.runs)-1], m.own(arrived, job, id)
	e.edit().task = &task{entry: e, run: w, release: arrived}
	w.tasks[job.Task.Place] = e.task
	w.open++
	m.waiting.add(e, forParents)
}

// ResumeWorkflows follows the last Restore. A parent that was not restored has its result,
// since a failure ends its descendants in the same Effects. endedAt says when, or gives now if it cannot.
func (m *Manager) ResumeWorkflows(now float64, endedAt func(id uint64) float64) {
	for _, w := range m.runs {
		m.retryAfter = now + m.cfg.Heartbeat
		m.linkTasks(now, w, endedAt)
	}
}

func (m *Manager) linkTasks(now float64, w *workflowRun, endedAt func(id uint64) float64) {
	for _, t := range w.tasks {
		if t == nil {
			continue
		}
		spec := t.entry.job.Task
		for _, place := range spec.Parents {
			if parent := w.tasks[place]; parent != nil {
				parent.children, t.parents = append(parent.children, t), t.parents+1
			} else {
				t.release = max(t.release, endedAt(w.id+uint64(place))+spec.Think)
			}
		}
		if t.waitedAtBoot = t.parents > 0; t.parents == 0 {
			m.releaseWhenDue(now, t)
		}
	}
}

// releaseWhenDue makes a task whose parents have their results an ordinary job, once its think time has passed.
func (m *Manager) releaseWhenDue(now float64, t *task) {
	if t.release > now {
		m.delays.Push(t.release, &delay{kind: releaseDelay, task: t})
		return
	}
	e := t.entry
	m.waiting.remove(e)
	m.lastSerial++
	e.accepted, e.serial = t.release, m.lastSerial
	if now < m.retryAfter { // the LGM has just started, and its sites are still reporting in
		m.waiting.add(e, forAnyPE)
		m.retryAt = m.retryAfter
		return
	}
	t.onTime = true
	m.place(now, e)
}

// taskEnded follows the record of a task, whose entry has been forgotten. at is the child that ran it, if it still has what it wrote.
func (m *Manager) taskEnded(now float64, t *task, r *grid.Record, at *Child) {
	if r.Status != grid.Done {
		m.endDescendants(now, t, r)
		return
	}
	if at != nil && at.kind == siteChild {
		t.run.filesAt(at).Fetch(r.Task.Writes)
	}
	m.closeTask(t)
	for _, child := range t.children {
		if child.entry == nil {
			continue
		}
		child.release = max(child.release, now+child.entry.job.Task.Think)
		if child.parents--; child.parents == 0 {
			m.releaseWhenDue(now, child)
		}
	}
}

// endDescendants ends all that can no longer run, with the cause.
func (m *Manager) endDescendants(now float64, failed *task, r *grid.Record) {
	status, how := grid.Failed, "failed"
	switch r.Status {
	case grid.Cancelled:
		status, how = grid.Cancelled, "was cancelled"
	case grid.Rejected:
		how = "was rejected"
	}
	reason := fmt.Sprintf("it depends on task %s, which %s: %s", dag.Label(&grid.Job{JobSpec: r.JobSpec, Task: r.Task}), how, r.Reason)
	m.closeTask(failed)
	for queue := []*task{failed}; len(queue) > 0; queue = queue[1:] {
		for _, child := range queue[0].children {
			if e := child.entry; e != nil {
				m.record(now, e, status).Reason = reason
				m.forget(e)
				m.closeTask(child)
				queue = append(queue, child)
			}
		}
	}
}

func (m *Manager) closeTask(t *task) {
	w := t.run
	m.leaveQueue(t)
	w.tasks[t.entry.job.Task.Place], t.entry = nil, nil
	if w.open--; w.open > 0 {
		return
	}
	// Ended runs are dropped in bulk, which keeps the rest in order of arrival at little cost.
	if m.endedRuns++; 2*m.endedRuns > len(m.runs) {
		m.runs, m.endedRuns = slices.DeleteFunc(m.runs, func(w *workflowRun) bool { return w.open == 0 }), 0
	}
}

// fetch gives an outgoing task the input that its child lacks. Another LGM keeps no account of files, so it gets them all.
func (f *flight) fetch(job *grid.Job) {
	if f.child.kind == siteChild {
		job.Input = f.entry.task.run.filesAt(f.child).Fetch(job.Task.Reads)
	}
	f.edit().fetched, job.Task = job.Input, nil
}

// noteUpload tells the tasks among a message's results how long it is on the link.
func (m *Manager) noteUpload(c *Child, results []grid.Result, seconds float64) {
	for i := range results {
		if f := m.inFlight(c, results[i].Ref); f != nil && f.entry.task != nil {
			f.edit().upload = seconds
		}
	}
}

func (w *workflowRun) filesAt(c *Child) *dag.FileSet {
	if w.files[c] == nil {
		w.files[c] = new(dag.FileSet)
	}
	return w.files[c]
}

// takesLateResult reports whether a job may be ended by an attempt that is no longer in flight.
func (e *entry) takesLateResult(r *grid.Result) bool {
	return e.task == nil || e.waits != forParents && (r.Boot == e.job.Boot || !e.task.waitedAtBoot)
}

func (t *task) whyWaiting(now float64) string {
	if t.parents == 0 {
		return "its think time ends in " + figure.Seconds(t.release-now)
	}
	return "it waits for the results of " + figure.Count(t.parents, "parent")
}
