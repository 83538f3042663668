package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/rows"
)

// The files of a run that had workflows.
const (
	WorkflowsFile = "workflows.csv"
	TasksFile     = "tasks.csv"
)

// Workflows sums up those of a run or a user. The means are over the ones that got done after the warm-up.
type Workflows struct {
	Count        int64        `json:"count"`
	Done         int64        `json:"done"`
	Tasks        int64        `json:"tasks"`
	Edges        int64        `json:"edges"`
	Fetched      int64        `json:"fetched"` // bytes that came down the sites' links
	MeanMakespan figure.Value `json:"mean_makespan_s"`
	LowerBound   figure.Value `json:"lower_bound_s"`
	MeanSlowdown figure.Value `json:"mean_slowdown"`
	Gap          figure.Value `json:"gap"` // of the mean makespan, as a share of the bound
}

func (f *Figures) workflows() *Workflows {
	return cmp.Or(f.Workflows, &Workflows{MeanMakespan: figure.None(), MeanSlowdown: figure.None()})
}

func (w *Workflows) String() string {
	text := fmt.Sprintf("%s of %s and %s", figure.Count(w.Count, "workflow"), figure.Count(w.Tasks, "task"), figure.Count(w.Edges, "edge"))
	if w.Count > 1 {
		text += " in all"
	}
	if w.Done < w.Count {
		text += fmt.Sprintf("; %d did not get done", w.Count-w.Done)
	}
	side := " above"
	if w.Gap < -1e-9 { // PEs were added
		side = " below"
	}
	switch {
	case !w.Gap.Known():
		return text + "."
	case w.Count == 1:
		text += ". Its makespan is "
	default:
		text += ". Their mean makespan is "
	}
	return text + figure.Percent(math.Abs(float64(w.Gap))) + side + " the lower bound of " + figure.Seconds(w.LowerBound) + "."
}

// workflowTally adds up workflows.
type workflowTally struct {
	Workflows
	makespan, bound, slowdown mean // of those that got done after the warm-up
	anyBound                  mean // of all
}

func (t *workflowTally) add(w *rows.WorkflowRun, measured bool) {
	t.Count, t.Tasks, t.Edges, t.Fetched = t.Count+1, t.Tasks+int64(w.Tasks), t.Edges+int64(w.Edges), t.Fetched+w.Fetched
	t.anyBound.add(w.Bound)
	if w.Status != grid.Done {
		return
	}
	if t.Done++; measured {
		t.makespan.add(w.Makespan)
		t.bound.add(w.Bound)
	}
	if slowdown, known := w.Slowdown(); known && measured {
		t.slowdown.add(slowdown)
	}
}

func (t *workflowTally) sum() *Workflows {
	if t == nil {
		return nil
	}
	w := t.Workflows
	w.MeanMakespan, w.MeanSlowdown = figure.Optional(t.makespan.value()), figure.Optional(t.slowdown.value())
	w.LowerBound = figure.Optional(cmp.Or(t.bound.value(), t.anyBound.value()))
	w.Gap = w.MeanMakespan/w.LowerBound - 1
	return &w
}

// workflowRecorder keeps a workflow's records until it has them all.
type workflowRecorder struct {
	open          map[uint64]*openWorkflow
	tallies       map[*tally]*workflowTally
	fastest, mips float64 // of the grid at the start
	digest        uint64  // a sum, since the policy decides the order in which workflows end

	workflows *rows.Writer[rows.WorkflowRun]
	tasks     *rows.Writer[rows.TaskRun]
}

type openWorkflow struct {
	records  []*grid.Record // by place
	missing  int
	measured bool
}

// task records a job that is part of a workflow.
func (r *Recorder) task(rec *grid.Record, measured bool) {
	wr := &r.workflows
	if wr.open == nil {
		r.startWorkflows()
	}
	first := rec.Index
	if r.setup.Recording { // different clients may use the same indexes
		first = rec.ID
	}
	first -= uint64(rec.Task.Place)
	w := wr.open[first]
	if w == nil {
		w = &openWorkflow{make([]*grid.Record, rec.Task.Of), int(rec.Task.Of), measured}
		wr.open[first] = w
	}
	if w.records[rec.Task.Place] == nil {
		w.missing--
	}
	if w.records[rec.Task.Place] = new(*rec); w.missing > 0 {
		return
	}
	delete(wr.open, first)
	row := wr.describe(w.records)
	digest := mix(0, row.Arrival)
	for _, task := range w.records {
		digest = mix(digest, task.MI)
	}
	wr.digest += digest
	for _, t := range []*tally{&r.all, r.user(row.User)} {
		if wr.tallies[t] == nil {
			wr.tallies[t] = &workflowTally{}
		}
		wr.tallies[t].add(&row, w.measured)
	}
	if wr.workflows != nil {
		wr.workflows.Write(&row)
	}
	if wr.tasks != nil {
		wr.writeTasks(w.records, row.Arrival)
	}
}

