package replay

import (
	"cmp"
	"math"
)

// Ranks order what happens at one instant: work under way goes on, faults
// strike, and only then is new work sent.
const (
	downRank = iota
	finishRank
	upRank
	faultRank
	submitRank
	forwardRank
	sendRank
)

// item is a message that is due to move, or something else to do.
type item struct {
	at      float64
	rank    int
	message *message
	do      func()
}

// roundTime drops a time's last bits, so that one instant reached by two different sums is a tie.
func roundTime(t float64) float64 {
	const dropped = 1<<12 - 1
	return math.Float64frombits((math.Float64bits(t) + dropped/2) &^ dropped)
}

func (r *Replay) at(at float64, rank int, do func()) { r.add(&item{at: at, rank: rank, do: do}) }

func (r *Replay) schedule(m *message) {
	rank := upRank
	switch {
	case m.stage == submitting:
		rank = submitRank
	case m.stage >= forwarding || m.stage <= sending && m.via != nil && r.scenario.Grid.Overhead == 0:
		rank = forwardRank
	case m.stage <= sending:
		rank = sendRank
	case m.stage <= queueing:
		rank = downRank
	}
	m.next = &item{at: m.at, rank: rank, message: m}
	r.add(m.next)
}

func (r *Replay) add(it *item) { r.agenda.Push(roundTime(it.at), it) }

// compareItems orders the items of one instant. Messages that tie keep the order that the run had them in.
func compareItems(x, y *item) int {
	switch m, n := x.message, y.message; {
	case x.rank != y.rank || m == nil || n == nil:
		return x.rank - y.rank
	case m.holder != nil && n.holder != nil: // a heal lets go of all at once, and none may overtake one that was further on
		return cmp.Or(cmp.Compare(n.stage, m.stage), cmp.Compare(n.legs, m.legs), cmp.Compare(m.turn, n.turn))
	case x.rank == upRank:
		return cmp.Compare(m.ended, n.ended)
	case x.rank == sendRank && !m.forwarded && !n.forwarded && m.sent != n.sent:
		return cmp.Compare(m.sent, n.sent)
	default:
		return cmp.Compare(m.group, n.group)
	}
}
