package scenario

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/filekind"
)

//go:embed paper.yaml
var paper string

// Paper returns the built-in scenario, as a commented file to start from.
func Paper() []byte { return []byte(paper) }

// Load reads the file at path and applies sets, each a KEY=VALUE, in order.
// Its errors, like those of LoadOnto and Parse, are marked as bad input.
func Load(path string, sets []string) (*Scenario, error) { return LoadOnto(path, sets, nil) }

// Parse is Load for text in memory. Messages call it name, and its paths are relative to dir.
func Parse(name string, data []byte, dir string, sets []string) (*Scenario, error) {
	r := &reader{file: name, dir: dir}
	return r.parse(data, sets)
}

// ParseOnto is Parse for a scenario that names no file, on a running grid if there is one.
func ParseOnto(name string, data []byte, sets []string, running *Grid) (*Scenario, error) {
	r := &reader{file: name, dir: ".", running: running}
	return r.parse(data, sets)
}

// LoadOnto is Load on a running grid, if there is one, which replaces the file's.
func LoadOnto(path string, sets []string, running *Grid) (*Scenario, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, exit.Input(err)
	}
	defer func() { _ = f.Close() }() // only read
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if err != nil {
		return nil, exit.Input(err)
	}
	r := &reader{file: path, dir: filepath.Dir(path), running: running}
	sc, err := r.parse(data, sets)
	if err != nil && !r.isScenario {
		err = exit.Input(filekind.Explain(path, filekind.Scenario, err))
	}
	return sc, err
}

func (r *reader) parse(data []byte, sets []string) (*Scenario, error) {
	if len(data) > MaxFileSize {
		return nil, exit.Input(fmt.Errorf("%s: a scenario may have up to %d MiB; `count` and `platform` describe large grids briefly",
			r.file, MaxFileSize>>20))
	}
	r.lists, r.graphs = map[*value][]float64{}, map[*value][]Workflow{}
	root, err := r.document(data)
	if err != nil {
		return nil, exit.Input(cmp.Or(r.oddSpace(data), err))
	}
	for _, set := range sets {
		if err := r.apply(root, set); err != nil {
			return nil, exit.Input(fmt.Errorf("--set %s: %w", clip(set), err))
		}
	}
	sc := r.scenario(root)
	if err := r.err(); err != nil {
		return nil, exit.Input(errors.Join(r.oddSpace(data), err))
	}
	sc.Notes = r.notes
	return sc, nil
}

var topKeys = []string{"format", "name", "seed", "grid", "workload", "policy", "faults", "churn", "emulation"}

func (r *reader) scenario(root *value) *Scenario {
	// A later format may have keys that this one lacks, so it is judged first.
	if v := root.get("format"); r.integer(v, Format, 1, 1e9) > Format {
		r.fail(v, "this gridrig reads format %d, and the file is in format %s; use a later gridrig", Format, v.text)
		return nil
	}
	if !slices.ContainsFunc(root.items, func(v *value) bool { return slices.Contains(topKeys, v.key) }) && len(root.items) > 1 {
		r.fail(root, "this is not a scenario, which has the keys %s", list(topKeys, "and"))
		return nil
	}
	r.isScenario = root.get("grid") != nil || root.get("workload") != nil
	r.section(root, topKeys...)

	sc := &Scenario{Name: r.label(root.get("name"), nameOf(r.file)), Seed: r.seed(root.get("seed"))}
	sc.Grid = r.grid(root)
	// What refers to the grid is not checked against one that was misread.
	r.gridOK = len(r.errs) == 0 && len(sc.Grid.LGMs) > 0
	sc.Workload = r.workload(root, &sc.Grid)
	r.policy(root, sc)
	if r.gridOK {
		var traced []grid.Fault
		sc.Churn, traced = r.churn(root.get("churn"), &sc.Grid)
		sc.Faults = append(r.faults(root.get("faults"), sc), traced...)
		slices.SortStableFunc(sc.Faults, byTime)
	}
	sc.Emulation = r.emulation(root.get("emulation"))
	return sc
}

// nameOf is the name of a scenario that states none.
func nameOf(file string) string {
	base := filepath.Base(file)
	name := strings.TrimSpace(plain(strings.TrimSuffix(base, filepath.Ext(base))))
	if name == "" || len(name) > maxNameSize {
		return "scenario"
	}
	return name
}

func (r *reader) seed(v *value) uint64 {
	if v == nil {
		return 1
	}
	seed, err := strconv.ParseUint(v.text, 10, 64)
	if err != nil {
		r.want(v, "a whole number from 0 to 18446744073709551615")
	}
	return seed
}
