package external

import (
	"cmp"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/policy/remote"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// maxWeight bounds a message. An item with one name weighs 1, and takes some hundreds of bytes at most.
const maxWeight = 5000

// pages is an update as messages of bounded size.
type pages struct {
	list   []*pb.Update
	weight int
}

// messageFor returns the message that the next item goes in.
func (p *pages) messageFor(weight int) *pb.Update {
	last := p.list[len(p.list)-1]
	if p.weight > 0 && p.weight+weight > maxWeight {
		last.More, last, p.weight = true, &pb.Update{Time: last.Time}, 0
		p.list = append(p.list, last)
	}
	p.weight += weight
	return last
}

func split(u *remote.Update, columns []string) []*pb.Update {
	p := pages{list: []*pb.Update{{Time: u.Now}}}
	for _, name := range u.Gone {
		m := p.messageFor(1)
		m.Gone = append(m.Gone, name)
	}
	for i := range u.Children {
		p.addMember(&u.Children[i])
	}
	for i := range u.Children {
		if c := &u.Children[i]; !u.Members || c.Jobs > 0 || c.Recalling > 0 {
			m := p.messageFor(1)
			m.Loads = append(m.Loads, &pb.ChildLoad{Name: c.Name, Jobs: uint64(c.Jobs), Mi: c.MI, Queued: uint64(c.Queued), Recalling: uint64(c.Recalling)})
		}
	}
	for i := range u.Events {
		e := event(&u.Events[i], columns)
		m := p.messageFor(2 + len(e.Children) + len(e.Job.GetTimes()))
		m.Events = append(m.Events, e)
	}
	p.messageFor(0).Order = u.Order
	return p.list
}

// addMember adds nothing for a child that comes without its PEs, since only its load has changed.
func (p *pages) addMember(c *remote.Child) {
	for pes := range slices.Chunk(c.PEs, maxWeight/5) {
		member := &pb.Member{Child: &pb.Child{
			Name: c.Name, Mips: c.MIPS, Pes: uint32(len(c.PEs)), Memory: c.Memory, Price: c.Price, Latency: c.Link.Latency, Bandwidth: c.Link.Bandwidth,
		}}
		for i := range pes {
			if pe := &pes[i]; pe.Name != c.Name {
				member.Elements = append(member.Elements, &pb.Child{Name: pe.Name, Mips: pe.MIPS, Pes: 1, Memory: pe.Memory, Price: pe.Price})
			}
		}
		m := p.messageFor(1 + len(member.Elements))
		m.Members = append(m.Members, member)
	}
}

func event(e *remote.Event, columns []string) *pb.JobEvent {
	p := &pb.JobEvent{
		Kind: e.Kind.String(), Id: e.ID, Recalled: e.Recalled, Attempt: uint32(e.Attempt), Sent: e.Sent, Children: e.Children, Outcome: string(e.Outcome),
	}
	if j := e.Job; j != nil {
		p.Job = waitingJob(&j.Job, columns)
		p.Job.Attempt, p.Job.Arrived, p.Job.Due = p.Attempt, j.Arrived, j.Arrived-j.Age+cmp.Or(j.Deadline, math.Inf(1))
	}
	return p
}

func toAnswer(p *pb.Actions) remote.Answer {
	answer := remote.Answer{Actions: make([]remote.Action, len(p.Actions)), SkipWhileEmpty: p.SkipWhileEmpty}
	for i, action := range p.Actions {
		answer.Actions[i] = toAction(action)
	}
	return answer
}

func toAction(p *pb.Action) remote.Action {
	switch a := p.Action.(type) {
	case *pb.Action_Start_:
		return remote.Action{Verb: remote.Start, Job: a.Start.Id, Children: a.Start.Children, PE: a.Start.Pe}
	case *pb.Action_Route:
		return remote.Action{Verb: remote.Route, Job: a.Route}
	case *pb.Action_Recall_:
		return remote.Action{Verb: remote.Recall, Children: []string{a.Recall.Child}, N: int(a.Recall.N), Memory: a.Recall.Memory}
	case *pb.Action_Cancel_:
		return remote.Action{Verb: remote.Cancel, Job: a.Cancel.Id, N: int(a.Cancel.Attempt)}
	case *pb.Action_Wake:
		return remote.Action{Verb: remote.Wake, Time: a.Wake}
	case *pb.Action_Explain_:
		return remote.Action{Verb: remote.Explain, Job: a.Explain.Id, Text: a.Explain.Reason, Time: cmp.Or(a.Explain.Reserved, math.Inf(1))}
	case *pb.Action_Print:
		return remote.Action{Verb: remote.Print, Text: a.Print}
	}
	return remote.Action{}
}
