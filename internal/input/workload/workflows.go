package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/filekind"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workflowfile"
)

// Sealed reports whether the jobs are submitted as one batch. A workflow is one of its own.
func (w *Workload) Sealed() bool { return w.Batch && !w.Workflows }

// Continues reports whether the job is a task, and not the first of its workflow. A stream is never cut before one.
func (a *Arrival) Continues() bool { return a.Job.Task != nil && a.Job.Task.Place > 0 }

// graphReader reads each of a scenario's workflows once.
type graphReader struct {
	sc    *scenario.Scenario
	read  map[string]dag.Graph
	notes []string
}

func (r *graphReader) graphs(u *scenario.User) ([]dag.Graph, error) {
	var graphs []dag.Graph
	for _, w := range u.Workflows {
		key := w.Path
		if key == "" {
			key = "the workflow " + w.Graph.Name()
		}
		if r.read[key] == nil {
			g, notes, err := r.load(w)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", w.Origin, err)
			}
			for _, note := range notes {
				r.notes = append(r.notes, figure.Label(g.Name())+": "+note)
			}
			r.read[key] = g
		}
		graphs = append(graphs, r.read[key])
	}
	return graphs, nil
}

func (r *graphReader) load(w scenario.Workflow) (dag.Graph, []string, error) {
	rigid := r.sc.Policy.Backfills() || r.sc.Workload.RigidTasks
	if w.Path == "" {
		g := slices.Clone(w.Graph)
		return g, workflowfile.Narrow(g, rigid), nil
	}
	file, err := workflowfile.Read(w.Path, workflowfile.Options{ReferenceMIPS: r.sc.Workload.ReferenceMIPS, Rigid: rigid})
	if err != nil {
		return nil, nil, filekind.Explain(w.Path, filekind.Workflow, err)
	}
	return file.Graph, file.Notes, nil
}

// size is what one arrival of a user brings, on average.
type size struct {
	jobs, mean, square float64 // the jobs, and the moments of one's length
	width              float64 // as meanWidth gives it
}

func sizeOf(u *scenario.User, graphs []dag.Graph) size {
	if len(graphs) == 0 {
		mean, square := u.Length.Moments(u.Jobs)
		return size{1, mean, square, meanWidth(u)}
	}
	var tasks, sum, squares, work float64
	for _, g := range graphs {
		for i := range g {
			tasks, sum, squares, work = tasks+1, sum+g[i].MI, squares+g[i].MI*g[i].MI, work+g[i].MI*float64(g[i].PEsNeeded())
		}
	}
	s := size{tasks / float64(len(graphs)), sum / tasks, squares / tasks, 1}
	if sum > 0 {
		s.width = work / sum
	}
	return s
}

// taskSource gives a user's workflows, a task at a time.
type taskSource struct {
	graphs []dag.Graph
	random *rand.Rand // nil if they are taken in turn
	turn   int
	left   dag.Graph // of the workflow that is arriving
}

// next fills in a task, and reports whether its workflow has more.
func (s *taskSource) next(job *grid.Job) bool {
	if len(s.left) == 0 {
		if s.left, s.turn = s.graphs[s.turn%len(s.graphs)], s.turn+1; s.random != nil {
			s.left = s.graphs[s.random.IntN(len(s.graphs))]
		}
	}
	*job, s.left = s.left[0], s.left[1:]
	return len(s.left) > 0
}
