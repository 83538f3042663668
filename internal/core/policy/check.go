package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// SettingError is a setting that cannot be used.
type SettingError struct {
	Key string // as a scenario spells it under policy
	Err error
}

func (e *SettingError) Error() string { return "policy." + e.Key + ": " + e.Err.Error() }

func (e *SettingError) Unwrap() error { return e.Err }

func refuse(key, format string, args ...any) error {
	return &SettingError{key, fmt.Errorf(format, args...)}
}

// Check reports the first setting that a grid cannot run with, as a *SettingError.
func (s Settings) Check() error {
	for _, p := range s.Params() {
		unused := p.Key == "site" && s.Site == "" && s.PicksPE() || p.Key == "timeout" && !s.CallsOut()
		if !p.Valid() && !unused {
			return refuse(p.Key, "%q is not %s", p, p.Expects)
		}
	}
	if len(s.Lengths) == 1 || !slices.IsSorted(s.Lengths) || slices.ContainsFunc(s.Lengths, func(mi float64) bool { return !(mi >= 0 && mi <= grid.MaxMI) }) {
		return refuse("lengths", "they must be two or more job lengths, in rising order")
	}
	return cmp.Or(s.checkConflicts(), s.checkScript())
}

// checkConflicts refuses settings that are each valid but have no meaning together.
func (s Settings) checkConflicts() error {
	switch info := s.info(GridTier); {
	case !info.Serves(GridTier):
		return refuse("grid", "%s is a site's policy, so it cannot be the LGM's while the sites have %s", s.Grid, s.Site)
	case s.Site != "" && !info.Serves(SiteTier):
		return refuse("site", "under %s the LGM picks the PE, so sites have no policy; leave it out", s.Grid)
	case s.CallsOut() && s.Address == "":
		return refuse("address", "an external policy needs the host:port where it listens")
	case s.Steal && s.PicksPE():
		return refuse("steal", "under %s the LGM plans each job's PE, which stealing would undo", s.Grid)
	case s.Steal && s.SharesPEs():
		return refuse("steal", "under the discipline ps every job at a PE has started, so none could be stolen")
	case s.Copies > 1 && s.Plans(GridTier):
		return refuse("copies", "%s places each job once, and has no way to place a copy", s.Grid)
	case s.info(SiteTier).Family == Backfilling && s.Discipline.Preempts():
		return refuse("discipline", "%s gives each PE one job at a time, so %s would have nothing to preempt", s.Site, s.Discipline)
	}
	return nil
}

// CheckRigid reports, as a *SettingError, a setting that has no meaning for jobs that need several PEs at once.
func (s Settings) CheckRigid() error {
	switch {
	case s.PicksPE():
		return refuse("grid", "%s gives each job one PE, and these jobs are rigid; name a routing policy, or easy", s.Grid)
	case !s.StartsRigid():
		return refuse("site", "%s gives each job one PE, and these jobs are rigid; a site needs fcfs, easy, easy-sjbf, conservative or a script", s.Site)
	case s.Discipline.Preempts():
		return refuse("discipline", "a rigid job keeps its PEs to itself until it ends, so %s cannot preempt it", s.Discipline)
	case s.Steal:
		return refuse("steal", "stealing moves a job to one idle PE, and these jobs are rigid")
	case s.Copies > 1:
		return refuse("copies", "a copy goes to one other PE, and these jobs are rigid")
	}
	return nil
}
