package etcmatrix

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

var (
	taskCorner    = pattern.Lazy(`(?i)^(tasks?([\s_/\\-]*machines?)?|etc)$`)
	machineCorner = pattern.Lazy(`(?i)^(machine|host|node|processor|resource|server|vm|pe)s?([\s_/\\-]*(id|name|no\.?|number|tasks?|jobs?))?$`)
	taskName      = pattern.Lazy(`(?i)^(t|task|j|job)[\s_-]?\d+$`)
	machineName   = pattern.Lazy(`(?i)^(m|machine|host|node|p|proc|processor|r|resource|server|vm|pe)[\s_-]?\d+$`)
)

// Detect reports whether the start of a file shows a matrix: rows of numbers with no names
// above them, or with names that can only be those of tasks and machines.
func Detect(head []byte) bool {
	if end := bytes.LastIndexAny(head, "\r\n"); end > 0 && len(head) > sampleLines*sampleLines {
		head = head[:end] // its last line may be cut
	}
	r := reader{lines: textfile.NewLines(bytes.NewReader(head))}
	sample := r.sample()
	rows, err := r.findLayout(sample)
	if err != nil && r.width > 0 {
		rows = sample[len(sample)/2:]
	}
	numbers := 0
	for _, l := range rows {
		cells := r.split(l.text)
		if !slices.ContainsFunc(cells[min(1, len(cells)-1):], func(cell string) bool { return !looksNumeric(cell) }) {
			numbers++
		}
	}
	if numbers == 0 {
		return false
	}
	if r.width == 1 || len(r.names) < max(r.width-1, 2) || r.size.line > 0 && !r.size.mayBeRow {
		return 2*numbers > len(rows)
	}
	return taskCorner().MatchString(r.names[0]) || r.transposed ||
		!slices.ContainsFunc(r.names[1:], hasNoDigit) || r.labels == textLabels && taskName().MatchString(r.split(rows[0].text)[0])
}

// checkNames refuses a column that is no machine, and a machine that has no times.
func (r *reader) checkNames(line int, first string) error {
	names := r.names
	switch {
	case r.width > 1 && len(names) == r.width && summaryName().MatchString(names[r.width-1]):
		return r.errorf(line, "%s is not a machine; remove the column", textfile.Quote(names[r.width-1]))
	case len(names) > r.width && r.delimiter != ' ' &&
		(strings.Count(first, string(r.delimiter))+1 >= len(names) || r.width > 1 && (labelName().MatchString(names[0]) || machineName().MatchString(names[r.width]))):
		r.notes = nil // the line was no title after all
		return r.errorf(line, "machine %s has no times; give them, write inf where a task cannot run, or remove the column", textfile.Quote(names[r.width]))
	}
	return nil
}

// findOrientation decides from the names whether each row is a machine, and not a task.
func (r *reader) findOrientation(line int, first string) error {
	if len(r.names) != r.width || r.width == 1 {
		return nil
	}
	corner, column, row := r.names[0], r.names[1], r.split(first)[0]
	across := taskName().MatchString(column) && (machineName().MatchString(row) || machineCorner().MatchString(corner)) ||
		machineName().MatchString(row) && machineCorner().MatchString(corner)
	switch {
	case across:
		r.labels, r.transposed = headedLabels, true
		r.notef("each row is taken as a machine and each column as a task, by their names")
	case machineCorner().MatchString(corner) && r.labels == textLabels && !taskName().MatchString(row) && !machineName().MatchString(column):
		return r.errorf(line, "%s may name the rows or the columns; give each task a row, and head the first column \"task\"", textfile.Quote(corner))
	}
	return nil
}

// transpose turns rows of machines into rows of tasks, all of which then count as standing on the first row's line.
func (r *reader) transpose() {
	machines := len(r.lineOf)
	tasks, times := len(r.times)/machines, make([]float64, len(r.times))
	for i, time := range r.times {
		times[i%tasks*machines+i/tasks] = time
	}
	r.times, r.lineOf = times, slices.Repeat(r.lineOf[:1], tasks)
}
