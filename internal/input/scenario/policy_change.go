package scenario

import (
	"slices"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/input/trace"
)

// PolicyChange is the whole policy of an LGM from some time on.
type PolicyChange struct {
	At float64
	policy.Settings
}

// PolicyChanges lists the policies that the scenario's faults give an LGM.
func (sc *Scenario) PolicyChanges(lgm string) (changes []PolicyChange) {
	s := sc.Policy
	for _, f := range sc.Faults {
		if f.Do == grid.SetPolicy && f.Node == lgm {
			s, _ = s.With(f.Policy) // it was checked when it was read
			changes = append(changes, PolicyChange{f.At, s})
		}
	}
	return changes
}

// policies lists the policy at the start, and every later one.
func (sc *Scenario) policies() []policy.Settings {
	all := []policy.Settings{sc.Policy}
	for _, lgm := range sc.Grid.LGMNames() {
		for _, change := range sc.PolicyChanges(lgm) {
			all = append(all, change.Settings)
		}
	}
	return all
}

// ExternalPolicies lists the policies, at the start and later, under which another process decides.
func (sc *Scenario) ExternalPolicies() []policy.Settings {
	return slices.DeleteFunc(sc.policies(), func(s policy.Settings) bool { return !s.CallsOut() })
}

// asSubmitted is `parallel: rigid` without the check that the policy can start rigid jobs. A running
// grid accepts any policy whatever its jobs are, and the scenario that records such a run must still load.
const asSubmitted = "as-submitted"

// parallel is the value of workload.parallel with which the scenario loads again, or "" if it needs none.
func (sc *Scenario) parallel() string {
	switch w := &sc.Workload; {
	case w.Rigid() && slices.ContainsFunc(sc.policies(), func(s policy.Settings) bool { return s.CheckRigid() != nil }):
		return asSubmitted
	case w.Trace != nil:
		return w.Trace.Parallel
	case w.RigidTasks:
		return trace.Rigid
	}
	return ""
}

// policyChange reads a step that changes the policy, as one fault for each LGM. policies holds
// the settings of the LGMs that earlier steps have changed.
func (r *reader) policyChange(s step, known *nodeSet, sc *Scenario, policies map[string]policy.Settings) (faults []grid.Fault) {
	v := r.need(s.value, "policy", "name the new one, as in `policy: sed`")
	if v == nil || r.overridden(s.value) {
		return nil
	}
	change := r.changedSettings(v)
	lgms := sc.Grid.LGMNames()
	named := lgms
	if node := s.get("node"); node != nil {
		named = r.nodes(node, known, "among the LGMs", false)
	}
	for _, name := range named {
		before, changed := policies[name]
		if !changed {
			before = sc.Policy
		}
		next, err := before.With(change)
		switch {
		case !slices.Contains(lgms, name):
			r.fail(s.get("node"), "a policy is set at an LGM, and %s is not one", name)
		case len(r.errs) > 0:
		case err != nil:
			r.fail(v, "%v", err)
		case sc.Workload.Rigid() && !r.anyPolicy && !next.StartsRigid():
			r.fail(v, "rigid jobs need a site policy that can start them, such as easy")
		}
		policies[name] = next
		faults = append(faults, grid.Fault{At: s.at, Do: grid.SetPolicy, Node: name, Policy: change})
	}
	return faults
}

// overridden reports, with a note, a change in the file that a policy named on the command line replaces.
func (r *reader) overridden(entry *value) bool {
	root := entry.parent
	for root.parent != nil {
		root = root.parent
	}
	name := policyGiven(root)
	if name == nil || entry.set != "" {
		return false
	}
	r.note(entry.parent, "the changes of policy are left out, so that --set %s holds for the whole run", clip(name.set))
	return true
}

// policyGiven is the name of a tier's policy, if that came from the command line.
func policyGiven(root *value) *value {
	for _, tier := range []string{"grid", "site"} {
		if name := root.get("policy").get(tier); name != nil && name.set != "" {
			return name
		}
	}
	return nil
}

func (r *reader) changedSettings(v *value) grid.Fields {
	change, params := grid.Fields{}, r.policySection(v, new(policy.Defaults()))
	if s := (policy.Settings{}); r.script(v, &s) {
		change["script"], change["source"] = s.Script, s.Source
	}
	for _, p := range params {
		if item := v.get(p.Key); item != nil && p.Key != "script" && p.Key != "source" {
			r.setting(item, p)
			change[p.Key] = p.String()
		}
	}
	if len(change) == 0 {
		r.want(v, "a policy such as sed, or the settings that change, as in {window: 2s}")
	}
	return change
}

func writePolicyChange(change grid.Fields) *yamlNode {
	if len(change) == 1 && change["grid"] != "" {
		return text(change["grid"])
	}
	return writeMap(change)
}
