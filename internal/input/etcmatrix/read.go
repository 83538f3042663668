// Package etcmatrix reads, writes and generates matrices of expected times to compute.
package etcmatrix

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/policy/mapping"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// Limits on a matrix.
const (
	MaxValues   = 50_000_000
	MaxMachines = 10_000
)

// The size of Braun's matrices, whose public copies often have no first line.
const (
	BraunTasks    = 512
	BraunMachines = 16
)

// Read reads the matrix in a file: one value a line, or one task a row.
// Machines, unless 0, is how many columns it must have. The notes say what
// was assumed or skipped, and should be shown to the user.
func Read(path string, machines int) (mapping.Matrix, []string, error) {
	f, err := textfile.Open(path)
	if err != nil {
		return mapping.Matrix{}, nil, err
	}
	defer func() { _ = f.Close() }()
	return Parse(f, path, machines)
}

// Parse is Read for text that has been decoded. Messages call it name.
func Parse(text io.Reader, name string, machines int) (mapping.Matrix, []string, error) {
	r := reader{name: name, lines: textfile.NewLines(text)}
	m, err := r.read(machines)
	if err != nil {
		// What was assumed on the way is often the cause.
		for _, note := range r.notes[:min(3, len(r.notes))] {
			err = fmt.Errorf("%w\nnote: %s", err, note)
		}
		return mapping.Matrix{}, nil, err
	}
	return m, r.notes, nil
}

type reader struct {
	layout
	name    string
	lines   *textfile.Lines
	numbers textfile.Numbers
	times   []float64
	cells   []string // of the current row
	lineOf  []int32  // of each row
	notes   []string
}

// line is a line of the file that is neither empty nor a comment.
type line struct {
	number int
	text   string
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.name, line, fmt.Errorf(format, args...))
}

func (r *reader) notef(format string, args ...any) {
	r.notes = append(r.notes, r.name+": "+fmt.Sprintf(format, args...))
}

func (r *reader) next() (line, bool) {
	for r.lines.Next() {
		text := string(r.lines.Bytes())
		if strings.TrimLeftFunc(text, isFiller) != "" && !isComment(text) {
			return line{r.lines.Number, text}, true
		}
	}
	return line{}, false
}

// isFiller reports whether a character stands between values, or is the mark with which DOS ends a file.
func isFiller(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(",;|\"\x1a", c) }

// isComment tells a comment from a spreadsheet's error value, such as #DIV/0!.
func isComment(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "#") && !errorValue().MatchString(text)
}

func (r *reader) sample() (sample []line) {
	for size := 0; len(sample) < sampleLines && size < sampleBytes; {
		l, ok := r.next()
		if !ok {
			break
		}
		sample, size = append(sample, l), size+len(l.text)
	}
	return sample
}

func (r *reader) read(machines int) (m mapping.Matrix, err error) {
	if machines < 0 || machines > MaxMachines {
		return m, fmt.Errorf("%s: a matrix has from 1 to %d machines, not %d", r.name, MaxMachines, machines)
	}
	sample := r.sample()
	if err := r.lines.Err(); err != nil {
		return m, r.errorf(r.lines.Number, "%w", err)
	}
	if sample, err = r.findLayout(sample); err != nil {
		return m, err
	}
	if !r.size.mayBeRow {
		values := r.size.tasks * r.size.machines
		r.times, r.lineOf = make([]float64, 0, values), make([]int32, 0, values/r.width)
	}
	r.numbers.Semicolons = r.delimiter == ';'
	for _, l := range sample {
		if err := r.addRow(l); err != nil {
			return m, err
		}
	}
	for l, ok := r.next(); ok; l, ok = r.next() {
		if err := r.addRow(l); err != nil {
			return m, err
		}
	}
	if err := r.lines.Err(); err != nil {
		return m, r.errorf(r.lines.Number, "%w", err)
	}
	if line, err := r.numbers.Check(); err != nil {
		return m, r.errorf(line, "%w", err)
	}
	if r.transposed {
		r.transpose()
	}
	return r.shape(machines)
}

func (r *reader) addRow(l line) error {
	r.cells = r.splitInto(r.cells[:0], l.text)
	cells := r.cells
	if len(cells) != r.width {
		return r.errorf(l.number, "%s, where other lines have %d", figure.Count(len(cells), "value"), r.width)
	}
	switch {
	case r.labels == textLabels && looksNumeric(cells[0]):
		return r.errorf(l.number, "%s stands where other lines have a task's name", textfile.Quote(cells[0]))
	case r.labels != noLabels && summaryName().MatchString(cells[0]):
		return r.errorf(l.number, "%s is not a task; remove the row", textfile.Quote(cells[0]))
	case r.labels != noLabels:
		cells = cells[1:]
	}
	if len(r.times)+len(cells) > MaxValues {
		return r.errorf(l.number, "the matrix has more than the limit of %d values", MaxValues)
	}
	for i, cell := range cells {
		time, err := r.parseTime(cell, l.number)
		if err != nil && r.width > 1 {
			err = fmt.Errorf("column %d: %w", r.width-len(cells)+i+1, err)
		}
		if err != nil {
			return r.errorf(l.number, "%w", err)
		}
		if len(r.times) == cap(r.times) {
			r.times = slices.Grow(r.times, len(r.times)) // append alone grows a large slice slowly
		}
		r.times = append(r.times, time)
	}
	r.lineOf = append(r.lineOf, int32(min(l.number, math.MaxInt32)))
	return nil
}

