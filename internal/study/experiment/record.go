package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/engine/client"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/output/result"
	"github.com/gridrig/gridrig/internal/study/driver"
	"github.com/gridrig/gridrig/internal/study/recording"
	"github.com/gridrig/gridrig/internal/study/verdict"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const clockNote = "this is a recording, so each job is timed at its LGM, from acceptance to result; " +
	"a client also counts the way there and back, and any time for which it could not reach the LGM"

// RecordOptions describe a recording.
type RecordOptions struct {
	Dir      string        // which must hold no results
	For      time.Duration // 0 for as long as the context lasts
	Progress io.Writer     // may be nil
	Started  func()        // called once no job can be missed any more
}

type recordedRun struct {
	Running
	RecordOptions
	judged
}

// Record follows a grid that is up, offers no load, and writes a result folder. A
// recording that fails once it has started returns its summary and the error.
func Record(ctx context.Context, lgms []*client.LGM, options RecordOptions) (*result.Summary, error) {
	r := &recordedRun{Running: Running{LGMs: lgms}, RecordOptions: options, judged: judged{display: newDisplay(cmp.Or(options.Progress, io.Discard), -1)}}
	after := context.WithoutCancel(ctx)
	outcome, err := recording.Follow(ctx, recording.Options{
		LGMs: lgms, For: options.For, Progress: r.display.progress,
		Begin: func(states []*pb.GridState) (driver.Sink, error) { return &r.judged, r.begin(after, states) },
	})
	r.display.flush()
	r.display.clear()
	if r.Recorder == nil {
		return nil, err
	}
	defer r.Discard()

	summary := r.Finish()
	_ = r.concludePolicy(summary, driver.Outcome{}) // the summary says so, but the recording itself has not failed
	share, burnNote := burnOf(r.States)
	summary.Burn, summary.Notes = &share, append(summary.Notes, recordingNotes(outcome, len(r.LGMs), burnNote)...)
	if err != nil {
		summary.Notes = append(summary.Notes, "the recording stopped early: "+err.Error())
	}
	// The twin reads its jobs from the folder, so that is completed first.
	if closeErr := r.Close(summary); closeErr != nil {
		return nil, errors.Join(err, closeErr)
	}
	err = errors.Join(err, r.conclude(after, summary))
	printNotes(r.display.to, summary.Notes)
	return summary, err
}

func (r *recordedRun) begin(ctx context.Context, states []*pb.GridState) error {
	r.States = states
	g, err := r.Grid()
	if err != nil {
		return err
	}
	sc, err := scenario.ParseOnto("recording", []byte("name: recording\nworkload: {rate: 1, jobs: 1, length: 1}"), nil, &g)
	if err != nil {
		return err
	}
	r.Adopt(sc)
	sc.Seed, sc.Policy = states[0].Policy.Seed, r.Policy()
	sc.Notes = append(sc.Notes, clockNote)
	if r.Recorder, err = result.NewRecorder(result.Setup{Dir: r.Dir, Mode: result.Real, Scenario: sc, Recording: true}); err != nil {
		return err
	}
	r.judge = verdict.New(sc, 0, false)
	r.judge.SetIdleRoundTrip(r.LGMs[0].GridRoundTrip(ctx, states[0]))
	driver.AnnounceNodes(&r.judged, sc)
	r.Started()
	return nil
}

// conclude adds the verdict, observed.yaml and its twin to a folder that is otherwise whole.
func (r *recordedRun) conclude(ctx context.Context, summary *result.Summary) error {
	m := Measured{Dir: r.Dir, Summary: summary, Judge: r.judge, Circumstances: verdict.Circumstances{AlreadyUp: true}}
	var err error
	if m.Scenario, err = storedScenario(r.Dir, summary); err == nil && summary.Jobs.Submitted > 0 {
		// A run that starts on the grid gives it the run's own seed, and no event says so.
		if state, err := r.LGMs[0].Describe(ctx); err == nil && state.Policy.Seed != m.Scenario.Seed {
			summary.Notes = append(summary.Notes, fmt.Sprintf("the grid's seed changed from %d to %d during the recording, and the twin has the later one", m.Scenario.Seed, state.Policy.Seed))
			m.Scenario.Seed = state.Policy.Seed
		}
		m.Workload, err = workload.New(m.Scenario)
	}
	if err == nil {
		err = Conclude(ctx, m)
	}
	return errors.Join(err, outfile.Stream(filepath.Join(r.Dir, result.SummaryFile), summary.WriteJSON))
}

func recordingNotes(o recording.Outcome, lgms int, burnNote string) (notes []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	note(burnNote != "", "%s", burnNote)
	note(o.Earlier > 0, "the grid already had %s at the start, which delayed the first recorded jobs and which these results and the twin leave out", figure.Count(o.Earlier, "job"))
	note(o.Lost > 0, "%s failed because the LGM restarted without them; the page's steady load is never in the journal", figure.Count(o.Lost, "job"))
	note(o.SkippedJobs+o.SkippedEvents > 0, "the recorder fell behind or was cut off, and missed %d jobs and %d events; raise the LGM's --keep-jobs", o.SkippedJobs, o.SkippedEvents)
	note(o.Simplified > 0, "%s had parents or times of their own, which the twin lacks: it runs each from its arrival, for MI / MIPS", figure.Count(o.Simplified, "job"))
	note(lgms > 1, "jobs.csv does not say which LGM accepted a job, so in the twin they all arrive at the first")
	return notes
}
