package textfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// TableFile reads a file that is one table, whose columns are known by name.
type TableFile struct {
	IsHeader func(names []string) bool
	NoHeader error // for a file in which IsHeader accepts no line
	// Verbatim says that a program quoted the cells, so that spaces and line breaks in them are meant.
	Verbatim bool

	line    int
	numbers Numbers
}

// Header finds the table's header in the start of a file.
func (f *TableFile) Header(head []byte) (Header, bool) {
	header, score := FindHeader(head, func(h Header) int {
		if f.IsHeader(h.Names) {
			return 1
		}
		return 0
	})
	return header, score > 0
}

// Read calls start with the columns' names, and then row with the cells of each row, until that
// returns an error. An io.EOF only ends the reading. Other errors come back with the file and the line.
func (f *TableFile) Read(path string, start func(names []string), row func(cells []string) error) error {
	file, err := Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	if err := f.rows(bufio.NewReaderSize(file, 64<<10), start, row); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s:%d: %w", path, max(f.line, 1), err)
	}
	return nil
}

func (f *TableFile) rows(text *bufio.Reader, start func([]string), row func([]string) error) error {
	head, err := Peek(text, text.Size())
	if err != nil {
		return err
	}
	header, found := f.Header(head)
	if !found {
		return f.NoHeader
	}
	start(header.Names)
	f.numbers.Semicolons = header.Delimiter == ';'
	table, err := NewTable(text, header)
	if err != nil {
		return err
	}
	table.verbatim = f.Verbatim
	for {
		cells, err := table.Next()
		if f.line = table.Line; errors.Is(err, io.EOF) {
			f.line, err = f.numbers.Check()
			return err
		} else if err != nil {
			return err
		}
		if f.Verbatim {
			cells = table.Padded
		}
		if err := row(cells); err != nil {
			return err
		}
	}
}

// Number reads a cell of the current row.
func (f *TableFile) Number(cell string) (float64, error) { return f.numbers.Parse(cell, f.line) }
