package web

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// policyView holds settings by their JSON names. Each is a number, a string or a boolean, and params may be set as an object.
type policyView map[string]any

// settable lists the settings that can be changed over HTTP.
func settable(s *policy.Settings) []policy.Param {
	return slices.DeleteFunc(s.Params(), func(p policy.Param) bool { return p.Derived })
}

func jsonName(p policy.Param) string {
	if p.Kind == policy.Time {
		return p.Key + "_s"
	}
	return p.Key
}

func policyOf(p *pb.Policy) policyView {
	view := policyView{}
	for _, param := range settable(new(wire.ToPolicy(p))) {
		view[jsonName(param)] = param.Field()
	}
	return view
}

// apply sets what the view names. A null leaves a setting as it is.
func (v policyView) apply(s *policy.Settings) error {
	params := settable(s)
	for _, name := range slices.Sorted(maps.Keys(v)) {
		i := slices.IndexFunc(params, func(p policy.Param) bool { return jsonName(p) == name })
		if i < 0 {
			return invalid("the body has an unknown field %q; GET /api/v1/policies lists the settings", name)
		}
		p := params[i]
		text, isText := v[name].(string)
		switch x := v[name].(type) {
		case nil:
			continue
		case map[string]any:
			encoded, _ := json.Marshal(x) // it was JSON a moment ago
			text = string(encoded)
		case bool:
			text = strconv.FormatBool(x)
		case float64:
			if text = units.FormatNumber(x); p.Kind == policy.Time {
				text += "s"
			}
		}
		if wantsText := p.Kind == policy.Text || p.Kind == policy.Code || p.Kind == policy.Choice; wantsText && !isText || p.Set(text) != nil {
			return invalid("the body's %s must be %s", name, p.Expects)
		}
	}
	return nil
}

// putPolicy keeps what the body leaves out, except that sites follow a grid policy that is given.
func (s *server) putPolicy(w http.ResponseWriter, r *http.Request, state *State) error {
	var body policyView
	if err := readJSON(w, r, &body); err != nil {
		return err
	}
	settings := wire.ToPolicy(state.Policy)
	settings.Grid, settings.Site = "", ""
	if err := body.apply(&settings); err != nil {
		return err
	}
	if settings.Grid == "" {
		settings.Grid, settings.Site = state.Policy.Grid, cmp.Or(settings.Site, state.Policy.Site)
	}
	p, err := s.lgm.SetPolicy(r.Context(), wire.Policy(settings))
	if err != nil {
		return err
	}
	return writeJSON(w, policyOf(p))
}

// listPolicies also describes the settings, from which the page builds its form.
func listPolicies(w http.ResponseWriter, _ *http.Request) error {
	type setting struct {
		Name    string      `json:"name"`
		Type    policy.Kind `json:"type"`
		Default any         `json:"default"`
		Min     float64     `json:"min"`
		Max     float64     `json:"max"`
		Choices []string    `json:"choices,omitempty"`
		For     []string    `json:"for,omitempty"`
		Help    string      `json:"help"`
	}
	var settings []setting
	for _, p := range settable(new(policy.Defaults())) {
		settings = append(settings, setting{jsonName(p), p.Kind, p.Field(), p.Min, p.Max, p.Choices, p.For, p.Help})
	}
	return writeJSON(w, struct {
		Policies []policy.Info `json:"policies"`
		Settings []setting     `json:"settings"`
	}{policy.All(), settings})
}
