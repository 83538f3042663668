package grid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/units"
)

// Verb is something done to a node. Package fault says what each does in each state.
type Verb string

// The faults that a scenario or `gridrig node` can cause.
const (
	Kill      Verb = "kill"
	Leave     Verb = "leave"
	Start     Verb = "start"
	Freeze    Verb = "freeze"
	Thaw      Verb = "thaw"
	Slow      Verb = "slow"
	Partition Verb = "partition"
	Degrade   Verb = "degrade"
	Heal      Verb = "heal"
	Add       Verb = "add"
)

// SetPolicy changes an LGM's policy. It is no fault of a node, so it is not among the Verbs.
const SetPolicy Verb = "policy"

// MaxSlowdown is the largest factor of a Slow fault.
const MaxSlowdown = 1e6

// Fault is one verb done to one node.
type Fault struct {
	At   float64
	Do   Verb
	Node string // lgm, site1 or site1/pe2; always a PE for Slow
	FaultSettings
	Seed uint64 // of its random draws, if it makes any

	// Add: the new site, or only the new PE of a site that exists. LGM is a new site's home.
	Site Site
	LGM  string

	Policy Fields // SetPolicy: the settings that change
}

// FaultSettings are the values of the verbs' Params.
type FaultSettings struct {
	Factor float64
	Silent bool
	Degradation
}

// Degradation is what Degrade does to each message that a node sends or receives.
type Degradation struct {
	Delay, Jitter float64 // it takes the delay, give or take the jitter
	Loss          float64 // the chance that it is lost
}

// IsRandom reports whether messages differ in what happens to them.
func (d Degradation) IsRandom() bool { return d.Jitter > 0 || d.Loss > 0 }

const maxDelay = 1e6

// VerbInfo is a row of the table that scenarios, `gridrig node` and the HTTP API follow.
type VerbInfo struct {
	Verb   Verb
	Help   string
	Undo   Verb // the verb that ends what this one begins, if any
	PEOnly bool // a site stands for its PEs
	Prompt bool // it has taken effect by the time an engine has done it
	Params []FaultParam
}

// FaultParam is a setting of a verb. It has either a Number or a Flag.
type FaultParam struct {
	Name, Help string
	Flag       func(*Fault) *bool
	Number     func(*Fault) *float64
	Min, Max   float64
	Required   bool
	Time       bool // the Number is in model seconds
}

