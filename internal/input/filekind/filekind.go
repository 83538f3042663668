// Package filekind detects a file's kind from its first bytes, so that an error can say where a misplaced file belongs.
package filekind

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/policy/mapping"
	"github.com/gridrig/gridrig/internal/input/availability"
	"github.com/gridrig/gridrig/internal/input/etcmatrix"
	"github.com/gridrig/gridrig/internal/input/simgrid"
	"github.com/gridrig/gridrig/internal/input/textfile"
	"github.com/gridrig/gridrig/internal/input/trace"
	"github.com/gridrig/gridrig/internal/input/workflowfile"
)

// The kinds of file.
const (
	Log      = "log"
	Platform = "platform"
	Matrix   = "matrix"
	Scenario = "scenario"
	Workflow = "workflow"
	Uptimes  = "table of uptimes"
)

// places says where each kind belongs.
var places = map[string]string{
	Log:      "a job log, which goes under workload.trace in a scenario",
	Platform: "a SimGrid platform, which goes under grid.platform in a scenario",
	Matrix:   "an ETC matrix, which goes to `gridrig map`, or under workload.etc in a scenario",
	Scenario: "a scenario, which goes to `gridrig sim`, `run` or `theory`",
	Uptimes:  "a table of when nodes were up, which goes under churn.trace in a scenario",
	Workflow: "a workflow, which goes under workload.workflow in a scenario",
}

// ErrPipe is why a pipe's kind cannot be told.
var ErrPipe = errors.New("a pipe can be read only once")

var scenarioKey = regexp.MustCompile(`(?m)^(\s*\{)?\s*["']?(grid|workload)["']?\s*:\s*([{#]|$)`)

// Of tells what the file at path holds, or gives "" if nothing shows it. For a table of jobs, or
// one that shows nothing, it also gives the names in its header.
func Of(path string) (kind string, columns []string, err error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return "", nil, fmt.Errorf("%s: %w", path, ErrPipe)
	}
	head, err := textfile.ReadFile(path, trace.HeadSize)
	switch ext := strings.ToLower(filepath.Ext(path)); {
	case err != nil:
		return "", nil, err
	case len(bytes.TrimSpace(head)) == 0:
		return "", nil, fmt.Errorf("%s: the file is empty", path)
	case ext == ".yaml" || ext == ".yml" || scenarioKey.Match(head):
		return Scenario, nil, nil
	case workflowfile.Detect(head):
		return Workflow, nil, nil
	case simgrid.Detect(head):
		return Platform, nil, nil
	case trace.Detect(head, path):
		return Log, trace.ColumnNames(head), nil
	case availability.Detect(head):
		return Uptimes, nil, nil
	case etcmatrix.Detect(head):
		return Matrix, nil, nil
	}
	return "", trace.ColumnNames(head), nil
}

// Misplaced returns an error if the file at path shows that it is of another kind than the one wanted.
func Misplaced(path, want string) error {
	kind, _, err := Of(path)
	if err != nil || kind == "" || kind == want {
		return nil //nolint:nilerr // its reader reports that better
	}
	return fmt.Errorf("%s is not a %s: it looks like %s", path, want, places[kind])
}

// Explain replaces an error from reading a file by that of Misplaced, if the file is of another kind.
func Explain(path, want string, err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(Misplaced(path, want), err)
}

// ReadMatrix is etcmatrix.Read, but refuses a log, since a table of numbers would pass for a matrix.
func ReadMatrix(path string, machines int) (mapping.Matrix, []string, error) {
	// One name alone, such as "Run time", may be a matrix's title.
	if kind, names, _ := Of(path); kind == Log && len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })) > 1 {
		return mapping.Matrix{}, nil, Misplaced(path, Matrix)
	}
	m, notes, err := etcmatrix.Read(path, machines)
	return m, notes, Explain(path, Matrix, err)
}
