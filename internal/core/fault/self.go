package fault

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// OfProcess reports whether any process can do a verb to the whole of itself.
func OfProcess(verb grid.Verb) bool {
	return slices.Contains([]grid.Verb{grid.Kill, grid.Leave, grid.Partition, grid.Degrade, grid.Heal}, verb)
}

// SelfVerbs lists what a node can do to itself. A worker can also stop and slow a PE,
// and outlives one that it shares with others, so it can start that one again.
func SelfVerbs(isPE, packed bool) []grid.Verb {
	return slices.DeleteFunc(grid.Verbs(), func(verb grid.Verb) bool {
		return !OfProcess(verb) && (!isPE || verb == grid.Add || verb == grid.Start && !packed)
	})
}

// Refusal says why a node that has no supervisor cannot have a verb done to it.
func Refusal(verb grid.Verb, node string) string {
	return node + " cannot " + string(verb) + " itself; for that, start the grid with 'gridrig up', or let 'gridrig run' start it"
}
