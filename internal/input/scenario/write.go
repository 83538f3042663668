package scenario

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/core/policy"
)

// maxListedPEs is the size up to which a platform is written out as sites, so
// that the scenario no longer needs the platform's file.
const maxListedPEs = 20_000

// YAML writes the scenario with every default filled in and every path
// absolute. It loads again, from any folder, as the same scenario.
func (sc *Scenario) YAML() []byte {
	root := block().word("format", strconv.Itoa(Format)).text("name", sc.Name).word("seed", strconv.FormatUint(sc.Seed, 10))
	root.add("grid", writeGrid(&sc.Grid))
	root.add("workload", writeWorkload(&sc.Workload, sc.parallel(), len(sc.Grid.LGMs) > 1))
	root.add("policy", writePolicy(sc))
	if len(sc.Faults) > 0 {
		root.add("faults", writeFaults(sc.Faults))
	}
	if sc.Churn != nil {
		root.add("churn", writeChurn(sc.Churn, &sc.Grid))
	}
	root.add("emulation", writeEmulation(&sc.Emulation))
	var b bytes.Buffer
	root.write(&b, "", "")
	return b.Bytes()
}

func writeGrid(g *Grid) *yamlNode {
	o := block().seconds("overhead", g.Overhead)
	sites := func(l LGM) *yamlNode {
		list := rows()
		for _, site := range l.Sites {
			list.push(writeSite(block().text("name", site.Name), site))
		}
		return list
	}
	if len(g.LGMs) == 1 && g.LGMs[0].Name == defaultLGM && g.LGMLatency == 0 {
		if g.Platform != "" && g.CountPEs() > maxListedPEs {
			return o.text("platform", g.Platform)
		}
		return o.add("sites", sites(g.LGMs[0]))
	}
	lgms := rows()
	for _, l := range g.LGMs {
		lgms.push(block().text("name", l.Name).add("sites", sites(l)))
	}
	return o.seconds("lgm_latency", g.LGMLatency).add("lgms", lgms)
}

func writeSite(o *yamlNode, site grid.Site) *yamlNode {
	bandwidth := "unlimited"
	if site.Link.Bandwidth != 0 {
		bandwidth = units.FormatBandwidth(site.Link.Bandwidth)
	}
	pes := rows()
	for i := 0; i < len(site.PEs); {
		stem, count := runOfPEs(site.PEs, i)
		entry := flow()
		ifSet(entry.text, "name", stem)
		if count > 1 {
			entry.integer("count", int64(count))
		}
		pes.push(writePE(entry, site.PEs[i]))
		i += count
	}
	return o.seconds("latency", site.Link.Latency).word("bandwidth", bandwidth).add("pes", pes)
}

// runOfPEs finds the name and count of one entry that gives the PEs from the i-th on.
// A few PEs get an entry each, so that --set can pick them by name.
func runOfPEs(pes []grid.PE, i int) (stem string, count int) {
	const few = 16
	_, own := grid.SplitName(pes[i].Name)
	for _, stem := range []string{"", own[:len(own)-1], own[:max(len(own)-2, 0)]} {
		count := 0
		for _, pe := range pes[i:] {
			_, name := grid.SplitName(pe.Name)
			pe.Name = pes[i].Name
			if pe != pes[i] || name != peName(stem, count+1, few, i+count+1) {
				break
			}
			count++
		}
		if count > few {
			return stem, count
		}
	}
	return own, 1
}

func writePE(o *yamlNode, pe grid.PE) *yamlNode {
	memory := "unlimited"
	if pe.Memory != 0 {
		memory = units.FormatSize(float64(pe.Memory))
	}
	o.number("mips", pe.MIPS).word("memory", memory).number("price", pe.Price)
	if pe.Watts != (grid.Watts{}) {
		o.add("watts", flow().number("idle", pe.Watts.Idle).number("busy", pe.Watts.Busy))
	}
	return o
}

func writeWorkload(w *Workload, parallel string, severalLGMs bool) *yamlNode {
	o := block()
	if t := w.Trace; t != nil {
		o.text("trace", t.Path).number("reference_mips", t.ReferenceMIPS).word("parallel", parallel)
		if len(t.Columns) > 0 {
			o.add("columns", writeMap(t.Columns))
		}
		ifSet(o.flag, "dependencies", t.Dependencies)
		ifSet(o.integer, "from_job", t.First)
		ifSet(o.integer, "to_job", t.Last)
		ifSet(o.seconds, "from_time", t.From)
		ifSet(o.seconds, "to_time", t.To)
	}
	if m := w.ETC; m != nil {
		o.text("etc", m.Path)
		ifSet(o.integer, "machines", int64(m.Machines))
		ifSet(o.text, "spread", m.Spread)
	}
	if i := slices.IndexFunc(w.Users, func(u User) bool { return u.inheritsTasks() }); i >= 0 {
		writeWorkflows(o, w.Users[i].Workflows)
	}
	ifSet(o.number, "reference_mips", w.ReferenceMIPS)
	if w.Trace == nil {
		ifSet(o.word, "parallel", parallel)
	}
	if w.SlowdownBound != DefaultSlowdownBound {
		o.seconds("slowdown_bound", w.SlowdownBound)
	}
	if len(w.Users) == 1 && w.Users[0].Name == DefaultUser {
		return writeUser(o, &w.Users[0], severalLGMs).number("warmup", w.Warmup)
	}
	users := rows()
	for i, u := range w.Users {
		users.push(writeUser(block().text("name", u.Name), &w.Users[i], severalLGMs))
	}
	return o.number("warmup", w.Warmup).add("users", users)
}

