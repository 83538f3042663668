// Package workflowfile reads workflows in WfCommons' WfFormat and in Pegasus's DAX.
package workflowfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/dag"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// MaxSize is the limit on a file's text, in bytes. It is read whole.
const MaxSize = 1 << 30

var errTooManyTasks = fmt.Errorf("the workflow is over the limit of %d tasks", dag.MaxTasks)

// Options say how a file's tasks become jobs.
type Options struct {
	ReferenceMIPS float64 // turns run times into MI
	Rigid         bool    // a task of several cores takes as many PEs at once; otherwise it takes one
	MaxSize       int     // of the text, if that is to be less than the usual limit
}

// Workflow is what a file holds.
type Workflow struct {
	Format string // such as "WfFormat 1.5"
	Graph  dag.Graph
	Notes  []string // what was assumed or changed, to show to the user
}

var (
	daxRoot     = regexp.MustCompile(`<(\w+:)?adag[\s>]`)
	wfFormatKey = regexp.MustCompile(`"schemaVersion"\s*:|"workflow"\s*:\s*\{\s*"(specification|execution|tasks|jobs|makespan|executedAt)`)
)

// Detect reports whether text that starts with head is a workflow.
func Detect(head []byte) bool {
	head = bytes.TrimSpace(head)
	return bytes.HasPrefix(head, []byte("<")) && daxRoot.Match(head) || bytes.HasPrefix(head, []byte("{")) && wfFormatKey.Match(head)
}

// Holds reports whether a file's bytes, which may be gzipped, are a workflow.
func Holds(data []byte) bool {
	const headSize = 256 << 10
	text, err := textfile.Decode(bytes.NewReader(data))
	if err != nil {
		return false
	}
	head, _ := io.ReadAll(io.LimitReader(text, headSize)) // the reader that follows meets the same error, and reports it
	return Detect(head)
}

// Read reads the workflow at path.
func Read(path string, o Options) (*Workflow, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return Parse(f, path, o)
}

// Parse reads a workflow, which is called after the file's name. The content tells the format.
func Parse(in io.Reader, name string, o Options) (*Workflow, error) {
	r := &reader{Options: o}
	w, err := r.read(in, Name(name))
	if bad, ok := errors.AsType[dag.TaskError](err); ok {
		r.offset = r.offsets[bad.Place]
	}
	switch {
	case err == nil:
		return w, nil
	case r.offset > 0:
		return nil, fmt.Errorf("%s:%d: %w", name, r.line(), err)
	}
	return nil, fmt.Errorf("%s: %w", name, err)
}

// Name is what the workflow in a file is called. The names inside the public files do not tell them apart.
func Name(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return strings.ToValidUTF8(cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name), "?")
}

// reader collects the tasks of either format.
type reader struct {
	Options
	text    []byte
	offset  int64 // of what is being read, or 0
	format  string
	numbers textfile.Numbers

	drafts  []dag.Draft
	offsets []int64 // of each draft

	negativeTimes, negativeSizes, unsized int
}

func (r *reader) read(in io.Reader, name string) (*Workflow, error) {
	text, err := textfile.Decode(in)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(r.MaxSize, MaxSize)
	if r.text, err = io.ReadAll(io.LimitReader(text, int64(limit)+1)); err != nil {
		return nil, err
	}
	switch start := bytes.TrimSpace(r.text); {
	case len(r.text) > limit:
		err = fmt.Errorf("the text is over the limit of %d MiB for a workflow", limit>>20)
	case len(start) == 0:
		err = errors.New("the file is empty")
	case start[0] == '{':
		err = r.readWfFormat()
	case start[0] == '<':
		err = r.readDAX()
	default:
		err = errors.New("this is not a workflow that gridrig knows: WfFormat (JSON) or Pegasus DAX (XML)")
	}
	if err != nil {
		return nil, err
	}
	r.offset = 0
	if _, err := r.numbers.Check(); err != nil {
		return nil, err
	}
	g, err := dag.Build(name, r.drafts)
	if err != nil {
		return nil, err
	}
	notes := slices.Concat(
		noteCount(r.negativeTimes, "negative run time", "counted as 0"),
		noteCount(r.negativeSizes, "negative size", "counted as 0"),
		noteCount(r.unsized, "use", "of a file with no size counted as 0 bytes"),
		Narrow(g, r.Rigid))
	return &Workflow{Format: r.format, Graph: g, Notes: notes}, nil
}

