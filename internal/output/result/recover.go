package result

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/model/theory"
	"github.com/gridrig/gridrig/internal/output/rows"
)

// Recover finishes the folder of a run or a recording that was killed outright, from the
// rows that had reached the disk. It reports whether it did, and leaves any other folder alone.
func Recover(dir string) (bool, error) {
	lock, err := os.OpenFile(filepath.Join(dir, startFile), os.O_RDWR, 0)
	if IsFolder(dir) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		_ = lock.Close() // it may be nil
		return false, nil
	}
	if err != nil {
		return false, exit.Input(err)
	}
	defer func() { _ = lock.Close() }()
	if errors.Is(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return false, exit.Input(fmt.Errorf("the run in %s is still going on; its report comes when it ends", dir))
	}
	start, err := loadSummary(lock.Name())
	if err != nil {
		return false, err
	}
	for _, name := range []string{JobsFile, AttemptsFile, WorkflowsFile, TasksFile} {
		path := filepath.Join(dir, name)
		if err = dropTornRow(path + outfile.Partial); err == nil {
			err = os.Rename(path+outfile.Partial, path)
		}
		// A file may be whole already, and only a run that had workflows has the last two.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}
	if _, err := os.Stat(filepath.Join(dir, JobsFile)); err != nil {
		return false, exit.Input(fmt.Errorf("the run in %s was killed, and under --summary-only it kept no rows to finish it from", dir))
	}
	log := filepath.Join(dir, eventLogFile)
	if err := dropTornRow(log); err != nil {
		return false, exit.Input(err)
	}
	r, err := replayRows(dir, start, Setup{Dir: dir, SummaryOnly: true, recovering: true}, rows.Read(log, rows.Event))
	if err != nil {
		return false, err
	}
	s := r.finishAs(start)
	s.Killed = true
	return true, r.Close(s)
}

// dropTornRow cuts off a last row that was only partly written.
func dropTornRow(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	reader := csv.NewReader(f)
	reader.ReuseRecord, reader.FieldsPerRecord = true, -1
	var before, end int64
	for _, err = reader.Read(); err == nil; _, err = reader.Read() {
		before, end = end, reader.InputOffset()
	}
	if info, statErr := f.Stat(); statErr != nil || reader.InputOffset() < info.Size() {
		return statErr // damage in the middle is for the reader to name
	}
	last := make([]byte, 1)
	if _, err := f.ReadAt(last, end-1); err != nil || last[0] != '\n' {
		end = before
	}
	return os.Truncate(path, end)
}

// replayRows feeds the rows of a folder, whose summary is head, to a new Recorder.
func replayRows(dir string, head *Summary, setup Setup, events iter.Seq2[*grid.Event, error]) (_ *Recorder, err error) {
	if setup.Scenario, err = scenario.Load(filepath.Join(dir, ScenarioFile), nil); err != nil {
		return nil, err
	}
	setup.Mode, setup.Recording, setup.Theory, setup.Workload = head.Mode, head.Recording, head.Theory, &workload.Workload{Batch: head.Workload.Batch}
	if t := head.Theory; setup.Window != nil { // what theory found of the whole run need not hold in a part of it
		setup.Theory = theory.Answer{Stable: true, Unproven: true, InfiniteMean: t.InfiniteMean, Sites: t.Sites, Note: "in a window it speaks only of each phase"}
	}
	if w := setup.Scenario.Workload; w.Trace == nil && w.ETC == nil && !w.HasWorkflows() { // theory needs the load, and applies only to generated jobs
		if setup.Workload, err = workload.New(setup.Scenario); err != nil {
			return nil, err
		}
	}
	setup.Workload.Warmup, setup.Workload.Notes = head.Workload.Warmup, nil
	r, err := NewRecorder(setup)
	if err != nil {
		return nil, err
	}
	if setup.Window != nil {
		r.activity = newActivity(*setup.Window, head.Duration, setup.Scenario.Policy.Discipline.Preempts())
	}
	if err = r.readRows(dir, head, events); err != nil {
		r.Discard()
	}
	return r, err
}

func (r *Recorder) readRows(dir string, head *Summary, events iter.Seq2[*grid.Event, error]) error {
	from, to := r.setup.Window.Start(), r.setup.Window.end()
	for e, err := range events {
		if err != nil {
			return err
		}
		if e.Time < to {
			r.Event(*e)
		}
	}
	next, stop := iter.Pull2(Attempts(dir))
	defer stop()
	attempt, attemptErr, more := next()
	messages := map[uint64]bool{}
	leads := func(group uint64) bool {
		seen := messages[group]
		if head.Policy.Plans { // otherwise each job is a message of its own
			messages[group] = true
		}
		return !seen
	}
	var above grid.Record
	ended := false
	for j, err := range Jobs(dir) {
		if err != nil {
			return err
		}
		if j.Index < above.Index && j.Arrival < above.Arrival && !head.Recording {
			return exit.Input(fmt.Errorf("%s has been sorted, for job %d stands below job %d; sort it by its first column again", filepath.Join(dir, JobsFile), j.Index, above.Index))
		}
		above.Index, above.Arrival, ended = j.Index, j.Arrival, ended || j.Arrival >= to
		if r.activity != nil {
			r.activity.add(j)
		}
		hasHistory := j.Attempts > 1 || j.Status != grid.Done
		for ; more && attemptErr == nil && hasHistory && attempt.Job == j.Index && len(j.History) < j.Attempts; attempt, attemptErr, more = next() {
			j.History = append(j.History, attempt.Attempt)
		}
		switch {
		case attemptErr != nil:
			return attemptErr
		case ended:
			continue
		case j.Arrival < from:
			r.setup.Workload.Warmup = max(0, r.setup.Workload.Warmup-1)
			continue
		}
		j.Leads = j.Attempts > 0 && leads(j.Group)
		for i := range j.History {
			j.History[i].Leads = j.Leads || j.History[i].Outcome != grid.Finished && !head.Policy.Plans
		}
		j.Busy = j.Service
		for _, name := range j.AllPEs() {
			j.Cost += j.Busy * r.pe(name).Price
		}
		r.Job(j)
	}
	return nil
}

// finishAs sums up rows that another process wrote, and keeps what its summary says of the run.
func (r *Recorder) finishAs(head *Summary) *Summary {
	s := r.Finish()
	s.Version, s.Host, s.Burn, s.Policy.Plans = head.Version, head.Host, head.Burn, head.Policy.Plans
	s.Notes = append(slices.Clip(head.Notes), "these figures were worked out again from the stored rows, which give a job's service as its busy time and have no groups for lost attempts")
	return s
}
