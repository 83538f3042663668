// Package trace reads job logs: the Standard and Grid Workloads Formats,
// Batsim's JSON, PBS accounting logs, and tables in several dialects.
package trace

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/gridrig/gridrig/internal/input/textfile"
)

// Limits on a log.
const (
	MaxRecords = 50_000_000
	MaxUsers   = 100_000
	MaxSplit   = 1_000_000     // jobs that one record may be split into
	MaxJobs    = 1_000_000_000 // after splitting

	HeadSize = 256 << 10 // bytes within which a format must show itself
)

// What becomes of a job of p processors.
const (
	Split = "split" // p jobs
	Merge = "merge" // one job, p times as long
	Skip  = "skip"
	Rigid = "rigid" // one job of width p
)

// Format is a kind of log.
type Format string

// The formats that are read.
const (
	SWF    Format = "SWF"
	GWF    Format = "GWF"
	Batsim Format = "Batsim JSON"
	PBS    Format = "PBS accounting log"

	// The dialects of tables.
	CSV       Format = "CSV"
	Results   Format = "gridrig's jobs.csv"
	Sacct     Format = "Slurm's sacct"
	SlurmCSV  Format = "CSV with Slurm's columns"
	BatsimCSV Format = "Batsim's jobs CSV"
	OAR       Format = "OAR's table of jobs"
)

// IsTable reports whether f is a dialect of tables.
func (f Format) IsTable() bool { return !slices.Contains([]Format{SWF, GWF, Batsim, PBS}, f) }

// Options choose among a log's jobs. The zero value takes all and splits parallel ones.
type Options struct {
	Parallel string

	// First and Last are the places of job records in the file, from 1 and
	// inclusive. From and To are seconds after the earliest submission, To
	// being left out. Zero leaves an end open.
	First, Last int64
	From, To    float64

	// StopAfter, if not zero, ends the reading after so many records. It is the
	// caller's own bound, so a shorter log is no cause for a note, as it is with Last.
	StopAfter int64

	// ReferenceMIPS turns run times into MI.
	ReferenceMIPS float64

	// Columns says what a table's columns mean. A key is a role, perhaps with a unit, such as
	// runtime or submit_ms. Its value is a column's name, its number from 1, or "none".
	Columns map[string]string

	// Dependencies says that the caller follows Entry.After, so no note says that it is ignored.
	Dependencies bool
}

// Check reports options that mean nothing.
func (o Options) Check() error {
	switch {
	case !slices.Contains([]string{"", Split, Merge, Skip, Rigid}, o.Parallel):
		return fmt.Errorf("parallel is split, merge, skip or rigid, not %q", o.Parallel)
	case o.First < 0 || o.Last < 0 || o.Last > 0 && o.Last < o.First:
		return fmt.Errorf("the range of jobs %d to %d is empty; jobs count from 1", o.First, o.Last)
	case !(o.From >= 0 && o.To >= 0) || o.To > 0 && o.To <= o.From:
		return fmt.Errorf("the range of time from %v s to %v s is empty; time counts from the first submission", o.From, o.To)
	}
	_, err := parseColumns(o.Columns)
	return err
}

// Read reads the log at path.
func Read(path string, o Options) (*Log, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return Parse(f, path, o)
}

// Parse reads a log from r. The name is for messages; the content tells the format.
func Parse(r io.Reader, name string, o Options) (*Log, error) {
	text, err := textfile.Decode(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if err := o.Check(); err != nil {
		return nil, err
	}
	b := newBuilder(o)
	err = b.read(bufio.NewReaderSize(text, HeadSize), name)
	if err == nil || errors.Is(err, errEnough) {
		b.line, err = b.numbers.Check()
	}
	if err == nil {
		err = b.checkBadValues()
	}
	if err == nil {
		err = b.finish()
	}
	switch {
	case err == nil:
		return b.log, nil
	case b.line > 0:
		return nil, fmt.Errorf("%s:%d: %w", name, b.line, err)
	}
	return nil, fmt.Errorf("%s: %w", name, err)
}

func (b *builder) read(r *bufio.Reader, name string) error {
	head, err := textfile.Peek(r, HeadSize)
	if err != nil {
		return err
	}
	found := detect(head, name, b.given)
	switch b.log.Format = found.format; {
	case len(bytes.TrimSpace(head)) == 0:
		return errors.New("the file is empty")
	case found.dialect != nil:
		return b.readTable(r, found.dialect, found.header)
	case found.format == "":
		return errors.New("this is not a log that gridrig knows: SWF or GWF (18 or more fields a line), Batsim JSON, a PBS accounting log, " +
			"or a table with a header; for a table with none, give its columns by number, as in " + lineToAdd(runTime, "4"))
	case len(b.given) > 0:
		return fmt.Errorf("columns are given, but this is %s and not a table with those names", found.format)
	case found.format == Batsim:
		return b.readBatsim(r)
	}
	return b.readSWF(r, found.header)
}
