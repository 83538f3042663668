package theory

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gridrig/gridrig/internal/core/discipline"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
)

// atPE is the mean number of jobs at a PE whose arrivals are Poisson, which is an M/G/1 queue.
func (m *model) atPE(in traffic, mips float64) float64 {
	mean, meanSquare := m.policy.Moments()
	busy := in.mi * mean / mips
	wait := in.squareMI * meanSquare / (mips * mips) / (2 * (1 - busy)) // Pollaczek and Khinchine
	switch d := m.policy.Discipline; {
	case d == discipline.PS:
		return busy / (1 - busy)
	case bySize(d) && in.lengths != nil && busy > 0 && busy < 1:
		return in.jobs * in.lengths.response(d, busy) / mips
	case d == discipline.Priority && m.priorities != nil:
		residual, higher := wait*(1-busy), 0.0
		wait = 0
		for _, class := range m.priorities { // Cobham
			wait += class.jobs * residual / ((1 - higher) * (1 - higher - class.mi*busy))
			higher += class.mi * busy
		}
	}
	// Among jobs of one law, an order that does not look at their lengths leaves the mean as it is under FIFO.
	return busy + in.jobs*wait
}

func bySize(d discipline.Discipline) bool { return d == discipline.SJF || d == discipline.SRPT }

// priorityClasses gives each priority's share of the jobs and of the work, highest first.
// It is nil unless each user has one priority.
func priorityClasses(users []scenario.User, loads []workload.User) []flow {
	classes, all := map[float64]flow{}, flow{}
	for i, u := range users {
		values, discrete := u.Priority.Discrete()
		if !discrete || len(values) > 1 {
			return nil
		}
		priority, own := math.Round(values[0]), flow{jobs: loads[i].Rate, mi: loads[i].Rate * loads[i].MeanMI}
		classes[priority], all = classes[priority].plus(own), all.plus(own)
	}
	var shares []flow
	for _, priority := range slices.SortedFunc(maps.Keys(classes), func(a, b float64) int { return cmp.Compare(b, a) }) {
		shares = append(shares, flow{jobs: classes[priority].jobs / all.jobs, mi: classes[priority].mi / all.mi})
	}
	return shares
}

// markovian reports whether the PEs are equal, and each ends jobs at one constant rate while it has any.
func (m *model) markovian(pes []grid.PE) bool {
	return len(m.laws) == 1 && m.laws[0].Law == scenario.Exponential && m.policy.Actual == policy.ActualBase &&
		!bySize(m.policy.Discipline) && !m.memoryBinds && !m.moves &&
		!slices.ContainsFunc(pes, func(pe grid.PE) bool { return pe.MIPS != pes[0].MIPS })
}

// pools reports whether the tier's policy leaves no PE idle while a job waits, as one shared queue would.
func (m *model) pools(tier policy.Tier) bool {
	switch m.policy.Name(tier) {
	case "workqueue":
		return m.policy.Slots == 1
	case "olb", "mct":
		return m.policy.Refresh == 0 && m.policy.Discipline == discipline.FIFO && !m.policy.PicksPE()
	}
	return false
}

// erlang is the mean number of jobs in an M/M/c queue whose servers are busy for that share of the time.
func erlang(servers int, busy float64) float64 {
	offered, blocked := busy*float64(servers), 1.0
	for n := 1; n <= servers; n++ { // Erlang's B, by the recurrence that cannot overflow
		blocked = offered * blocked / (float64(n) + offered*blocked)
	}
	waits := blocked / (1 - busy*(1-blocked)) // Erlang's C
	return offered + waits*busy/(1-busy)
}

// powerOfChoices is the mean number of jobs at each of endlessly many PEs, when a job joins the shortest of d queues.
// A share busy^(1 + d + ... + d^(i-1)) of the PEs then has at least i jobs.
func powerOfChoices(d int, busy float64) float64 {
	sum := 0.0
	for atLeast := busy; atLeast > 1e-17 && busy < 1; atLeast = busy * math.Pow(atLeast, float64(d)) {
		sum += atLeast
	}
	return sum
}
