package wire

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/core/grid"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func (b buffer) task(n protowire.Number, t *grid.Task) buffer {
	if t == nil {
		return b
	}
	return b.generated(n, &pb.Task{Workflow: t.Workflow, Place: t.Place, Of: t.Of, Parents: t.Parents, Reads: convert(t.Reads, file), Writes: convert(t.Writes, file), Think: t.Think})
}

func (r *reader) task() *grid.Task {
	var p pb.Task
	r.note(proto.Unmarshal(r.bytes(), &p))
	return &grid.Task{Workflow: p.Workflow, Place: p.Place, Of: p.Of, Parents: p.Parents, Reads: convert(p.Reads, toFile), Writes: convert(p.Writes, toFile), Think: p.Think}
}

func file(f grid.File) *pb.File   { return &pb.File{Id: f.ID, Size: f.Size} }
func toFile(p *pb.File) grid.File { return grid.File{ID: p.Id, Size: p.Size} }

func convert[From, To any](list []From, each func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, each(item))
	}
	return converted
}

func (b buffer) slot(n protowire.Number, s *grid.Slot) buffer {
	if s == nil {
		return b
	}
	return b.generated(n, &pb.Slot{Pe: s.PE, Start: s.Start, End: s.End})
}

func (r *reader) slot() *grid.Slot {
	var p pb.Slot
	r.note(proto.Unmarshal(r.bytes(), &p))
	return &grid.Slot{PE: p.Pe, Start: p.Start, End: p.End}
}