// Narrow gives each task of several cores one PE, unless jobs may be rigid, and returns a note if that changed any.
func Narrow(g dag.Graph, rigid bool) (notes []string) {
	narrowed := 0
	for i := range g {
		if job := &g[i]; job.Width > 1 && !rigid {
			job.Memory = int64(min(float64(job.Memory)*float64(job.Width), grid.MaxBytes))
			job.Width, narrowed = 0, narrowed+1
		}
	}
	return noteCount(narrowed, "task", "of several cores will hold one PE for the run time; "+
		"under fcfs or a backfilling policy, such a task holds a PE for each core")
}

// line is that of the first thing from offset on. A file with no line feed may end its lines with carriage returns.
func (r *reader) line() int {
	before := r.text[:len(r.text)-len(bytes.TrimLeft(r.text[r.offset:], ", \t\r\n"))]
	return 1 + cmp.Or(bytes.Count(before, []byte("\n")), bytes.Count(before, []byte("\r")))
}

// noteCount gives one note about n things, or none if n is 0.
func noteCount(n int, thing, rest string) []string {
	if n == 0 {
		return nil
	}
	return []string{figure.Count(n, thing) + " " + rest}
}

// add starts a task at the present offset.
func (r *reader) add(id string) *dag.Draft {
	r.drafts, r.offsets = append(r.drafts, dag.Draft{}), append(r.offsets, r.offset)
	d := &r.drafts[len(r.drafts)-1]
	d.SourceID = id
	return d
}

func (r *reader) number(what, text string) (float64, error) {
	x, err := r.numbers.Parse(strings.TrimSpace(text), 0)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", what, err)
	}
	return x, nil
}

// setWork gives a task its length and width. Cores may be empty.
func (r *reader) setWork(d *dag.Draft, runtime, cores string) error {
	if runtime == "" {
		return errors.New("it has no run time")
	}
	seconds, err := r.number("run time", runtime)
	if err != nil {
		return err
	}
	if seconds < 0 {
		r.negativeTimes++
	}
	d.MI = max(0, seconds) * r.ReferenceMIPS
	width, err := r.number("cores", cmp.Or(cores, "1"))
	switch {
	case width > grid.MaxWidth:
		return fmt.Errorf("it has %v cores; the limit is %d", width, grid.MaxWidth)
	case width > 1:
		d.Width = int32(math.Ceil(width))
	}
	return err
}

// size reads so many units of bytes. No text is 0.
func (r *reader) size(what, text string, unit float64) (int64, error) {
	x, err := r.number(what, cmp.Or(text, "0"))
	if x < 0 {
		r.negativeSizes++
	}
	if x*unit > grid.MaxBytes {
		return 0, fmt.Errorf("%s: %g bytes are over the limit of %d", what, x*unit, int64(grid.MaxBytes))
	}
	return int64(math.Round(max(0, x*unit))), err
}

// use adds a file to a task. Link says which way it goes.
func (r *reader) use(d *dag.Draft, name, link, size string) error {
	if name == "" {
		return errors.New("a file has no name")
	}
	if size == "" {
		r.unsized++
	}
	bytes, err := r.size("size of "+textfile.Quote(name), size, 1)
	switch use := (dag.FileUse{Name: name, Size: bytes}); strings.ToLower(strings.TrimSpace(link)) {
	case "input":
		d.Reads = append(d.Reads, use)
	case "output", "checkpoint":
		d.Writes = append(d.Writes, use)
	case "inout":
		d.Reads, d.Writes = append(d.Reads, use), append(d.Writes, use)
	case "none":
	default:
		return fmt.Errorf("the link of file %s is input or output, not %s", textfile.Quote(name), textfile.Quote(link))
	}
	return err
}

// inTask names the task that an error is about.
func inTask(id string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("task %s: %w", textfile.Quote(id), err)
}

// places finds the drafts by id. A repeated id is an error here, before it can cause another.
func (r *reader) places() (map[string]int, error) {
	places := make(map[string]int, len(r.drafts))
	for i := range r.drafts {
		id := r.drafts[i].SourceID
		if first, repeated := places[id]; repeated && id != "" {
			r.offset = r.offsets[first]
			line := r.line()
			r.offset = r.offsets[i]
			return nil, fmt.Errorf("two tasks have the id %s; the first is on line %d", textfile.Quote(id), line)
		}
		places[id] = i
	}
	return places, nil
}
