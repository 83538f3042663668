package workload

import (
	"fmt"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/textfile"
	"github.com/gridrig/gridrig/internal/input/trace"
)

// A job of an SWF log may name a preceding job, so the log's dependencies are trees. Each is a
// workflow, which arrives when its first job was submitted. The other jobs' submit times are not used.

// linked is a record of a log that precedes or follows another.
type linked struct {
	id, after   string
	think       float64
	first, jobs int64 // the places in the log of the jobs that it was split into

	parent, root *linked
	tree         []*linked // of a root: itself and its descendants, in the log's order
	place        int32     // of its first job in the workflow
}

// withDependencies makes workflows of a log's first jobs. wholeLog says that none was left out, so that a missing one is an error.
func (w *Workload) withDependencies(log *trace.Log, wholeLog bool, stretch float64) error {
	records, err := w.linkRecords(log, wholeLog)
	if err != nil {
		return err
	}
	tasks, err := treeTasks(records, stretch)
	if err != nil {
		return err
	}
	plain := w.open
	w.Workflows, w.Batch = len(records) > 0, w.Batch && len(records) == 0
	w.open = func(seed uint64) source {
		// The jobs are drawn in the log's order, so that each is the same with dependencies as without.
		s := &dependents{source: plain(seed), records: records, jobs: map[int64]grid.Job{}}
		var a Arrival
		for ahead, place := plain(seed), int64(0); len(s.jobs) < len(tasks) && ahead(&a); place, a = place+1, (Arrival{}) {
			if t := tasks[place]; t != nil {
				s.jobs[place] = asTask(a.Job, *t)
			}
		}
		return s.next
	}
	return nil
}

// linkRecords lists, in the log's order, the records that precede or follow another.
func (w *Workload) linkRecords(log *trace.Log, wholeLog bool) ([]*linked, error) {
	var all []*linked
	named := map[string]bool{}
	eachRecord(log, w.Jobs, func(r *linked) { named[r.after] = r.after != "" })
	byID := map[string]*linked{}
	var repeated string
	eachRecord(log, w.Jobs, func(r *linked) {
		if named[r.id] && byID[r.id] != nil {
			repeated = r.id
		}
		if named[r.id] || r.after != "" {
			all = append(all, new(*r))
			byID[r.id] = all[len(all)-1]
		}
	})
	if repeated != "" {
		return nil, fmt.Errorf("two jobs have the id %s, which another names as its preceding job", textfile.Quote(repeated))
	}
	var orphans []*linked
	for _, r := range all {
		if r.parent = byID[r.after]; r.after != "" && r.parent == nil {
			orphans = append(orphans, r)
		}
	}
	if len(orphans) > 0 {
		first := fmt.Sprintf("job %s has the preceding job %s", textfile.Quote(orphans[0].id), textfile.Quote(orphans[0].after))
		if wholeLog {
			return nil, fmt.Errorf("%s, which is not in the log", first)
		}
		w.Notes = append(w.Notes, fmt.Sprintf("%s will arrive as submitted, since the preceding job is not among those that are run; %s",
			figure.Count(len(orphans), "job"), first))
	}
	return slices.DeleteFunc(all, func(r *linked) bool { return r.parent == nil && !named[r.id] }), nil
}

// eachRecord visits the records that make the log's first jobs.
func eachRecord(log *trace.Log, jobs int64, visit func(*linked)) {
	var e trace.Entry
	cursor, r := log.Cursor(), linked{}
	for s := range log.Submissions {
		if r.first += r.jobs; r.first >= jobs {
			return
		}
		for range s.Jobs {
			cursor.Next(&e)
		}
		r.id, r.after, r.think, r.jobs = e.SourceID, e.After, max(0, e.Think), min(s.Jobs, jobs-r.first)
		visit(&r)
	}
}

// treeTasks gives the task of each linked job, by its place in the log. A job waits for all pieces of its preceding job.
func treeTasks(records []*linked, stretch float64) (map[int64]*grid.Task, error) {
	for _, r := range records {
		if err := r.findRoot(len(records)); err != nil {
			return nil, err
		}
		r.root.tree = append(r.root.tree, r)
	}
	tasks := map[int64]*grid.Task{}
	for _, root := range records {
		var size, edges int64
		for _, r := range root.tree {
			if r.place, size = int32(size), size+r.jobs; r.parent != nil {
				edges += r.jobs * r.parent.jobs
			}
		}
		if size > dag.MaxTasks || edges > dag.MaxEdges {
			return nil, fmt.Errorf("job %s and those that follow it make %d tasks and %d edges, and the limits are %d and %d; `parallel: merge` or `rigid` makes fewer",
				textfile.Quote(root.id), size, edges, dag.MaxTasks, dag.MaxEdges)
		}
		for _, r := range root.tree {
			t := grid.Task{Workflow: fmt.Sprintf("job %.200s", root.id), Of: int32(size)}
			if r.parent != nil {
				t.Think = min(r.think*stretch, dag.MaxThink)
				for piece := range int32(r.parent.jobs) {
					t.Parents = append(t.Parents, r.parent.place+piece)
				}
			}
			for piece := range r.jobs {
				t.Place = r.place + int32(piece)
				tasks[r.first+piece] = new(t)
			}
		}
	}
	return tasks, nil
}

func (r *linked) findRoot(records int) error {
	top := r
	for steps := 0; top.root == nil && top.parent != nil; steps++ {
		if top = top.parent; steps > records {
			return fmt.Errorf("the jobs form a cycle, in which %s has the preceding job %s", textfile.Quote(top.id), textfile.Quote(top.after))
		}
	}
	if top.root == nil {
		top.root = top
	}
	for ; r.root == nil; r = r.parent {
		r.root = top.root
	}
	return nil
}

// asTask gives a job files of its own, since a log does not say that jobs share any.
func asTask(job grid.Job, t grid.Task) grid.Job {
	t.Reads, t.Writes = []grid.File{{ID: 2 * t.Place, Size: job.Input}}, []grid.File{{ID: 2*t.Place + 1, Size: job.Output}}
	job.Task = &t
	return job
}

// dependents streams a log with each tree's jobs together, where its root was.
type dependents struct {
	source
	place   int64
	records []*linked          // from the place on
	jobs    map[int64]grid.Job // the linked ones, by place in the log

	root Arrival
	left []int64 // of its tree
}

func (s *dependents) next(a *Arrival) bool {
	for len(s.left) == 0 {
		if *a = (Arrival{}); !s.source(a) {
			return false
		}
		if s.place++; s.jobs[s.place-1].Task == nil {
			return true
		}
		if len(s.records) > 0 && s.records[0].first == s.place-1 {
			for _, r := range s.records[0].tree {
				for piece := range r.jobs {
					s.left = append(s.left, r.first+piece)
				}
			}
			s.root, s.records = *a, s.records[1:]
		}
	}
	*a = s.root
	a.Job, s.left = s.jobs[s.left[0]], s.left[1:]
	return true
}
