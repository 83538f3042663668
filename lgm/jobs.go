package lgm

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/daemon/journal"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

const maxKeySize = 256

// check refuses a message if any job in it is absurd.
func check(submissions []wire.Submission) error {
	for i := range submissions {
		sub := &submissions[i]
		err := sub.Job.Check()
		switch {
		case len(sub.Key) > maxKeySize:
			err = fmt.Errorf("its key has %d bytes; the limit is %d", len(sub.Key), maxKeySize)
		case !utf8.ValidString(sub.Key):
			err = errors.New("its key is not UTF-8")
		case strings.ContainsRune(sub.Key, 0):
			err = errors.New("its key holds a NUL, which no text file can")
		}
		if err != nil {
			return status.Errorf(codes.InvalidArgument, "job %d of %d: %v", i+1, len(submissions), err)
		}
	}
	return nil
}

// fits reports whether so many more jobs may be accepted now.
func (s *daemon) fits(n int) bool { return s.Core.Open()+n <= s.cfg.MaxJobs && !s.journalIsBehind() }

// unknown counts the submissions that would make new jobs.
func (s *daemon) unknown(submissions []wire.Submission) int {
	n := 0
	for i := range submissions {
		if s.store.ByKey(submissions[i].Key) == nil {
			n++
		}
	}
	return n
}

// accept enters checked submissions in the core and the store, and returns the
// job of each, which for a known key is the one it has. The caller flushes.
func (s *daemon) accept(submissions []wire.Submission) []*jobstore.Job {
	at := time.Now()
	now := s.Clock.At(at)
	jobs := make([]*jobstore.Job, len(submissions))
	for i := range submissions {
		sub := &submissions[i]
		if jobs[i] = s.store.ByKey(sub.Key); jobs[i] == nil {
			s.countJob(sub, at)
			jobs[i] = s.store.Apply(journal.Accepted(s.Core.Submit(now, &sub.Job), sub, at))
		}
	}
	return jobs
}

// acceptSealed is accept for a batch that is planned whole. It returns a job only once.
// Heartbeats wait meanwhile, so nothing here is left to grow by copying.
func (s *daemon) acceptSealed(submissions []wire.Submission) []*jobstore.Job {
	at, most := time.Now(), len(submissions)
	jobs, batch, fresh := make([]*jobstore.Job, 0, most), make([]grid.Job, 0, most), make([]*wire.Submission, 0, most)
	seen := make(map[string]bool, most)
	for i := range submissions {
		sub := &submissions[i]
		if known := s.store.ByKey(sub.Key); known != nil {
			jobs = append(jobs, known)
		} else if !seen[sub.Key] {
			s.countJob(sub, at)
			batch, fresh, seen[sub.Key] = append(batch, sub.Job), append(fresh, sub), sub.Key != ""
		}
	}
	if len(batch) > 0 {
		first := s.Core.SubmitSealed(s.Clock.At(at), batch)
		for n, sub := range fresh {
			jobs = append(jobs, s.store.Apply(journal.Accepted(first+uint64(n), sub, at)))
		}
	}
	return jobs
}

// countJob counts a job as accepted, and gives it an index if it has none.
func (s *daemon) countJob(sub *wire.Submission, at time.Time) {
	if !sub.Indexed {
		sub.Job.Index = s.nextIndex
		s.nextIndex++
	}
	s.stats.accepted(at, sub.Job.MI)
}

// finish gives a job its one result. The job's watchers get it without waiting for the disk.
func (s *daemon) finish(r *grid.Record, at time.Time) {
	if j := s.store.ByID(r.ID); j != nil {
		s.store.Apply(journal.Finished(r, j.Key, at))
	} else {
		s.finishLoad(r, at)
	}
	s.stats.ended(at, r)
	if r.Task != nil {
		s.workflows.taskEnded(r)
	}
}

// recordOf says where a job stands, on this boot's clock.
func (s *daemon) recordOf(j *jobstore.Job) *grid.Record {
	record, open := s.Core.Lookup(s.Clock.Now(), j.ID)
	if open {
		return &record
	}
	if _, err := wire.UnmarshalRecord(&record, j.Data); err != nil {
		panic(err) // gridrig encoded it, and the journal has checksums
	}
	if j.Restored {
		wire.Shift(&record, s.beforeBoot(j.At)-record.Arrival-record.Response)
	}
	return &record
}

// encodedRecord is recordOf, encoded. A finished job has it ready.
func (s *daemon) encodedRecord(j *jobstore.Job) []byte {
	if j.Open() || j.Restored {
		return wire.MarshalRecord(s.recordOf(j), j.Key)
	}
	return j.Data
}

func (s *daemon) byID(id uint64) *jobstore.Job {
	return cmp.Or(s.store.ByID(id), s.load.store.ByID(id))
}

func (s *daemon) find(query *pb.JobQuery) (*jobstore.Job, error) {
	s.store.Expire(time.Now().UnixNano())
	if j := cmp.Or(s.store.ByKey(query.GetKey()), s.byID(query.GetId())); j != nil {
		return j, nil
	}
	return nil, status.Errorf(codes.NotFound, "no such job; the last %d finished jobs are kept, for %v", s.cfg.Keep.Jobs, s.cfg.Keep.For)
}