func (r *Recorder) startWorkflows() {
	wr := &r.workflows
	wr.open, wr.tallies = map[uint64]*openWorkflow{}, map[*tally]*workflowTally{}
	for _, pe := range r.setup.Scenario.Grid.PEs() {
		wr.fastest, wr.mips = max(wr.fastest, pe.MIPS), wr.mips+pe.MIPS
	}
	if r.files == nil {
		return
	}
	if wr.workflows = create(r.files, WorkflowsFile, rows.Workflow); !r.setup.SummaryOnly {
		wr.tasks = create(r.files, TasksFile, rows.Task)
	}
}

func ended(rec *grid.Record) float64 { return rec.Arrival + rec.Response }

func (wr *workflowRecorder) describe(records []*grid.Record) rows.WorkflowRun {
	first := records[0]
	w := rows.WorkflowRun{FirstJob: first.Index, Name: first.Task.Workflow, User: first.User, Tasks: len(records), Status: grid.Done, Arrival: math.Inf(1)}
	g, end := make(dag.Graph, len(records)), 0.0
	var cause *grid.Record // the first task that did not get done, of its own accord
	for i, rec := range records {
		g[i] = grid.Job{JobSpec: rec.JobSpec, Task: rec.Task}
		w.Edges, w.Arrival, end = w.Edges+len(rec.Task.Parents), min(w.Arrival, rec.Arrival), max(end, ended(rec))
		if w.Fetched += fetched(rec); rec.Planned != nil {
			w.Planned = max(w.Planned, rec.Planned.End)
		}
		if rec.Status == grid.Done {
			w.Done++
		} else if parentsDone(records, rec) && (cause == nil || cause.Status == grid.Unfinished && rec.Status != grid.Unfinished) {
			cause = rec
		}
	}
	if w.Makespan = end - w.Arrival; wr.mips > 0 {
		w.Bound = g.LowerBound(wr.fastest, wr.mips)
	}
	if cause != nil {
		w.Status, w.Reason = grid.Failed, fmt.Sprintf("task %s: %s", dag.Label(&g[cause.Task.Place]), cmp.Or(cause.Reason, string(cause.Status)))
		if cause.Status == grid.Unfinished {
			w.Status = grid.Unfinished
		}
	}
	return w
}

func parentsDone(records []*grid.Record, rec *grid.Record) bool {
	return !slices.ContainsFunc(rec.Task.Parents, func(p int32) bool { return records[p].Status != grid.Done })
}

// fetched is the bytes that came down links for all of a task's attempts.
func fetched(rec *grid.Record) (bytes int64) {
	if len(rec.History) == 0 {
		return rec.Fetched
	}
	for i := range rec.History {
		bytes += rec.History[i].Fetched
	}
	return bytes
}

func (wr *workflowRecorder) writeTasks(records []*grid.Record, arrival float64) {
	critical := criticalPath(records)
	for place, rec := range records {
		row := rows.TaskRun{Job: rec.Index, Workflow: records[0].Index, SourceID: rec.SourceID, Fetched: fetched(rec)}
		parents := make([]string, len(rec.Task.Parents))
		for i, p := range rec.Task.Parents {
			parents[i] = strconv.FormatUint(records[p].Index, 10)
		}
		if row.Parents = strings.Join(parents, " "); rec.Status == grid.Done {
			end := ended(rec) - rec.Upload
			row.Ran = grid.Slot{PE: strings.Join(rec.AllPEs(), " "), Start: max(rec.Arrival, end-rec.Service), End: end}
		}
		if p := rec.Planned; p != nil {
			row.Planned = grid.Slot{PE: p.PE, Start: arrival + p.Start, End: arrival + p.End}
		}
		if critical[place] {
			row.Critical = 1
		}
		wr.tasks.Write(&row)
	}
}

// criticalPath marks the task that ended last, the parent whose result released it, and so on back to the start.
func criticalPath(records []*grid.Record) []bool {
	critical := make([]bool, len(records))
	candidates := dag.Sort(len(records), func(t int32) []int32 { return records[t].Task.Parents })
	for len(candidates) > 0 {
		last := candidates[0]
		for _, t := range candidates {
			if ended(records[t]) >= ended(records[last]) {
				last = t
			}
		}
		critical[last], candidates = true, records[last].Task.Parents
	}
	return critical
}

// finishWorkflows adds the workflows' figures to a summary.
func (r *Recorder) finishWorkflows(s *Summary) {
	if s.Workflows = r.workflows.tallies[&r.all].sum(); s.Workflows == nil {
		return
	}
	for i, t := range r.users {
		s.Users[i].Workflows = r.workflows.tallies[t].sum()
	}
	if s.Workflows.Count > 1 || s.Workflows.Tasks < s.Jobs.Submitted { // no one plan was for the whole run
		s.PlannedMakespan = figure.None()
	}
}
