package rows

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/cell"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// Row reads or writes one line's cells, from left to right, through pointers to their fields.
// It formats them itself because encoding/csv wants a string for each, which would triple the cost of a job.
type Row struct {
	buf []byte // what has been written

	reading bool
	table   *textfile.TableFile
	places  []int // of each column among the cells
	cells   []string
	names   []string // the columns that have been read
	last    string   // the cell read last
	err     error    // for the first cell that was wrong
}

// Columns lists a file's columns by passing each field of a T to a Row.
type Columns[T any] func(*Row, *T)

// Header names the columns.
func Header[T any](columns Columns[T]) []string {
	r := Row{reading: true}
	columns(&r, new(T))
	return r.names
}

// take reads the next cell. It is empty in a file from before the column was added.
func (r *Row) take(name string) string {
	if r.last = ""; len(r.names) < len(r.places) {
		r.last = r.cells[r.places[len(r.names)]]
	}
	r.names = append(r.names, name)
	return r.last
}

// number reads the next cell, in which nothing stands for 0.
func (r *Row) number(name string) float64 {
	if r.take(name) == "" {
		return 0
	}
	x, err := r.table.Number(strings.TrimSpace(r.last))
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%s: %w", name, err))
	}
	return x
}

func (r *Row) fail(want string) {
	r.err = cmp.Or(r.err, fmt.Errorf("%s: %s is not %s", r.names[len(r.names)-1], textfile.Quote(r.last), want))
}

func (r *Row) text(name string, s *string) {
	switch {
	case r.reading:
		*s = cell.Unescape(r.take(name))
	case isPlain(*s):
		r.buf = append(append(r.buf, *s...), ',')
	default:
		r.buf = append(append(r.buf, cell.Text(*s)...), ',')
	}
}

// isPlain is a quick test for the usual text, such as site1/pe2, that needs neither quotes nor an apostrophe.
func isPlain(text string) bool {
	for i := range len(text) {
		if c := text[i]; (c < '.' || c > '9') && (c < 'A' || c > 'z') {
			return false
		}
	}
	return true
}

// hex is only written.
func (r *Row) hex(name string, id uint64) { r.text(name, new(fmt.Sprintf("%016x", id))) }

func (r *Row) float(name string, x *float64) {
	if !r.optional(name, x, true) {
		r.fail("a number")
	}
}

// optional is a number whose cell is empty unless it is present, and reports whether it was.
// It is written with the fewest digits that read back exactly.
func (r *Row) optional(name string, x *float64, present bool) bool {
	if r.reading {
		*x = r.number(name)
		return r.last != ""
	}
	if present && *x != 0 && math.Abs(*x) < 1e-6 {
		r.buf = strconv.AppendFloat(r.buf, *x, 'e', -1, 64)
	} else if present {
		r.buf = strconv.AppendFloat(r.buf, *x, 'f', -1, 64)
	}
	r.buf = append(r.buf, ',')
	return present
}

func (r *Row) signed(name string, n *int32) {
	if !r.reading {
		r.buf = append(strconv.AppendInt(r.buf, int64(*n), 10), ',')
		return
	}
	read := r.number(name)
	if *n = int32(read); float64(*n) != read {
		r.fail("a whole number")
	}
}

func count[N int | int32 | int64 | uint64](r *Row, name string, n *N) {
	optionalCount(r, name, n, true)
}

func optionalCount[N int | int32 | int64 | uint64](r *Row, name string, n *N, present bool) {
	if r.reading {
		number := r.number(name)
		read, err := strconv.ParseUint(r.last, 10, 64)
		if err != nil && 0 <= number && number <= 1<<53 && number == math.Trunc(number) { // such as 1.0 or 2E+06
			read, err = uint64(number), nil
		}
		if *n = N(read); err != nil || *n < 0 || uint64(*n) != read {
			r.fail("a count")
		}
		return
	}
	if present {
		r.buf = strconv.AppendUint(r.buf, uint64(*n), 10)
	}
	r.buf = append(r.buf, ',')
}
