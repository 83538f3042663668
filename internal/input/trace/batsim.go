package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gridrig/gridrig/internal/input/textfile"
)

// maxValue bounds one job or profile, or any other member of a Batsim workload, in bytes.
const maxValue = 64 << 20

// batsim streams a workload. Profiles may follow the jobs that name them, so
// jobs wait, in blocks, until the end of the file.
type batsim struct {
	*builder
	json     textfile.JSON
	waiting  []*[blockSize]batsimJob
	count    int
	profiles profiles
}

type batsimJob struct {
	submit, processors, walltime float64
	id                           string
	bad                          error
	profile, user, line          uint32
}

func (b *builder) readBatsim(r io.Reader) error {
	source := &lineCounter{Reader: r, line: 1}
	w := batsim{builder: b, profiles: profiles{index: map[textfile.Scalar]uint32{}}}
	w.json = textfile.JSON{Decoder: json.NewDecoder(source), Locate: func() { b.line = source.lineAt(w.json.InputOffset()) }}
	err := w.json.Object("a Batsim workload in JSON", func(key string) error {
		switch key {
		case "jobs":
			return w.readJobs()
		case "profiles":
			return w.json.Object("profiles", w.readProfile)
		}
		return w.json.Decode(new(json.RawMessage))
	})
	if err == nil && w.json.More() {
		w.json.Locate()
		err = errors.New("more follows the end of the workload")
	}
	if err != nil {
		return textfile.ExplainJSON(err)
	}
	if w.count == 0 {
		b.line = 0
		return errors.New(`a Batsim workload has a list of "jobs", and this JSON has none`)
	}
	return w.resolve()
}

func (w *batsim) readJobs() error {
	var j struct{ ID, Subtime, Res, Walltime, Profile, User, UID textfile.Scalar }
	return w.json.List("jobs", func() error {
		j.ID, j.Subtime, j.Res, j.Walltime, j.Profile, j.User, j.UID = "", "", "1", "-1", "", "", ""
		if err := w.json.Decode(&j); err != nil {
			return err
		}
		if j.Subtime == "" || j.Profile == "" {
			return errors.New(`a job of a Batsim workload needs a "subtime" and a "profile"; from Slurm, give the output of ` + sacctCommand)
		}
		job := batsimJob{id: string(j.ID), profile: w.profiles.find(j.Profile), line: uint32(w.line)}
		number := func(name string, text textfile.Scalar) float64 {
			x, err := w.numbers.Parse(string(text), w.line)
			if err == nil && name == "res" && x != math.Trunc(x) {
				err = fmt.Errorf("%s is not a whole number", textfile.Quote(string(text)))
			}
			if err != nil && job.bad == nil {
				job.bad = fmt.Errorf("%s: %w", name, err)
			}
			if err != nil || x < 0 {
				return math.NaN()
			}
			return x
		}
		job.submit, job.processors, job.walltime = number("subtime", j.Subtime), number("res", j.Res), number("walltime", cmp.Or(j.Walltime, "-1"))
		var err error
		if job.user, err = w.user(string(cmp.Or(j.User, j.UID))); err != nil {
			return err
		}
		if w.count == MaxRecords {
			return fmt.Errorf("the workload is over the limit of %d jobs", MaxRecords)
		}
		if w.count%blockSize == 0 {
			w.waiting = append(w.waiting, new([blockSize]batsimJob))
		}
		w.waiting[w.count/blockSize][w.count%blockSize] = job
		w.count++
		return nil
	})
}

func (w *batsim) readProfile(name string) error {
	var spec profileSpec
	err := w.json.Decode(&spec)
	if err == nil {
		err = w.profiles.define(textfile.Scalar(name), &spec)
	}
	if err != nil {
		return fmt.Errorf("profile %s: %w", textfile.Quote(name), textfile.ExplainJSON(err))
	}
	return nil
}

// resolve gives each job its profile's work, once it is known whether lengths are seconds or MI.
func (w *batsim) resolve() error {
	var delays, flops bool
	partial := 0
	for i := range w.count {
		j := &w.waiting[i/blockSize][i%blockSize]
		w.line = int(j.line)
		work, err := w.profiles.work(j.profile, 0)
		if err != nil {
			return err
		}
		delays, flops = delays || work.seconds > 0, flops || work.each+work.shared > 0
		if work.opaque && work.seconds+work.each+work.shared > 0 {
			partial++
		}
	}
	if partial > 0 {
		w.note("jobs whose sequences keep their delays and flops, but not their I/O, messages or MPI traces: %d", partial)
	}
	if w.log.InMI = flops; flops {
		w.note("a million flops count as 1 MI; communication between a job's processors is left out")
		if delays && !(w.ReferenceMIPS > 0) {
			w.line = 0
			return errors.New("some profiles give seconds and others flops; a reference speed (reference_mips) is needed to join them")
		}
	}
	for i := range w.count {
		j := w.waiting[i/blockSize][i%blockSize]
		if i%blockSize == blockSize-1 {
			w.waiting[i/blockSize] = nil
		}
		w.line = int(j.line)
		work := w.profiles.all[j.profile].work
		rec := record{values: allUnknown, user: w.names[j.user], id: j.id, bad: j.bad}
		v := &rec.values
		if v[submit], v[runTime], v[processors], v[estimate] = j.submit, work.seconds, j.processors, j.walltime; flops {
			v[mi] = work.seconds*w.ReferenceMIPS + (work.each+work.shared/positiveOr(j.processors, 1))/1e6
		}
		switch {
		case j.bad != nil:
			rec.skip = "a bad value"
		case rec.length() == 0 && work.opaque:
			rec.skip = "a profile that gives neither a delay nor flops"
		case rec.length() == 0:
			rec.skip = noRunTime
		}
		if err := w.add(&rec); err != nil {
			return err
		}
	}
	return nil
}

// lineCounter holds what the decoder has read ahead, to turn its offsets into lines.
type lineCounter struct {
	io.Reader
	ahead  bytes.Buffer
	offset int64
	line   int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if c.ahead.Len() > maxValue {
		return 0, fmt.Errorf("one value is over the limit of %d MiB", maxValue>>20)
	}
	n, err := c.Reader.Read(p)
	c.ahead.Write(p[:n])
	return n, err
}

// lineAt is the line of the first value from offset on. Offsets must not fall.
func (c *lineCounter) lineAt(offset int64) int {
	c.line += bytes.Count(c.ahead.Next(int(offset-c.offset)), []byte("\n"))
	c.offset = offset
	ahead := c.ahead.Bytes()
	gap := len(ahead) - len(bytes.TrimLeft(ahead, ", \t\r\n"))
	return c.line + bytes.Count(ahead[:gap], []byte("\n"))
}
