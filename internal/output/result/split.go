package result

import "github.com/gridrig/gridrig/internal/core/grid"

// pieces puts a log's parallel jobs together again. The pieces of one come in a row, with one SourceID and one arrival.
type pieces struct {
	id      string
	arrival float64
	own     mean // the responses of the job being gathered
	slowest float64

	all             int64 // pieces
	response, ended mean
}

func (p *pieces) add(rec *grid.Record) {
	if rec.SourceID == "" || rec.SourceID != p.id || rec.Arrival != p.arrival {
		p.endJob()
		p.id, p.arrival = rec.SourceID, rec.Arrival
	}
	p.own.add(rec.Response)
	p.all, p.slowest = p.all+1, max(p.slowest, rec.Response)
}

func (p *pieces) endJob() {
	if p.own.count > 0 {
		p.response.add(p.own.sum / p.own.count)
		p.ended.add(p.slowest)
	}
	p.own, p.slowest = mean{}, 0
}

// finish is nil if no job had more than one piece.
func (p *pieces) finish() *Split {
	p.endJob()
	jobs := p.response.count
	if int64(jobs) == p.all {
		return nil
	}
	return &Split{int64(jobs), p.response.sum / jobs, p.ended.sum / jobs}
}
