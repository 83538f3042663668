package trace

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	csvcell "github.com/gridrig/gridrig/internal/base/cell"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// table turns rows into records, by their columns' names.
type table struct {
	*builder
	*dialect
	layout
	names []string
	rec   record // of the current row, kept here so that a row allocates none

	quoted       *textfile.Table // if the rows come from one
	times        textfile.Times
	dated, dates [roleCount]bool // whether a role has had a time yet, and whether that was a date
	above        float64         // the lengths of the rows so far
	lastJob      string          // the id of the last row that was a job
}

// rows gives each row's cells, as many as the table has names, and at last io.EOF. It sets the builder's line.
type rows func() ([]string, error)

func (b *builder) readTable(r *bufio.Reader, d *dialect, h textfile.Header) error {
	b.line = h.Line
	t := &table{builder: b, dialect: d, names: h.Names, layout: layoutOf(d, h.Names)}
	if err := t.choose(b.given); err != nil {
		return err
	}
	b.log.InMI, b.numbers.Semicolons = t.has(mi), h.Delimiter == ';'
	b.keepClock = d.ownClock && t.has(mi) && t.has(submit) && plain(t.layout[submit][0].name) == "arrivals"
	next, err := t.open(r, h)
	for err == nil {
		var cells []string
		if cells, err = next(); err == nil {
			err = t.row(cells)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (t *table) open(r *bufio.Reader, h textfile.Header) (_ rows, err error) {
	switch {
	case t.format == PBS:
		return t.pbsRows(r), nil
	case isRuled(h):
		return t.newRuledRows(r, h), nil
	case t.unquoted:
		return t.newSacctRows(r, h), nil
	}
	t.quoted, err = textfile.NewTable(r, h)
	return func() ([]string, error) {
		cells, err := t.quoted.Next()
		if t.line = t.quoted.Line; err != nil && t.slurm && !errors.Is(err, io.EOF) {
			err = fmt.Errorf("%w; if sacct wrote this, it quotes nothing, so leave its delimiter as it is: %s", err, sacctCommand)
		}
		return cells, err
	}, err
}

// nextLine passes over the header and all above it, empty lines, comments, and the header again where files were joined.
func (t *table) nextLine(lines *textfile.Lines, h textfile.Header) (string, error) {
	for lines.Next() {
		line := string(lines.Bytes())
		comment := strings.HasPrefix(line, "#") && h.Delimiter != ' ' && !strings.Contains(line, "|")
		if t.line = lines.Number; t.line > h.Line && line != h.Text && !comment && strings.Trim(line, " \t|\x1a") != "" {
			return line, nil
		}
	}
	if t.line = lines.Number; lines.Err() != nil {
		return "", lines.Err()
	}
	return "", io.EOF
}

func (t *table) row(cells []string) error {
	t.rec = record{values: allUnknown, user: t.text(user, cells), id: t.text(id, cells)}
	rec := &t.rec
	if t.part != nil {
		if reason, err := t.part(t, cells, rec); err != nil {
			return err
		} else if reason != "" {
			return t.addPart(reason)
		}
	}
	t.lastJob = rec.id
	err := t.values(rec, cells)
	if total, unsure := t.isTotal(cells[0], rec); unsure {
		return errors.New("this may be a job or a row of totals; remove the row, or rename the job")
	} else if total {
		return t.addPart("a row of totals")
	}
	if err != nil {
		return err
	}
	if rec.length() > 0 {
		t.above += rec.length()
	}
	return t.add(rec)
}

// isTotal tells a spreadsheet's row of totals from a job that is called Total, or whose user is.
func (t *table) isTotal(first string, rec *record) (total, unsure bool) {
	if !strings.EqualFold(first, "total") && !strings.EqualFold(first, "sum") {
		return false, false
	}
	addsUp := math.Abs(rec.length()-t.above) <= 1e-3*t.above
	switch role(slices.IndexFunc(t.layout[:], func(columns []column) bool { return len(columns) > 0 && columns[0].place == 0 })) {
	case user:
		return addsUp && !t.ownClock, false
	case -1: // a name, or other free text
		named := rec.user != "" || rec.id != ""
		return !named, named && addsUp
	}
	return true, false
}

func (t *table) text(r role, cells []string) string {
	for _, c := range t.layout[r] {
		cell := cells[c.place]
		if t.ownClock && t.quoted != nil && t.has(mi) {
			// gridrig pads nothing, so spaces around a name are part of it, unless the numbers have them too.
			if place := t.layout[mi][0].place; t.quoted.Padded[place] == cells[place] {
				cell = t.quoted.Padded[c.place]
			}
		}
		if cell == "" || isMinusOne(cell) {
			continue
		}
		if t.unquoted {
			return cell
		}
		return csvcell.Unescape(cell)
	}
	return ""
}