func writeUser(o *yamlNode, u *User, severalLGMs bool) *yamlNode {
	if severalLGMs {
		o.text("lgm", u.LGM)
	}
	if len(u.Workflows) > 0 && !u.inheritsTasks() {
		writeWorkflows(o, u.Workflows)
	}
	if u.Arrivals == Renewal {
		o.add("arrivals", writeDist(u.Gaps, gapUnit))
	} else {
		ifSet(o.word, "arrivals", string(u.Arrivals))
	}
	if u.Arrivals == Bursty {
		o.add("burst", flow().number("factor", u.Burst.Factor).number("jobs", u.Burst.Jobs))
	}
	ifSet(o.number, "rate", u.Rate)
	ifSet(o.number, "load", u.Load)
	switch {
	case u.Jobs > 0:
		o.integer("jobs", u.Jobs)
	case math.IsInf(u.Duration, 1):
		o.word("duration", "forever")
	case u.Duration > 0:
		o.seconds("duration", u.Duration)
	}
	for _, a := range Attributes {
		if d := *a.Of(u); d.Law != "" {
			o.add(a.Key, writeDist(d, a.unit))
		}
	}
	return o
}

func writePolicy(sc *Scenario) *yamlNode {
	o := block()
	for _, p := range sc.Policy.Params() {
		switch {
		case p.Derived || p.IsDefault() && (!p.Original || p.Default == ""):
		case p.Key == "forward" && len(sc.Grid.LGMs) <= 1:
		case p.Key == "granularity" && sc.AutoGranularity:
			o.word(p.Key, "auto")
		case p.Kind == policy.Code:
			o.add(p.Key, literal(p.String()))
		case p.Kind == policy.Text:
			o.text(p.Key, p.String())
		default:
			o.word(p.Key, p.String())
		}
	}
	return o
}

func writeFaults(faults []grid.Fault) *yamlNode {
	list := rows()
	for len(faults) > 0 {
		f := faults[0]
		var nodes []string
		seen := map[string]bool{}
		for _, g := range faults {
			same := g.At == f.At && g.Do == f.Do && g.FaultSettings == f.FaultSettings
			if !same || seen[g.Node] || f.Do == grid.Add && len(nodes) == 1 || !maps.Equal(g.Policy, f.Policy) {
				break
			}
			nodes, seen[g.Node] = append(nodes, g.Node), true
		}
		faults = faults[len(nodes):]

		o := flow().seconds("at", f.At).word("do", string(f.Do)).add("node", writeNames(nodes))
		for _, p := range f.Do.Info().Params {
			switch {
			case p.Flag != nil:
				o.flag(p.Name, *p.Flag(&f))
			case p.Time:
				o.seconds(p.Name, *p.Number(&f))
			default:
				o.number(p.Name, *p.Number(&f))
			}
		}
		switch {
		case f.Do == grid.SetPolicy:
			o.add("policy", writePolicyChange(f.Policy))
		case f.Do == grid.Add && f.Node == f.Site.Name:
			writeSite(o.text("lgm", f.LGM), f.Site)
		case f.Do == grid.Add:
			writePE(o, f.Site.PEs[0])
		}
		list.push(o)
	}
	return list
}

func writeMap(m map[string]string) *yamlNode {
	o := flow()
	for _, key := range slices.Sorted(maps.Keys(m)) {
		o.text(key, m[key])
	}
	return o
}

func writeNames(names []string) *yamlNode {
	if len(names) == 1 {
		return text(names[0])
	}
	list := row()
	for _, name := range names {
		list.push(text(name))
	}
	return list
}

func writeEmulation(e *Emulation) *yamlNode {
	burn := units.FormatNumber(e.Burn)
	if e.AutoBurn {
		burn = "auto"
	}
	o := block().word("burn", burn).number("speedup", e.Speedup).integer("pes_per_worker", int64(e.PEsPerWorker)).
		seconds("drain", e.Drain.Seconds()).flag("payload", e.Payload).flag("journal", e.Journal)
	if e.Startup != defaultReturn || e.Reconnect != defaultReturn { // or else sweeps of the first release could not be resumed
		o.seconds("startup", e.Startup.Seconds()).seconds("reconnect", e.Reconnect.Seconds())
	}
	// A preset is written by name, so that setting another one takes effect.
	switch e.Timing {
	case grid.LAN():
		return o.word("timing", "lan")
	case grid.WAN():
		return o.word("timing", "wan")
	}
	return o.seconds("heartbeat", e.Timing.Heartbeat.Seconds()).seconds("timeout", e.Timing.Timeout.Seconds()).seconds("grace", e.Timing.Grace.Seconds())
}