// Format writes a value of the setting.
func (p FaultParam) Format(x float64) string {
	if p.Time {
		return units.FormatSeconds(x)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Parse reads what Format writes.
func (p FaultParam) Parse(text string) (float64, bool) {
	if p.Time && text != "0" {
		return units.ParseSeconds(text)
	}
	return units.ParseNumber(text)
}

var verbs = []VerbInfo{
	{Verb: Kill, Undo: Start, Prompt: true, Help: "End nodes at once, as kill -9 does"},
	{Verb: Leave, Undo: Start, Prompt: true, Help: "Have nodes hand back their queues, finish what is running and go"},
	{Verb: Start, Help: "Start nodes that were killed or have left"},
	{Verb: Freeze, Undo: Thaw, Prompt: true, Help: "Stop nodes in their tracks, with their connections open"},
	{Verb: Thaw, Prompt: true, Help: "Let frozen nodes go on"},
	{Verb: Slow, PEOnly: true, Help: "Make PEs slower", Params: []FaultParam{
		{Name: "factor", Number: func(f *Fault) *float64 { return &f.Factor }, Min: 1 / MaxSlowdown, Max: MaxSlowdown, Required: true,
			Help: "how many times longer jobs take than at first; 1 restores the speed"},
		{Name: "silent", Flag: func(f *Fault) *bool { return &f.Silent }, Help: "do not announce the new speed"},
	}},
	{Verb: Partition, Undo: Heal, Prompt: true, Help: "Cut nodes off from all others, gossip and gRPC alike"},
	{Verb: Degrade, Undo: Heal, Help: "Give nodes a bad network, for gossip and gRPC alike", Params: []FaultParam{
		{Name: "delay", Number: func(f *Fault) *float64 { return &f.Delay }, Time: true, Max: maxDelay,
			Help: "how much longer each message takes, in each direction"},
		{Name: "jitter", Number: func(f *Fault) *float64 { return &f.Jitter }, Time: true, Max: maxDelay,
			Help: "how far the delay varies, up or down"},
		{Name: "loss", Number: func(f *Fault) *float64 { return &f.Loss }, Max: 1,
			Help: "the chance, from 0 to 1, that a message is lost"},
	}},
	{Verb: Heal, Prompt: true, Help: "End a partition or a degrade"},
	{Verb: Add, Help: "Add a PE to a site, or a new site"},
}

// Verbs lists every fault.
func Verbs() []Verb {
	names := make([]Verb, len(verbs))
	for i := range verbs {
		names[i] = verbs[i].Verb
	}
	return names
}

// FaultParams lists the settings of every verb.
func FaultParams() (params []FaultParam) {
	for _, info := range verbs {
		params = append(params, info.Params...)
	}
	return params
}

// Info is the verb's row of the table, or the zero VerbInfo if there is no such verb.
func (v Verb) Info() VerbInfo {
	if i := slices.IndexFunc(verbs, func(info VerbInfo) bool { return info.Verb == v }); i >= 0 {
		return verbs[i]
	}
	return VerbInfo{}
}

// IsFault reports whether the verb is one of the Verbs.
func (v Verb) IsFault() bool { return v.Info().Verb != "" }

// Undoes reports whether the verb only ends what another began.
func (v Verb) Undoes() bool {
	return slices.ContainsFunc(verbs, func(info VerbInfo) bool { return info.Undo == v })
}

// Normalize checks the verb and its settings. A factor of 0.25 becomes 4, since both mean four times slower.
func (f *Fault) Normalize() error {
	if !f.Do.IsFault() {
		return fmt.Errorf("%q is not one of %v", f.Do, Verbs())
	}
	for _, p := range f.Do.Info().Params {
		if p.Number != nil && !(*p.Number(f) >= p.Min && *p.Number(f) <= p.Max) {
			return fmt.Errorf("%s needs a %s from %s to %s, not %s", f.Do, p.Name, p.Format(p.Min), p.Format(p.Max), p.Format(*p.Number(f)))
		}
	}
	if f.Do == Degrade && f.Degradation == (Degradation{}) {
		return errors.New("degrade needs a delay, a jitter or a loss above 0; heal ends one")
	}
	if f.Do == Slow {
		f.Factor = max(f.Factor, 1/f.Factor)
	}
	return nil
}

const unannounced = "unannounced"

// Event is the record of the fault having been caused at the given time.
func (f Fault) Event(at float64) Event {
	e := Event{Time: at, Node: f.Node, Kind: string(f.Do), Value: f.Factor}
	var settings []string
	for _, p := range f.Do.Info().Params {
		if p.Number != nil && *p.Number(&f) != 0 {
			settings = append(settings, p.Name+" "+p.Format(*p.Number(&f)))
		}
	}
	if f.IsRandom() && f.Seed != 0 {
		settings = append(settings, fmt.Sprint("seed ", f.Seed))
	}
	if f.Silent {
		settings = append(settings, unannounced)
	}
	e.Detail = strings.Join(settings, ", ")
	return e
}

// EventBetween is the record of a fault that struck at some moment between two times, as those done through Docker do.
func (f Fault) EventBetween(from, to float64) Event {
	e := f.Event(from)
	if f.Do.Info().Prompt {
		e.Value, e.Detail = to-from, fmt.Sprintf("struck within %.3g s", to-from)
	}
	return e
}

// Fault is the fault that an event records, at the middle of the time in which it struck. Of an Add it knows only the name.
func (e Event) Fault() Fault {
	f := Fault{At: e.Time + e.Lag()/2, Do: Verb(e.Kind), Node: e.Node}
	settings := ParseFields(strings.NewReplacer(", ", " ", " ", "=").Replace(e.Detail))
	for _, p := range f.Do.Info().Params {
		if p.Number != nil {
			*p.Number(&f), _ = p.Parse(cmp.Or(settings[p.Name], "0"))
		}
	}
	f.Seed, _ = strconv.ParseUint(settings["seed"], 10, 64) // it is left out if it is 0
	f.Silent = strings.HasSuffix(e.Detail, unannounced)
	return f
}

// Lag is how long after its Time a fault may have struck.
func (e Event) Lag() float64 {
	if Verb(e.Kind).Info().Prompt {
		return e.Value
	}
	return 0
}
