package trace

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

var dashes = pattern.Lazy(`-+`)

// isRuled reports whether dashes under the names show where each column stands, as in sacct's default output.
func isRuled(h textfile.Header) bool {
	return h.Delimiter == ' ' && strings.Trim(h.Below, "- ") == "" && len(strings.Fields(h.Below)) == len(h.Names)
}

// ruledRows cuts each line at the gaps between the dashes.
type ruledRows struct {
	*table
	lines    *textfile.Lines
	header   textfile.Header
	spans    [][]int
	cells    []string
	cutUsers bool
}

func (t *table) newRuledRows(r io.Reader, h textfile.Header) rows {
	s := &ruledRows{table: t, lines: textfile.NewLines(r), header: h, spans: dashes().FindAllStringIndex(h.Below, -1), cells: make([]string, len(h.Names))}
	return s.next
}

var errUnaligned = errors.New("the row does not line up with the dashes under the header; from sacct, use --parsable2")

func (s *ruledRows) next() ([]string, error) {
	line, err := s.nextLine(s.lines, s.header)
	for err == nil && strings.Trim(line, "- ") == "" {
		line, err = s.nextLine(s.lines, s.header)
	}
	if err != nil {
		return nil, err
	}
	part := func(from, to int) string { return strings.TrimSpace(line[min(from, len(line)):min(to, len(line))]) }
	from := 0
	for i, span := range s.spans {
		if part(from, span[0]) != "" {
			return nil, errUnaligned
		}
		s.cells[i], from = part(span[0], span[1]), span[1]
	}
	if part(from, len(line)) != "" {
		return nil, errUnaligned
	}
	for r, columns := range s.layout {
		// Editors strip the spaces that end a line, but no job lacks these.
		if len(columns) > 0 && (role(r) <= processors || role(r) == id) && len(line) <= s.spans[columns[0].place][0] {
			return nil, errUnaligned
		}
		for i := range columns {
			if err := s.checkTruncated(&columns[i], i == 0); err != nil {
				return nil, err
			}
		}
	}
	return s.cells, nil
}

// checkTruncated deals with a cell that ends in +, which is how sacct marks what did not fit.
func (s *ruledRows) checkTruncated(c *column, best bool) error {
	cell := s.cells[c.place]
	switch {
	case !strings.HasSuffix(cell, "+") || c.role == id || roles[c.role].extra:
		return nil
	case c.role == user:
		if !s.cutUsers {
			s.note("sacct cut users' names short, such as %s, so several may count as one; --parsable2 keeps them whole", textfile.Quote(cell))
		}
		s.cutUsers = true
		return nil
	}
	whole := cell[:max(strings.LastIndexByte(cell, ','), 0)] // the items of a list that did fit
	if s.cells[c.place] = whole; best && c.role != memory && (c.pick == nil || c.pick(whole) == "") {
		return fmt.Errorf("column %s: sacct cut %s short; run it with --parsable2", textfile.Quote(c.name), textfile.Quote(cell))
	}
	return nil
}
