// Package reproduce runs the experiments of the four papers and judges each of
// their claims by what the runs give.
package reproduce

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strconv"

	"github.com/gridrig/gridrig/examples"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/base/version"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/report"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/study/sweep"
)

// Format numbers the layout of findings.json.
const Format = 1

// Options say how the experiments are run.
type Options struct {
	Dir      string // new or empty
	Seed     uint64
	Quick    bool   // a small part of the work, which leaves some claims undecided
	Real     bool   // add runs on real processes
	Braun    string // a folder of Braun's matrices; "" generates them
	Progress io.Writer
	Runner   sweep.Runner // for the real runs
}

// Study is findings.json.
type Study struct {
	Format  int      `json:"format"`
	Version string   `json:"version"`
	Host    string   `json:"host"`
	Seed    uint64   `json:"seed"`
	Quick   bool     `json:"quick"`
	Papers  []*Paper `json:"papers"`
}

// Paper is one paper's findings, and the sweeps that gave them.
type Paper struct {
	Name     string    `json:"name"`
	Setup    string    `json:"setup"`
	Findings []Finding `json:"findings"`
	Sweeps   []Sweep   `json:"sweeps"`

	illustrations []func(*report.Page) // each adds a chart or a table
}

// Sweep is runs that findings rest on.
type Sweep struct {
	Dir     string `json:"dir"` // within the study's folder
	Command string `json:"command"`

	wrapped string
}

// studyRun is a study being made.
type studyRun struct {
	Options
	study *Study
	paper *Paper // the one being tested
}

// Run tests every paper and writes the findings and their report.
func Run(ctx context.Context, options Options) (*Study, error) {
	st := &studyRun{Options: options, study: &Study{Format: Format, Version: version.String(), Seed: options.Seed, Quick: options.Quick}}
	classes, err := st.matrices() // first, so that a wrong folder costs no wait
	if err != nil {
		return nil, err
	}
	if err := outfile.PrepareDir(st.Dir); err != nil {
		return nil, err
	}
	papers := []struct {
		name string
		test func(context.Context) error
	}{
		{"Routing", st.routing},
		{"Grouping", st.grouping},
		{"Adaptive grouping", st.adaptive},
		{"Batch mapping", func(ctx context.Context) error { return st.mapping(ctx, classes) }},
	}
	for i, paper := range papers {
		fmt.Fprintf(cmp.Or(st.Progress, io.Discard), "paper %d of %d: %s\n", i+1, len(papers), paper.name)
		st.paper = &Paper{Name: paper.name}
		if err := paper.test(ctx); err != nil {
			return nil, err
		}
		st.study.Papers = append(st.study.Papers, st.paper)
	}
	return st.study, st.study.write(st.Dir)
}

// reps and jobs cut an experiment down for a quick study.
func (st *studyRun) reps(full int) int {
	if st.Quick {
		return max(3, full/10)
	}
	return full
}

func (st *studyRun) jobs(full int) string {
	if st.Quick {
		full = max(1000, full/20)
	}
	return "workload.jobs=" + strconv.Itoa(full)
}

// example is a scenario that is built in. Its path lets a sweep's command be run from a checkout.
func example(name string) sweep.Source {
	text, _ := examples.Papers.ReadFile(name + ".yaml") // the names are ours, and a test runs each
	return sweep.Source{Path: "examples/" + name + ".yaml", Text: text}
}

// sweep runs a sweep in a folder of its own, which `gridrig report` reads.
func (st *studyRun) sweep(ctx context.Context, name string, spec sweep.Spec) (*sweep.Results, error) {
	spec.Sets, spec.RealReps = append(spec.Sets, "seed="+strconv.FormatUint(st.Seed, 10)), 1
	if !st.Real {
		spec.RealAt, spec.RealDuration = nil, ""
	}
	plan, err := sweep.New(ctx, spec)
	if err != nil {
		return nil, err
	}
	dir := "sweeps/" + name
	results, err := plan.Run(ctx, sweep.Options{Dir: filepath.Join(st.Dir, dir), Progress: st.Progress, Runner: st.Runner})
	st.paper.Sweeps = append(st.paper.Sweeps, Sweep{dir, plan.Command, plan.WrappedCommand()})
	return results, err
}

func (st *studyRun) chart(file, caption string, c chart.Chart) {
	st.paper.illustrations = append(st.paper.illustrations, func(p *report.Page) { p.Chart(file, caption, c) })
}

func (st *studyRun) table(caption string, t result.Table) {
	st.paper.illustrations = append(st.paper.illustrations, func(p *report.Page) { p.FoldedTable(caption, t) })
}
