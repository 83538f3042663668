// Package rows writes and reads the CSV files of results. One function lists a file's
// columns, and serves for its header, its writer and its reader. New columns go last.
package rows

import (
	"cmp"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/stats"
)

// Job lists the columns of a run's jobs.csv.
func Job(r *Row, j *grid.Record) { job(r, j, nil) }

// KeyedJob is a job as an LGM keeps it, with the key that its submitter gave it.
type KeyedJob struct {
	grid.Record
	Key string
}

// LGMJob lists the columns of the jobs.csv that an LGM serves, where jobs go by ID and may still be open.
func LGMJob(r *Row, j *KeyedJob) { job(r, &j.Record, &j.Key) }

func job(r *Row, j *grid.Record, key *string) {
	// A job that was ended at its requested time has failed, but it ran.
	inRun, ran := key == nil, j.Status == grid.Done || j.Status == grid.Failed && j.Outcome == grid.Finished
	if inRun {
		count(r, "job", &j.Index)
	} else {
		r.hex("job", j.ID)
	}
	r.text("user", &j.User)
	r.float("mi", &j.MI)
	r.float("arrival_s", &j.Arrival)
	place(r, &j.Attempt)
	r.optional("wait_s", &j.Wait, ran)
	r.optional("service_s", &j.Service, ran)
	r.optional("cpu_s", &j.CPU, ran)
	timed := r.optional("response_s", &j.Response, ran)
	count(r, "attempts", &j.Attempts)
	status, reason := j.Status, j.Reason
	if inRun {
		optionalCount(r, "group", &j.Group, j.Attempts > 0)
		status, reason = ending(j)
	}
	r.text("status", (*string)(&status))
	if r.reading {
		j.Status = status
		if final, _ := ending(j); final != status {
			r.fail("done, rejected, failed or unfinished")
		} else if status == grid.Done && !timed {
			r.fail("possible with no response_s")
		} else if status == grid.Failed && timed {
			j.Outcome = grid.Finished
		}
	}
	count(r, "input", &j.Input)
	count(r, "output", &j.Output)
	count(r, "memory", &j.Memory)
	switch {
	case !inRun:
		r.text("key", key)
	case r.reading:
		r.text("reason", &j.Reason)
	default:
		r.text("reason", &reason)
	}
	r.text("source_id", &j.SourceID)
	width := max(j.Width, 1)
	if count(r, "width", &width); r.reading && width > 1 {
		j.Width = width
	}
	allPEs(r, &j.Attempt)
	r.optional("deadline_s", &j.Deadline, j.Deadline > 0)
	r.signed("priority", &j.Priority)
	r.optional("estimate_mi", &j.Estimate, j.Estimate > 0)
}

// ending gives one of the four statuses that a run's results know, and the reason for it.
func ending(j *grid.Record) (grid.Status, string) {
	switch j.Status {
	case grid.Done:
		return grid.Done, ""
	case grid.Rejected, grid.Failed:
		return j.Status, j.Reason
	case grid.Cancelled:
		return grid.Failed, cmp.Or(j.Reason, string(grid.Cancelled))
	}
	return grid.Unfinished, j.Reason
}

func place(r *Row, a *grid.Attempt) {
	site, pe := grid.SplitName(a.PE)
	site = cmp.Or(site, a.Site)
	r.text("site", &site)
	r.text("pe", &pe)
	if r.reading {
		if a.Site = site; pe != "" {
			a.PE = site + "/" + pe
		}
	}
}

// allPEs is the full names of an attempt's PEs, separated by spaces.
func allPEs(r *Row, a *grid.Attempt) {
	names := a.PE
	if len(a.PEs) > 0 {
		names = strings.Join(a.PEs, " ")
	}
	if r.text("pes", &names); r.reading && strings.Contains(names, " ") {
		a.PEs = strings.Fields(names)
	}
}

// JobAttempt is a row of attempts.csv. An attempt that had not ended has no Outcome.
type JobAttempt struct {
	Job uint64
	grid.Attempt
}

// Attempt lists the columns of attempts.csv.
func Attempt(r *Row, a *JobAttempt) {
	count(r, "job", &a.Job)
	count(r, "attempt", &a.Number)
	place(r, &a.Attempt)
	r.float("sent_s", &a.Sent)
	r.optional("ended_s", &a.Ended, a.Outcome != "")
	outcome := cmp.Or(string(a.Outcome), string(grid.Unfinished))
	if r.text("outcome", &outcome); r.reading && outcome != string(grid.Unfinished) {
		a.Outcome = grid.Outcome(outcome)
	}
	r.float("work_lost_s", &a.WorkLost)
	r.text("via", &a.Via)
	allPEs(r, &a.Attempt)
	copies := 0
	if a.Copy {
		copies = 1
	}
	if count(r, "copy", &copies); r.reading {
		a.Copy = copies > 0
	}
}

// Event lists the columns of events.csv.
func Event(r *Row, e *grid.Event) {
	r.float("time_s", &e.Time)
	r.text("node", &e.Node)
	r.text("event", &e.Kind)
	r.text("detail", &e.Detail)
	r.optional("value", &e.Value, e.Value != 0)
	r.text("lgm", &e.LGM)
}

// Slice lists the columns of timeline.csv.
func Slice(r *Row, s *stats.Slice) {
	r.float("from_s", &s.From)
	r.float("to_s", &s.To)
	count(r, "jobs", &s.Count)
	r.float("mean_response_s", &s.Mean)
	r.float("max_response_s", &s.Max)
}

// Bin lists the columns of histogram.csv.
func Bin(r *Row, b *stats.Bin) {
	r.float("from_s", &b.From)
	r.float("to_s", &b.To)
	count(r, "jobs", &b.Count)
}

// SizeClass lists the columns of slowdown.csv.
func SizeClass(r *Row, c *stats.SizeClass) {
	r.float("from_mi", &c.From)
	r.float("to_mi", &c.To)
	count(r, "jobs", &c.Count)
	r.float("mean_slowdown", &c.Mean)
}
