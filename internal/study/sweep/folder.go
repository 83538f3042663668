package sweep

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/output/result"
)

// The files of a sweep's folder. The first two are its record, and the rest are made from them.
const (
	DesignFile = "sweep.json"
	RunsFile   = "runs.jsonl"
	TableFile  = "sweep.csv"
	PointsFile = "points.csv"
	UsersFile  = "users.csv"
)

// IsFolder reports whether dir holds a sweep.
func IsFolder(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, DesignFile))
	return err == nil
}

// Load reads a sweep's folder, finished or not. Its errors are bad input.
func Load(dir string) (*Results, error) {
	path := filepath.Join(dir, DesignFile)
	data, err := result.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var design Design
	err = json.Unmarshal(data, &design)
	if err := cmp.Or(result.CheckFormat("sweep", design.Format, Format, err), design.check()); err != nil {
		return nil, exit.Input(fmt.Errorf("%s: %w", path, err))
	}
	results := newResults(design)
	path = filepath.Join(dir, RunsFile)
	if data, err = result.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r := &Record{Theory: figure.None()}
		err := json.Unmarshal(line, r)
		switch {
		case err != nil && !bytes.ContainsAny(line, "\r\n"):
			return results, nil // the sweep was killed as it wrote its last line
		case err == nil && (!design.has(r.runID) || results.records[r.runID] != nil):
			err = errors.New("it is not a run of this sweep, or is there twice")
		}
		if err != nil {
			return nil, exit.Input(fmt.Errorf("%s:%d: %w; delete the line to have its run done again", path, number, err))
		}
		results.records[r.runID] = r
	}
	return results, nil
}

// folder is a sweep's folder while runs are being added to it.
type folder struct {
	dir        string
	lock, runs *os.File
	tablesDue  time.Time
}

// openFolder starts a folder, or puts the runs that it already has into results.
func openFolder(dir string, results *Results, keepReusable func(map[runID]*Record) error) (_ *folder, err error) {
	if !IsFolder(dir) {
		if err := outfile.PrepareDir(dir); err != nil {
			return nil, err
		}
	}
	f := &folder{dir: dir}
	if f.lock, err = os.Open(dir); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = f.lock.Close() // the first error is the one to tell
		}
	}()
	if err := syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, exit.Input(fmt.Errorf("another sweep is running in %s", dir))
	}
	if IsFolder(dir) {
		old, err := Load(dir)
		if err != nil {
			return nil, err
		}
		if why := old.differs(&results.Design); why != "" {
			return nil, exit.Input(fmt.Errorf("%s holds a different sweep: %s. Give --out a new folder, or go on with that one:\n  %s",
				dir, why, figure.Label(old.Command)))
		}
		if err := keepReusable(old.records); err != nil {
			return nil, err
		}
		results.records = old.records
	}
	return f, f.start(results)
}

// differs says why the finished runs are not part of the next design. That may add
// replications or real runs, and change the baseline.
func (r *Results) differs(next *Design) string {
	switch {
	case !slices.EqualFunc(r.Keys, next.Keys, func(a, b Key) bool { return a.Name == b.Name && slices.Equal(a.Values, b.Values) }):
		return "it varies other keys or values"
	case !slices.EqualFunc(r.Points, next.Points, func(a, b Point) bool { return a.Digest == b.Digest }):
		return "the scenario, a --set or a file that it names has changed"
	case r.Windows != next.Windows:
		return "it cuts the log into other windows"
	case r.Version != next.Version:
		return "it was run by gridrig " + figure.Label(r.Version)
	}
	for at := range r.records {
		if !next.has(at) || at.Mode == result.Real && r.RealDuration != next.RealDuration {
			return "it has runs that this command does not ask for"
		}
	}
	return ""
}

// start writes the record afresh, which also drops a torn line.
func (f *folder) start(results *Results) (err error) {
	var lines bytes.Buffer
	for _, r := range results.sorted() {
		if err := json.NewEncoder(&lines).Encode(r); err != nil {
			return err
		}
	}
	if err := outfile.WriteJSON(filepath.Join(f.dir, DesignFile), results.Design); err != nil {
		return err
	}
	path := filepath.Join(f.dir, RunsFile)
	if err := outfile.Write(path, lines.Bytes()); err != nil {
		return err
	}
	f.runs, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

// add stores a run. It keeps the tables nearly current too, so that they can be read while the sweep runs.
func (f *folder) add(r *Record, results *Results) error {
	began := time.Now()
	if err := json.NewEncoder(f.runs).Encode(r); err != nil || began.Before(f.tablesDue) {
		return err
	}
	err := results.writeTables(f.dir)
	f.tablesDue = time.Now().Add(max(time.Second, 50*time.Since(began)))
	return err
}

func (f *folder) close(results *Results) error {
	return cmp.Or(f.runs.Close(), results.writeTables(f.dir), f.lock.Close())
}
