// Package outfile writes output so that nothing is overwritten or left half written.
package outfile

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/gridrig/gridrig/internal/base/exit"
)

// Partial ends the name of a file until all of it is written.
const Partial = ".partial"

// PrepareDir creates a folder for results. It may exist if it is empty.
func PrepareDir(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return exit.Input(fmt.Errorf("cannot make the folder for results: %w", err))
	}
	entries, err := os.ReadDir(dir)
	if err == nil && len(entries) > 0 {
		err = fmt.Errorf("%s is not empty; give --out a new or empty folder, so that no results are overwritten", dir)
	}
	return exit.Input(err)
}

// Write writes a file that appears whole or not at all.
func Write(path string, data []byte) error {
	return Stream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Stream is Write for a text that is made as it is written.
func Stream(path string, write func(io.Writer) error) error {
	file, err := os.Create(path + Partial)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(file), file.Close()); err == nil {
		err = os.Rename(path+Partial, path)
	}
	if err != nil {
		_ = os.Remove(path + Partial) // the write's error is the one to report
	}
	return err
}

// WriteJSON is Write for a value as indented JSON.
func WriteJSON[T any](path string, value T) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return Write(path, append(data, '\n'))
}

// WriteCSV is Write for a table.
func WriteCSV(path string, rows [][]string) error {
	return Stream(path, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}
