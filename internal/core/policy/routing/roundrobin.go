package routing

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// fanOut is how many children take turns in one round. More than that form a tree
// of rounds, which take turns among themselves by the same rule.
const fanOut = 16

type roundRobin struct {
	cumulativeWeights
	credit [][]float64 // credit[0] along the order by memory, credit[1] for each round of those, and so on
	names  []string    // whose credit[0] is
	stride int         // children to each entry of the last level
}

// RoundRobin deals smooth weighted turns: each job credits every child with its
// share, and the child with the most credit takes the job and pays 1.
func RoundRobin(r *childSet) Rule {
	return &roundRobin{cumulativeWeights: cumulativeWeights{set: r}, credit: [][]float64{nil}}
}

// Credit outlives a reset. Starting afresh would favour the fastest children under churn.
func (r *roundRobin) reset() {
	r.fill(capacity)
	held := make(map[string]float64, len(r.names))
	for k, name := range r.names {
		held[name] = r.credit[0][k]
	}
	r.names = r.names[:0]
	var credit []float64
	for _, i := range r.set.Order {
		name := r.set.children[i].Name
		r.names, credit = append(r.names, name), append(credit, held[name])
	}

	old := r.credit
	r.credit, r.stride = [][]float64{credit}, 1
	for len(credit) > fanOut {
		credit = make([]float64, (len(credit)+fanOut-1)/fanOut)
		if level := len(r.credit); level < len(old) {
			copy(credit, old[level])
		}
		r.credit, r.stride = append(r.credit, credit), r.stride*fanOut
	}
	for _, level := range r.credit {
		recenter(level)
	}
}

// recenter brings each round's credit back to a sum of 0, where a newcomer starts.
func recenter(credit []float64) {
	for start := 0; start < len(credit); start += fanOut {
		siblings := credit[start:min(start+fanOut, len(credit))]
		sum := 0.0
		for _, c := range siblings {
			sum += c
		}
		for k := range siblings {
			siblings[k] -= sum / float64(len(siblings))
		}
	}
}

func (r *roundRobin) pick(_ float64, _ *grid.Job, fit int) int {
	turn := 0
	for level, stride := len(r.credit)-1, r.stride; level >= 0; level, stride = level-1, stride/fanOut {
		credit, first := r.credit[level], turn*fanOut
		end := min((first+fanOut)*stride, fit)
		scale := 1 / (r.sums[end] - r.sums[first*stride])
		most := math.Inf(-1)
		for k := first; k*stride < end; k++ {
			weight := r.sums[min((k+1)*stride, end)] - r.sums[k*stride]
			credit[k] += weight * scale
			if weight > 0 && credit[k] > most+creditTie {
				turn, most = k, credit[k]
			}
		}
		credit[turn]--
	}
	return r.set.Order[turn]
}

// creditTie keeps rounding from breaking a tie away from the lower index.
const creditTie = 1e-9