func (r *reader) parseTime(cell string, line int) (float64, error) {
	time, err := r.numbers.Parse(cell, line)
	switch {
	case cell == "":
		return 0, errors.New("the cell is empty; write inf where a task cannot run")
	case err != nil && infinite().MatchString(cell):
		return math.Inf(1), nil
	case err != nil:
		return 0, err
	case time < 0:
		return 0, fmt.Errorf("%s is negative; write inf where a task cannot run", textfile.Quote(cell))
	case time > mapping.MaxTime:
		return 0, fmt.Errorf("%s is over the limit of %g; write inf where a task cannot run", textfile.Quote(cell), mapping.MaxTime)
	case r.delimiter == ',' && len(cell) > 1 && cell[0] == '0' && cell[1] >= '0' && cell[1] <= '9':
		return 0, fmt.Errorf("%s looks like the end of a number with a comma in it; use a decimal point and no thousands separators", textfile.Quote(cell))
	}
	return math.Abs(time), nil // -0 is 0
}

// shape folds the values into tasks and machines, and checks their count.
func (r *reader) shape(machines int) (m mapping.Matrix, err error) {
	columns := len(r.times) / len(r.lineOf)
	if r.size.mayBeRow {
		if err := r.settleSizeLine(columns); err != nil {
			return m, err
		}
	}
	size, last := r.size, int(r.lineOf[len(r.lineOf)-1])
	m = mapping.Matrix{Machines: machines, Times: r.times}
	switch {
	case size.line > 0:
		m.Machines = size.machines
		if err := r.checkCount(columns); err != nil {
			return m, err
		}
	case columns > 1 || r.labels != noLabels:
		m.Machines = columns
	case machines == 0 && len(r.times) == BraunTasks*BraunMachines:
		m.Machines = BraunMachines
		r.notef("its 8192 values are taken as %d tasks on %d machines, the size of Braun's matrices", BraunTasks, BraunMachines)
	case machines == 0:
		return m, fmt.Errorf("%s: %s, one a line, but for how many machines? Give --machines (in a scenario, workload.machines), or a first line such as \"512 16\"",
			r.name, figure.Count(len(r.times), "value"))
	case len(r.times)%machines != 0:
		return m, r.errorf(last, "the file ends after %s, which is not a whole number of tasks on %d machines", figure.Count(len(r.times), "value"), machines)
	}
	m.Tasks = len(m.Times) / m.Machines
	if first := int(r.lineOf[0]); m.Machines > MaxMachines {
		return m, r.errorf(first, "%d machines are more than the limit of %d", m.Machines, MaxMachines)
	} else if machines != 0 && machines != m.Machines {
		return m, r.errorf(first, "the matrix is for %s, not %d", figure.Count(m.Machines, "machine"), machines)
	}
	for t := range m.Tasks {
		if math.IsInf(slices.Min(m.Row(t)), 1) {
			return m, r.errorf(int(r.lineOf[t*m.Machines/columns]), "the task can run on no machine")
		}
	}
	return m, nil
}

// settleSizeLine decides whether a first row such as "5 3 0" is a task or gives the size.
func (r *reader) settleSizeLine(columns int) error {
	size := r.size
	fitsRows, fitsColumns := size.tasks == len(r.lineOf)-1 && size.tasks > 1, size.machines == columns
	switch {
	case size.endsInZero && (fitsColumns || fitsRows || len(r.lineOf) == 1):
		if len(r.lineOf) == 1 {
			return r.errorf(size.line, "no times follow this line")
		}
		r.notef("line %d is taken as the size, %d x %d; if it is a task, write it with decimals", size.line, size.tasks, size.machines)
		r.times, r.lineOf = r.times[columns:], r.lineOf[1:]
		return nil
	case fitsRows && fitsColumns:
		return r.errorf(size.line, "this may be a task or the size, %d x %d; write a task with decimals, and remove a size", size.tasks, size.machines)
	case fitsRows || fitsColumns && size.tasks > 1:
		r.notef("line %d is taken as a task, since the rest is not %d x %d", size.line, size.tasks, size.machines)
	}
	r.size = sizeLine{}
	return nil
}

func (r *reader) checkCount(columns int) error {
	size := r.size
	promise := fmt.Sprintf("line %d calls for %d x %d", size.line, size.tasks, size.machines)
	switch want := size.tasks * size.machines; {
	case columns > 1 && columns != size.machines:
		return r.errorf(int(r.lineOf[0]), "%d values in a row, but %s", columns, promise)
	case len(r.times) > want:
		return r.errorf(int(r.lineOf[want/columns]), "too many values: %s = %d, and there are %d", promise, want, len(r.times))
	case len(r.times) < want:
		return r.errorf(int(r.lineOf[len(r.lineOf)-1]), "the file ends after %s, but %s = %d", figure.Count(len(r.times), "value"), promise, want)
	}
	return nil
}
