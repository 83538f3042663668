package scenario

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gridrig/gridrig/internal/core/policy"
)

func (r *reader) policy(root *value, sc *Scenario) {
	v, s := root.get("policy"), policy.Defaults()
	params := r.policySection(v, &s)
	s.Seed = sc.Seed
	if sc.Workload.ETC != nil {
		s.Columns = sc.Grid.PENames()
	}
	rigid := sc.Workload.Rigid() && !r.anyPolicy
	r.tiers(v, &s, rigid)
	r.script(v, &s)

	for _, p := range params {
		switch item := v.get(p.Key); {
		case item == nil || slices.Contains([]string{"grid", "site", "script", "source"}, p.Key):
		case p.Key == "forward" && len(sc.Grid.LGMs) <= 1:
			if r.gridOK && r.running == nil {
				r.unused(item, cmp.Or(root.get("grid").get("sites"), root.get("grid").get("lgms")),
					"jobs are forwarded between LGMs, so this needs two or more in grid.lgms")
			}
		case p.Key != "granularity":
			r.setting(item, p)
		case !item.is("auto"):
			r.setting(item, p, "auto")
		case slices.Contains(groupingNames(), s.Grid):
			sc.AutoGranularity = true
		default:
			r.unused(item, v.get("grid"), "auto chooses the size of groups, so policy.grid must be "+list(groupingNames(), "or"))
		}
	}

	if len(r.errs) == 0 {
		err := s.Check()
		if rigid {
			err = cmp.Or(s.CheckRigid(), err)
		}
		if e, ok := errors.AsType[*policy.SettingError](err); ok {
			if item := v.get(e.Key); item != nil {
				r.fail(item, "%v", e.Err)
			} else {
				r.fail(cmp.Or(v.get("grid"), v, root), "%v", e)
			}
		}
	}
	if hedge := v.get("hedge"); hedge != nil && s.Hedge > 0 && s.Copies == 1 {
		r.note(hedge, "has no effect while policy.copies is 1")
	}
	if copies := v.get("copies"); copies != nil && s.Copies > 1 && len(sc.Grid.LGMs) > 1 {
		r.note(copies, "an LGM sends copies only to its own sites, never to another LGM")
	}
	sc.Policy = s
}

// policySection spells out the short forms of a policy and checks its keys. It returns the settings of s that those may name.
func (r *reader) policySection(v *value, s *policy.Settings) []policy.Param {
	if v != nil && v.kind == scalar {
		_ = open(v) // a policy has a short form
	}
	params := slices.DeleteFunc(s.Params(), func(p policy.Param) bool { return p.Derived })
	var keys []string
	for _, p := range params {
		keys = append(keys, p.Key)
	}
	r.section(v, keys...)
	r.nameScripts(v)
	return params
}

// setting reads one value. The words are what else the caller accepts there.
func (r *reader) setting(v *value, p policy.Param, words ...string) {
	text := v.text
	switch p.Kind { // these readers give better hints, and only a value's first error is kept
	case policy.Choice:
		choose(r, v, "", p.Choices...)
	case policy.Time:
		r.seconds(v, 0, p.Min, p.Max, words...)
	case policy.Text:
		r.label(v, "")
	case policy.Object:
		if v.kind == table || v.kind == sequence {
			text = v.json()
		}
	default:
	}
	if p.Set(text) != nil || !p.Valid() {
		r.want(v, p.Expects)
	}
}

func (r *reader) tiers(v *value, s *policy.Settings, rigid bool) {
	s.Grid = choose(r, v.get("grid"), s.Grid, policy.AllNames()...)
	if s.PicksPE() {
		s.Site = ""
		r.unused(v.get("site"), v.get("grid"), "under "+s.Grid+" the LGM picks the PE itself, so there is no site policy; leave this out")
		return
	}
	s.Site = choose(r, v.get("site"), "", policy.Names(policy.SiteTier)...)
	if rigid {
		*s = s.WithRigidSitePolicy()
	}
	*s = s.WithSitePolicy()
}

func groupingNames() []string {
	return slices.DeleteFunc(policy.Names(policy.GridTier), func(name string) bool {
		info, _ := policy.Lookup(name)
		return info.Family != policy.Grouping
	})
}
