package scenario

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
)

const (
	maxWorkflows = 10_000 // in one list

	// inlineName is what a workflow that is written in a scenario is called, unless it is one user's own.
	inlineName = "workflow"
)

// Workflow is a graph that a user submits: a file, or tasks written in the scenario.
type Workflow struct {
	Path   string // absolute; empty for tasks written in place
	Origin string // the line or --set that names the file, for messages
	Graph  dag.Graph
}

// taskAttributes are the keys of a workload that a workflow's own tasks decide.
var taskAttributes = []string{"length", "input", "output", "width"}

const tasksHaveTheirOwn = "a workflow's tasks bring their own; leave this out"

// HasWorkflows reports whether any user submits workflows from files or from the scenario.
func (w *Workload) HasWorkflows() bool {
	return slices.ContainsFunc(w.Users, func(u User) bool { return len(u.Workflows) > 0 })
}

// workflow is the key that gives a user its workflows, or nil. Its own length overrides an inherited workflow.
func (entry *userEntry) workflow() *value {
	if entry.own.get("length") != nil {
		return entry.own.get("workflow")
	}
	return entry.get("workflow")
}

// userWorkflows reads the workflows of a user that has them. With no pace they arrive at time 0.
func (r *reader) userWorkflows(u *User, entry *userEntry) {
	v, name := entry.workflow(), inlineName
	if v == entry.own.get("workflow") {
		name = u.Name
	}
	if _, read := r.graphs[v]; !read {
		r.graphs[v] = r.workflows(v, name)
	}
	u.Workflows = r.graphs[v]
	if cmp.Or(entry.get("arrivals"), entry.get("rate"), entry.get("load"), entry.get("duration")) == nil {
		u.Arrivals = Batch
	}
	r.refuse(entry.own, v, tasksHaveTheirOwn, taskAttributes...)
}

func (r *reader) workflows(v *value, name string) []Workflow {
	items := []*value{v}
	switch {
	case v.kind == table:
		r.want(v, "a file, a list of files, or a list of tasks such as {name: b, mi: 100, after: [a]}")
	case v.kind != sequence:
	case len(v.items) == 0:
		r.fail(v, "the list is empty; give files, or tasks such as {name: b, mi: 100, after: [a]}")
	case v.items[0].kind == table:
		return []Workflow{{Graph: r.tasks(v, name)}}
	case len(v.items) > maxWorkflows:
		r.fail(v, "a list may have %d workflows, not %d", maxWorkflows, len(v.items))
	default:
		items = v.items
	}
	files := make([]Workflow, len(items))
	for i, item := range items {
		files[i] = Workflow{Path: r.filePath(item), Origin: r.origin(item)}
	}
	return files
}

// tasks reads a workflow written in place. A task's output is one file, which all its children read.
func (r *reader) tasks(v *value, name string) dag.Graph {
	drafts, errs := make([]dag.Draft, len(v.items)), len(r.errs)
	for i, item := range v.items {
		r.section(item, "name", "mi", "after", "input", "output", "memory", "width", "think")
		d := &drafts[i]
		d.SourceID = r.label(r.need(item, "name", "other tasks name it under `after`"), "")
		d.MI = r.number(r.need(item, "mi", "give the task's length in MI"), 0, 0, grid.MaxMI)
		d.Memory, d.Think = wholeBytes(r.size(item.get("memory"), 0)), r.seconds(item.get("think"), 0, 0, MaxSeconds)
		if width := r.integer(item.get("width"), 1, 1, MaxPEs); width > 1 {
			d.Width = int32(width)
		}
		if input := wholeBytes(r.size(item.get("input"), 0)); input > 0 {
			d.Reads = []dag.FileUse{{Name: "for " + d.SourceID, Size: input}}
		}
		d.Writes = []dag.FileUse{{Name: "from " + d.SourceID, Size: wholeBytes(r.size(item.get("output"), 0))}}
		var parents []*value
		if after := item.get("after"); !after.empty() {
			if parents = after.items; after.kind != sequence {
				parents = []*value{after}
			}
		}
		for _, parent := range parents {
			d.Parents = append(d.Parents, r.label(parent, ""))
			d.Reads = append(d.Reads, dag.FileUse{Name: "from " + d.Parents[len(d.Parents)-1]})
		}
	}
	if len(r.errs) > errs {
		return nil
	}
	g, err := dag.Build(name, drafts)
	if bad, ok := errors.AsType[dag.TaskError](err); ok {
		v = v.items[bad.Place]
	}
	if err != nil {
		r.fail(v, "%v", err)
	}
	return g
}

// workflowSettings reads the keys of the workload section that apply to all its workflows.
func (r *reader) workflowSettings(w *Workload, v *value, g *Grid) {
	if slices.ContainsFunc(w.Users, func(u User) bool { return len(u.Workflows) > 0 && u.Workflows[0].Path != "" }) {
		w.ReferenceMIPS = r.referenceMIPS(v, g)
	} else {
		r.unused(v.get("reference_mips"), v.get("workflow"), "this turns a file's run times into MI, and these tasks give MI themselves")
	}
	w.RigidTasks = choose(r, v.get("parallel"), "", "rigid") != ""
	v.remove("reference_mips")
	v.remove("parallel")
	if !slices.ContainsFunc(w.Users, func(u User) bool { return len(u.Workflows) == 0 }) {
		r.refuse(v, v.get("workflow"), tasksHaveTheirOwn, taskAttributes...)
	}
}

// referenceMIPS reads the speed that turns a file's run times into MI. The default is the mean of the grid's PEs.
func (r *reader) referenceMIPS(workload *value, g *Grid) float64 {
	mean := min(max(g.MIPS()/float64(max(g.CountPEs(), 1)), grid.MinMIPS), grid.MaxMIPS)
	return r.number(workload.get("reference_mips"), mean, grid.MinMIPS, grid.MaxMIPS)
}

// inheritsTasks reports whether the user's workflow was written in the workload section, and not under the user.
func (u *User) inheritsTasks() bool {
	return len(u.Workflows) > 0 && u.Workflows[0].Path == "" && u.Workflows[0].Graph.Name() == inlineName
}

func writeWorkflows(o *yamlNode, workflows []Workflow) {
	list := rows()
	for _, w := range workflows {
		if w.Path != "" {
			list.push(text(w.Path))
		}
		for i := range w.Graph {
			list.push(writeTask(w.Graph, &w.Graph[i]))
		}
	}
	o.add("workflow", list)
}

func writeTask(g dag.Graph, job *grid.Job) *yamlNode {
	o, after, input := flow().text("name", job.SourceID).number("mi", job.MI), row(), job.Input
	for _, parent := range job.Task.Parents {
		after.push(text(g[parent].SourceID))
		input -= g[parent].Output
	}
	if len(job.Task.Parents) > 0 {
		o.add("after", after)
	}
	ifSet(o.size, "input", max(input, 0))
	ifSet(o.size, "output", job.Output)
	ifSet(o.size, "memory", job.Memory)
	if job.Width > 1 {
		o.integer("width", int64(job.Width))
	}
	ifSet(o.seconds, "think", job.Task.Think)
	return o
}
