package scheduler

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"
	"unicode"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// This file has what the hosts of a user's own policy share.

// String is the name that a user's policy knows the kind by.
func (k EventKind) String() string {
	return [...]string{"arrived", "removed", "started", "ended", "recalled", "members", "timer"}[k]
}

// HasJobs reports whether a job waits or is out. A user's policy begins only then, so that it
// has the same calls in the twin as on a grid that was up before its load, and its client hears all that it says.
func HasJobs(g Grid) bool { return g.WaitingCount() > 0 || len(g.Running()) > 0 }

// EventsSoFar yields events that lead from nothing to the grid as it is, for a policy that has just begun.
func EventsSoFar(g Grid) iter.Seq[Event] {
	return func(yield func(Event) bool) {
		more := yield(Event{Kind: MembersChanged})
		for _, a := range g.Running() {
			more = more && yield(Event{Kind: Started, Job: a.Job(), Attempt: a})
		}
		for job := range g.Waiting() {
			more = more && yield(Event{Kind: Arrived, Job: job})
		}
	}
}

// StartAt is Start or, if a PE is named, StartOn.
func StartAt(g Grid, job Job, children []*Child, pe string) error {
	if pe == "" {
		return g.Start(job, children...)
	}
	if len(children) != 1 {
		return errors.New("a PE can be named only with one child")
	}
	place, found := grid.FindPE(children[0].PEs, pe)
	if !found {
		return fmt.Errorf("%.100q is not a PE of %s", pe, children[0].Name)
	}
	return g.StartOn(job, children[0], place)
}

// Reasons holds what a policy has said of why jobs wait, by their Serial.
type Reasons map[uint64]Reason

// Reason is what Explain returns.
type Reason struct {
	Text     string
	Reserved float64
}

// Give keeps the reason for a job, if it waits.
func (r *Reasons) Give(job Job, text string, reserved float64) {
	if *r == nil {
		*r = Reasons{}
	}
	if job.Held() {
		(*r)[job.Serial()] = Reason{Clip(text, 200), reserved}
	}
}

// For answers Explain.
func (r *Reasons) For(job Job) (text string, reserved float64) {
	if reason, given := (*r)[job.Serial()]; given {
		return NotStarted + ": " + reason.Text, reason.Reserved
	}
	return NotStarted, math.Inf(1)
}

// Notify forgets the reason for a job that waits no more.
func (r *Reasons) Notify(e Event) {
	if len(*r) > 0 && (e.Kind == Started || e.Kind == Removed) {
		delete(*r, e.Job.Serial())
	}
}

// Clip makes a policy's text fit for a message and a terminal: valid UTF-8 of
// about so many bytes at most, with no control characters but newlines and tabs.
func Clip(text string, size int) string {
	if len(text) > size {
		text = text[:size] + "..."
	}
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) && c != '\n' && c != '\t' {
			return ' '
		}
		return c
	}, text)
}
