package client

import "github.com/gridrig/gridrig/internal/core/grid"

// closeJob notes that an open job has its record, and reports false for a repeat. A session keeps
// all of a workflow's tasks until it has every record, since an LGM that has lost one can only take it whole.
func (s *Session) closeJob(r *grid.Record) bool {
	if r.Task == nil {
		s.open.Delete(r.Index)
		return true
	}
	first := r.Index - uint64(r.Task.Place)
	ended := s.endedTasks[first]
	if ended == nil {
		ended = map[int32]bool{}
		s.endedTasks[first] = ended
	}
	if ended[r.Task.Place] {
		return false
	}
	if ended[r.Task.Place] = true; len(ended) == int(r.Task.Of) {
		for place := range ended {
			s.open.Delete(first + uint64(place))
		}
		delete(s.endedTasks, first)
	}
	return true
}
