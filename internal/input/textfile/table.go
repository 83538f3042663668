package textfile

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
)

// Header is a table's row of column names.
type Header struct {
	Line      int
	Delimiter rune // ' ' stands for any run of spaces
	Names     []string

	Text, Below string // its line, and the next that is not empty
}

// FindHeader looks through the start of a file, under each usual delimiter,
// for the row that score rates highest. The earliest wins a tie, and 0 is no header.
func FindHeader(head []byte, score func(Header) int) (best Header, top int) {
	const mostLines, mostNames = 200, 2000
	var found []Header
	for lines := NewLines(bytes.NewReader(head)); lines.Next() && len(found) <= mostLines; {
		if text := string(lines.Bytes()); strings.TrimSpace(text) != "" {
			if found = append(found, Header{Line: lines.Number, Text: text}); len(found) > 1 {
				found[len(found)-2].Below = text
			}
		}
	}
	for _, h := range found[:min(len(found), mostLines)] {
		for _, h.Delimiter = range ",;\t| " {
			h.Names = splitCells(h.Text, h.Delimiter)
			// Any sentence has spaces. So they count as the delimiter only if the line has no other,
			// and the next line has as many cells, one of which starts with a digit or a dash.
			if h.Delimiter == ' ' {
				h.Names = splitCells(strings.TrimPrefix(h.Text, "#"), ' ')
				if strings.ContainsAny(h.Text, ",;\t|") || len(h.Names) != len(splitCells(h.Below, ' ')) || !spacedRow().MatchString(h.Below) {
					continue
				}
			}
			if len(h.Names) > 0 && len(h.Names) <= mostNames {
				if s := score(h); s > top {
					best, top = h, s
				}
			}
		}
	}
	return best, top
}

var spacedRow = pattern.Lazy(`(^| )[-\d]`)

func splitCells(line string, delimiter rune) []string {
	if delimiter == ' ' {
		line = strings.TrimSpace(line)
	}
	cells, err := newCSV(strings.NewReader(line), delimiter).Read()
	if err != nil {
		return nil
	}
	return TrimCells(cells)
}

// Table reads the rows below a header, without empty ones, comments, and the header again where files were joined.
type Table struct {
	Line   int      // where the current row starts
	Padded []string // its cells with the spaces that quotes kept, and any at their ends
	header Header
	rows   *csv.Reader
	source *rowSource
	named  int // columns, without those at the end that have no name
	first  struct{ line, cells int }

	verbatim bool // see TableFile
}

// NewTable reads r from its start, passing over h and all above it.
func NewTable(r *bufio.Reader, h Header) (*Table, error) {
	head, err := Peek(r, r.Size())
	if err != nil {
		return nil, err
	}
	rest := head
	for range h.Line {
		n, _, _ := splitLine(rest, true)
		rest = rest[n:]
	}
	source := &rowSource{Reader: r, bareCR: bytes.HasSuffix(head[:len(head)-len(rest)], []byte("\r")) || !bytes.Contains(head, []byte("\n"))}
	if _, err := r.Discard(len(head) - len(rest)); err != nil {
		return nil, err
	}
	t := &Table{Line: h.Line, header: h, rows: newCSV(source, h.Delimiter), source: source, named: len(h.Names)}
	for t.named > 0 && h.Names[t.named-1] == "" {
		t.named--
	}
	return t, nil
}

// Next returns the next row's trimmed cells, one for each named column, or io.EOF. They last until the next call.
func (t *Table) Next() ([]string, error) {
	for {
		t.source.since = 0
		cells, err := t.rows.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			t.Line = t.header.Line + bad.StartLine
			return nil, fmt.Errorf(`%w; put a cell that holds a " in quotes, and double the " inside`, bad.Err)
		} else if err != nil {
			t.Line++
			return nil, err
		}
		line, _ := t.rows.FieldPos(0)
		t.Line = t.header.Line + line
		t.Padded = append(t.Padded[:0], cells...)
		if TrimCells(cells); t.header.Delimiter == ' ' && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if !t.isSkipped(cells) {
			return cells[:min(len(cells), t.named)], t.check(cells)
		}
	}
}

func (t *Table) isSkipped(cells []string) bool {
	if len(cells) == 0 || !slices.ContainsFunc(cells[1:], filled) {
		return len(cells) == 0 || cells[0] == "" || cells[0][0] == '#' || cells[0] == "\x1a" || t.named == 1 && cells[0] == t.header.Names[0]
	}
	comment := cells[0] == "#" || strings.HasPrefix(cells[0], "# ")
	numeric := func(cell string) bool { return cell != "" && isDigits(cell[:1]) }
	return slices.Equal(cells, t.header.Names) || comment && (len(cells) < t.named || !slices.ContainsFunc(cells, numeric))
}

// check refuses a row whose cells may have moved. Empty cells may follow the last column only if every row has as many.
func (t *Table) check(cells []string) error {
	if t.first.line == 0 {
		t.first.line, t.first.cells = t.Line, len(cells)
	}
	width, delimiter := len(t.header.Names), string(t.header.Delimiter)
	switch {
	case len(cells) < t.named:
		return fmt.Errorf("the row has %d cells but the header has %d; give it an empty cell for each value that it lacks", len(cells), t.named)
	case slices.ContainsFunc(cells[min(width, len(cells)):], filled):
		return fmt.Errorf("the row has %d cells but the header has %d; quote any cell that holds a %q", len(cells), width, t.header.Delimiter)
	case len(cells) != t.first.cells && max(len(cells), t.first.cells) > width:
		return fmt.Errorf("the row has %d cells but line %d has %d, and the header %d; quote any cell that holds a %q",
			len(cells), t.first.line, t.first.cells, width, t.header.Delimiter)
	}
	// Two stray quotation marks make one cell of all the rows between them.
	for _, cell := range t.Padded {
		if strings.Contains(cell, "\n") && strings.Count(cell, delimiter) >= t.named-1 && delimiter != " " && !t.verbatim {
			return errors.New(`a quoted cell that starts in this row holds whole rows; put a cell that starts with " in quotes, and double the " inside`)
		}
	}
	return nil
}

func newCSV(r io.Reader, delimiter rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.ReuseRecord = delimiter, -1, true
	rows.TrimLeadingSpace = delimiter != '\t' // it would swallow empty cells
	return rows
}

func filled(cell string) bool { return cell != "" }

// TrimCells removes the white space around each cell, in place.
func TrimCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	return cells
}

// rowSource gives encoding/csv what it lacks: a limit on a row, and lines that end in CR.
type rowSource struct {
	io.Reader
	since  int
	bareCR bool
}

func (s *rowSource) Read(p []byte) (int, error) {
	if s.since > MaxLine {
		return 0, fmt.Errorf("the row is longer than the limit of %d MiB; is a quote left open?", MaxLine>>20)
	}
	n, err := s.Reader.Read(p)
	s.since += n
	for i := 0; s.bareCR && i < n; i++ {
		if p[i] == '\r' {
			p[i] = '\n'
		}
	}
	return n, err
}
