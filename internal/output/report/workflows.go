package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/output/rows"
)

// How much of a run's workflows a page lists.
const (
	listedWorkflows = 200
	listedTasks     = 100
)

// addWorkflows shows what each PE ran, beside what was planned for it, with the critical paths.
func (r *run) addWorkflows(p *Page, h *runHistory) error {
	p.Section("Workflows")
	if err := r.addWorkflowList(p); err != nil {
		return err
	}
	ran, err := r.newGantt(h, "PE")
	if err != nil {
		return err
	}
	ran.Kinds = []string{"task", "on the critical path"}
	places := r.PEPlaces()
	var planned []chart.Span
	var path []rows.TaskRun
	var tasks int64
	for t, err := range rows.Read(filepath.Join(r.dir, result.TasksFile), rows.Task) {
		if err != nil {
			return err
		}
		if tasks++; tasks > chartedJobs {
			break
		}
		draw := func(spans *[]chart.Span, at grid.Slot, kind int) {
			for _, pe := range strings.Fields(at.PE) {
				if row, known := places[pe]; known {
					*spans = append(*spans, chart.Span{Row: row, Kind: kind + min(t.Critical, 1), From: at.Start, To: at.End})
				}
			}
		}
		draw(&ran.Spans, t.Ran, 0)
		if draw(&planned, t.Planned, len(ran.Kinds)); t.Critical > 0 && t.Ran.PE != "" && r.Workflows.Count == 1 {
			path = append(path, *t)
		}
	}
	caption := "What each PE ran. A workflow's critical path is the task that ended last, the parent whose result released it, and so on back to the start."
	if len(planned) > 0 {
		besidePlan(&ran, planned)
		caption += " Under each PE is what was first planned for it; an LGM that restarts plans afresh. " + r.Forecast()
	}
	if tasks > chartedJobs {
		caption += " Only the first " + figure.Count(chartedJobs, "task") + " are drawn, so PEs may look idler than they were."
	} else if tasks < r.Jobs.Submitted {
		caption += " Jobs that are in no workflow are not drawn."
	}
	p.Chart("schedule", caption, ran)
	if len(path) > 0 {
		p.FoldedTable(pathTable(path))
	}
	return nil
}

// besidePlan gives each row of a chart a second one, for its plan.
func besidePlan(c *chart.Gantt, planned []chart.Span) {
	var names []string
	for _, pe := range c.Rows {
		names = append(names, pe, "planned")
	}
	for _, spans := range [][]chart.Span{c.Spans, c.Lost, c.Down} {
		for i := range spans {
			spans[i].Row, spans[i].More = 2*spans[i].Row, 2*spans[i].More
		}
	}
	for _, s := range planned {
		s.Row = 2*s.Row + 1
		c.Spans = append(c.Spans, s)
	}
	c.Rows, c.Pale, c.Kinds = names, len(c.Kinds), append(c.Kinds, "as planned", "critical path, as planned")
}

func pathTable(path []rows.TaskRun) (title string, t result.Table) {
	slices.SortStableFunc(path, func(a, b rows.TaskRun) int { return cmp.Compare(a.Ran.End, b.Ran.End) })
	t.Head = []string{"task", "PE", "start", "end", "planned PE", "planned start", "planned end", "fetched"}
	for _, task := range path[:min(len(path), listedTasks)] {
		row := []string{figure.Label(task.SourceID)}
		for _, at := range []grid.Slot{task.Ran, task.Planned} {
			if at.PE == "" {
				at = grid.Slot{PE: figure.Missing, Start: math.NaN(), End: math.NaN()}
			}
			row = append(row, at.PE, figure.Seconds(at.Start), figure.Seconds(at.End))
		}
		t.Add(append(row, humanize.Bytes(uint64(task.Fetched)))...)
	}
	title = "The critical path: " + figure.Count(len(path), "task")
	if len(path) > listedTasks {
		title += fmt.Sprintf(", of which these are the first %d (%s has them all)", listedTasks, result.TasksFile)
	}
	return title, t.Trim()
}

func (r *run) addWorkflowList(p *Page) error {
	t := result.Table{Head: []string{"workflow", "user", "tasks", "arrival", "makespan", "lower bound", "slowdown", "fetched", "status"}}
	for w, err := range rows.Read(filepath.Join(r.dir, result.WorkflowsFile), rows.Workflow) {
		if err != nil {
			return err
		}
		if len(t.Rows) == listedWorkflows {
			break
		}
		makespan, status := w.Makespan, string(w.Status)
		if w.Status != grid.Done {
			makespan, status = math.NaN(), figure.Label(status+": "+w.Reason)
		}
		t.Add(figure.Label(w.Name), figure.Label(w.User), humanize.Comma(int64(w.Tasks)), figure.Seconds(w.Arrival), figure.Seconds(makespan),
			figure.Seconds(w.Bound), figure.Number(makespan/w.Bound), humanize.Bytes(uint64(w.Fetched)), status)
	}
	switch n := r.Workflows.Count; {
	case n <= tabledUsers:
		p.Table(t)
	case n <= listedWorkflows:
		p.FoldedTable("Each of the "+figure.Count(n, "workflow"), t)
	default:
		p.FoldedTable(fmt.Sprintf("The first %d of %s (%s has them all)", listedWorkflows, figure.Count(n, "workflow"), result.WorkflowsFile), t)
	}
	return nil
}
