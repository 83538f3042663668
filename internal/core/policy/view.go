// Package policy decides where jobs go. A Router places them one at a time
// among a manager's children; a Planner places a batch at once.
package policy

import (
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy/grouping"
	"github.com/gridrig/gridrig/internal/core/policy/routing"
)

// Tier is the level at which a decision is made.
type Tier string

// The two tiers.
const (
	GridTier Tier = "grid" // the LGM, among sites
	SiteTier Tier = "site" // a site manager, among PEs
)

// Child is what a manager knows of a site or a PE.
type Child = routing.Child

// Router places jobs one at a time among a manager's children.
type Router = routing.Router

// Problem is a batch of jobs and a snapshot of where they may go. Each job fits
// the memory of at least one target.
type Problem struct {
	Now     float64
	Tier    Tier
	Jobs    []grid.Job // in the order they were accepted
	Targets []Target   // in name order: PEs, or for an external policy the manager's children
}

// Target is a place that a plan may send work to.
type Target struct {
	grid.PE           // for a site: its name, summed MIPS, largest memory and mean price
	PEs     int       // 1 unless it is a site
	Link    grid.Link // its site's
	Jobs    int       // sent and not had back
	MI      float64   // the sum of those jobs' lengths
	Groups  int       // the messages they came in
	Ready   float64   // seconds from now until that work should end, at the announced speed
	Stretch float64   // its recent service times over what the announced speed promised; 1 with no results
}

// Plan is a planner's answer.
type Plan struct {
	Groups   []Group // in the order to send them
	Makespan float64 // seconds from now to the planned end; 0 if the planner makes no forecast
}

// Group is one message: jobs for one target, by their places in the Problem.
type Group = grouping.Group

// Planner places a batch. It may keep state from one plan to the next, runs
// beside the manager's loop, and is never asked twice at once.
type Planner interface {
	Plan(p *Problem) Plan
}
