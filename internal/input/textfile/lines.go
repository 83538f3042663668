package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

var errLong = fmt.Errorf("the line is longer than the limit of %d MiB", MaxLine>>20)

// Lines reads lines that end in LF, CRLF, CR or nothing, and counts them.
type Lines struct {
	Number  int // of the current line, from 1
	scanner *bufio.Scanner
}

// NewLines reads decoded text.
func NewLines(r io.Reader) *Lines {
	s := bufio.NewScanner(r)
	s.Buffer(make([]byte, 64<<10), MaxLine)
	s.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		// What a failed read leaves is half a line, not a last line.
		return splitLine(data, atEOF && s.Err() == nil)
	})
	return &Lines{scanner: s}
}

// Next moves to the next line. When it returns false, ask Err.
func (l *Lines) Next() bool {
	l.Number++
	return l.scanner.Scan()
}

// Bytes is the line without its ending. It lasts until the next call of Next.
func (l *Lines) Bytes() []byte { return l.scanner.Bytes() }

// Err is what stopped the reading at line Number, or nil at the end of the text.
func (l *Lines) Err() error {
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return errLong
	}
	return l.scanner.Err()
}

func splitLine(data []byte, atEOF bool) (int, []byte, error) {
	i := bytes.IndexAny(data, "\r\n")
	switch {
	case i < 0 && atEOF && len(data) > 0:
		return len(data), data, nil
	case i < 0, data[i] == '\r' && i+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[i:], []byte("\r\n")):
		return i + 2, data[:i], nil
	}
	return i + 1, data[:i], nil
}
