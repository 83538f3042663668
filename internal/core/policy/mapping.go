package policy

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/mapping"
	"github.com/gridrig/gridrig/internal/core/rng"
)

// maxCells bounds a matrix at 128 MiB. A larger batch is mapped a slice at a
// time, each from the ready times that the one before leaves.
const maxCells = 1 << 24

// jobsPerStep is how many jobs earn best one more step, unless its budget is set.
const jobsPerStep = 20

// never is the time of a job on a PE that it may not use.
var never = math.Inf(1)

// mapper makes a Planner of a batch mapping heuristic.
type mapper struct {
	settings Settings
	columns  map[string]int
	predicts bool // speeds come from recent results, and jobs have bandwidth needs
	cells    int
	rng      *rand.Rand // for ties
}

func newMapper(s Settings) Planner {
	m := &mapper{settings: s, columns: map[string]int{}, predicts: s.Grid == "qps", cells: maxCells, rng: rng.Named(s.Seed, "ties").Stream()}
	for column, name := range s.Columns {
		m.columns[name] = column
	}
	return m
}

// machine is a target as a column of the matrix being built.
type machine struct {
	*Target
	place   int // in Problem.Targets
	column  int // in the jobs' ETC rows
	stretch float64
}

// machines are in the order of the ETC columns, since ties go to the lowest. Random ties shuffle them for each plan.
func (m *mapper) machines(targets []Target) []machine {
	machines := make([]machine, len(targets))
	for i := range targets {
		t := &targets[i]
		machines[i] = machine{Target: t, place: i, column: noColumn, stretch: 1}
		if column, known := m.columns[t.Name]; known {
			machines[i].column = column
		}
		if m.predicts && t.Stretch > 0 {
			machines[i].stretch = min(t.Stretch, mapping.MaxTime)
		}
	}
	// As an unsigned number, noColumn comes last.
	slices.SortStableFunc(machines, func(a, b machine) int { return cmp.Compare(uint(a.column), uint(b.column)) })
	if m.settings.Ties == TiesRandom {
		m.rng.Shuffle(len(machines), func(a, b int) { machines[a], machines[b] = machines[b], machines[a] })
	}
	return machines
}

func (m *mapper) Plan(p *Problem) Plan {
	if len(p.Jobs) == 0 {
		return Plan{}
	}
	machines := m.machines(p.Targets)
	ready := make([]float64, len(machines))
	for j, on := range machines {
		ready[j] = min(on.free(on.stretch), mapping.MaxTime)
	}
	tasks := max(1, m.cells/len(machines), inRows(p.Jobs))
	if m.settings.ComparesAll() && tasks > MaxCompared && len(p.Jobs) > MaxCompared {
		// A run is refused beforehand, but a backlog or an upload can be as large.
		if distinct := (DistinctJobs{}); slices.ContainsFunc(p.Jobs, func(job grid.Job) bool { return distinct.Add(&job) }) {
			tasks = MaxCompared
		}
	}

	plan, order := Plan{Groups: make([]Group, 0, len(p.Jobs))}, make([]int, len(p.Jobs))
	for start := 0; start < len(p.Jobs); start += tasks {
		problem := m.problem(p.Jobs[start:min(start+tasks, len(p.Jobs))], machines, ready)
		schedule, err := mapping.Map(m.settings.Grid, problem)
		if err != nil {
			panic(fmt.Sprintf("checked jobs and settings gave a matrix that %s refuses: %v", m.settings.Grid, err))
		}
		for _, task := range schedule.Order {
			j, k := schedule.Assignment[task], len(plan.Groups)
			order[k] = start + task
			plan.Groups = append(plan.Groups, Group{Target: machines[j].place, Jobs: order[k : k+1 : k+1]})
			ready[j] = min(ready[j]+problem.ETC.At(task, j), mapping.MaxTime)
			plan.Makespan = max(plan.Makespan, ready[j])
		}
	}
	return plan
}

// inRows counts the jobs that bring an ETC row. Their matrix is in memory already, and is mapped whole.
func inRows(jobs []grid.Job) int {
	n := 0
	for i := range jobs {
		if jobs[i].Times != nil {
			n++
		}
	}
	return n
}

func (m *mapper) problem(jobs []grid.Job, machines []machine, ready []float64) mapping.Problem {
	s := &m.settings
	p := mapping.Problem{ETC: mapping.NewMatrix(len(jobs), len(machines)), Ready: ready, K: s.K, Seed: s.Seed, Steps: s.Steps}
	if s.Steps == 0 && len(s.Columns) == 0 {
		// Short windows come often, so their search is kept in proportion to their jobs.
		p.Steps = min(1+len(jobs)/jobsPerStep, mapping.DefaultSteps)
	}
	if mapping.Uncertain(s.Grid) {
		p.Spread = new(mapping.NewMatrix(len(jobs), len(machines)))
	}
	for t := range jobs {
		m.fillRow(p.ETC.Row(t), &jobs[t], machines)
		if p.Spread != nil {
			m.fillSpread(p.Spread.Row(t), p.ETC.Row(t), &jobs[t], machines)
		}
	}
	return p
}

func (m *mapper) fillRow(row []float64, job *grid.Job, machines []machine) {
	// A job's need of bandwidth is to arrive within the granularity. It is waived if no PE meets it.
	quick := func(on machine) bool {
		return on.Holds(job.Memory) && expected(job, &on.PE, on.column) != never && on.Link.Transfer(job.Input) <= m.settings.Granularity
	}
	strict := m.predicts && m.settings.Granularity > 0 && slices.ContainsFunc(machines, quick)
	allowed := false
	for j, on := range machines {
		row[j] = never
		if seconds := expected(job, &on.PE, on.column); seconds != never && on.Holds(job.Memory) && (!strict || quick(on)) {
			row[j], allowed = min(seconds*on.stretch+on.Link.Transfer(job.Input+job.Output), mapping.MaxTime), true
		}
	}
	if !allowed { // its ETC row forbids every PE that is left, but a plan must place every job
		row[slices.IndexFunc(machines, func(on machine) bool { return on.Holds(job.Memory) })] = mapping.MaxTime
	}
}

func (m *mapper) fillSpread(row, times []float64, job *grid.Job, machines []machine) {
	for j, on := range machines {
		row[j] = min(m.settings.spread(job, &on.PE, on.column)*slowdown(&on.PE), mapping.MaxTime)
		if times[j]+m.settings.K*row[j] < 0 {
			row[j] = times[j] // even an optimist expects no job to take less than no time
		}
	}
}
