package scenario

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/simgrid"
)

const (
	defaultLGM = "lgm"
	matrixMIPS = 1000 // of the PEs that stand for a matrix's machines, whose times the matrix gives
)

func (r *reader) grid(root *value) Grid {
	v := root.get("grid")
	r.section(v, "sites", "platform", "lgms", "lgm_latency", "overhead")
	g := Grid{Overhead: r.seconds(v.get("overhead"), 0, 0, MaxSeconds)}
	source := r.oneOf(v, "sites", "platform", "lgms")
	switch {
	case source == nil && r.running != nil:
	case source == nil && root.get("workload").get("etc") != nil:
		g.LGMs = []LGM{{defaultLGM, r.matrixSites(root.get("workload"))}}
	case source == nil:
		r.fail(cmp.Or(v, root), "the grid is missing: give grid.sites, grid.platform or grid.lgms, as in `grid: {sites: [{pes: [{mips: 1000, count: 4}]}]}`")
	case source.key == "sites":
		g.LGMs = []LGM{{defaultLGM, r.sites(source, 0, map[string]bool{defaultLGM: true})}}
	case source.key == "platform":
		g.Platform = r.filePath(source)
		g.LGMs = []LGM{{defaultLGM, r.platformSites(source, g.Platform)}}
	default:
		g.LGMs = r.lgms(source)
	}
	if source != nil && source.key == "lgms" {
		g.LGMLatency = r.seconds(v.get("lgm_latency"), 0, 0, MaxSeconds)
	} else {
		r.unused(v.get("lgm_latency"), source, "this is the delay between LGMs, so it needs grid.lgms")
	}
	if source != nil && len(r.errs) == 0 && len(g.Sites()) == 0 {
		r.fail(source, "the grid needs at least one site")
	}
	if r.running != nil {
		if v != nil {
			r.note(v, "the running grid is used in place of this one")
		}
		return *r.running
	}
	return g
}

// oneOf returns whichever of the keys v has, and refuses a second. A --set wins over the file.
func (r *reader) oneOf(v *value, keys ...string) *value {
	var chosen *value
	for _, key := range keys {
		if item := v.get(key); item != nil && (chosen == nil || chosen.set == "" && item.set != "") {
			chosen = item
		}
	}
	for _, key := range keys {
		if item := v.get(key); item != chosen {
			r.unused(item, chosen, "give only one of "+list(keys, "and"))
		}
	}
	return chosen
}

func (r *reader) lgms(v *value) []LGM {
	entries := r.entries(v, "LGMs, each with a name and its sites")
	if len(entries) > maxLGMs {
		r.fail(v, "a grid may have %d LGMs, not %d", maxLGMs, len(entries))
		return nil
	}
	lgms := make([]LGM, len(entries))
	managers, sites := map[string]bool{}, 0
	for i, e := range entries {
		r.section(e, "name", "sites")
		lgms[i].Name = r.managerName(e, "lgm"+strconv.Itoa(i+1), managers)
		lgms[i].Sites = r.sites(e.get("sites"), sites, managers)
		sites += len(lgms[i].Sites)
	}
	return lgms
}

func (r *reader) managerName(v *value, def string, managers map[string]bool) string {
	name := r.nodeName(v.get("name"), def)
	if managers[name] {
		r.fail(cmp.Or(v.get("name"), v), "the name %q is taken; each site and LGM needs its own", name)
	}
	managers[name] = true
	return name
}

// sites reads a list of sites that follows some others.
func (r *reader) sites(v *value, others int, managers map[string]bool) []grid.Site {
	var sites []grid.Site
	for i, e := range r.entries(v, "sites, each with a name and its pes") {
		r.section(e, "name", "pes", "latency", "bandwidth")
		sites = append(sites, r.site(e, r.managerName(e, "site"+strconv.Itoa(others+i+1), managers)))
	}
	return sites
}

// site reads the link and PEs of a site in the grid, or of one that a fault adds.
func (r *reader) site(v *value, name string) grid.Site {
	site := grid.Site{Name: name, Link: grid.Link{
		Latency:   r.seconds(v.get("latency"), 0, 0, MaxSeconds),
		Bandwidth: r.bandwidth(v.get("bandwidth")),
	}}
	pes := r.need(v, "pes", "list the site's PEs, as in `pes: [{mips: 1000, count: 4}]`")
	entries := r.entries(pes, "PEs, as in [{mips: 1000, count: 4}]")
	if pes != nil && len(entries) == 0 {
		r.fail(pes, "a site needs at least one PE")
	}
	taken := make(map[string]bool, len(entries))
	for _, e := range entries {
		r.section(e, "mips", "name", "count", "memory", "price", "watts")
		pe := r.pe(e)
		stem := r.nodeName(e.get("name"), "")
		count := int(r.integer(e.get("count"), 1, 1, MaxPEs))
		if !r.countPEs(cmp.Or(e.get("count"), e), count) {
			break
		}
		site.PEs = slices.Grow(site.PEs, count)
		for i := range count {
			own := peName(stem, i+1, count, len(site.PEs)+1)
			if taken[own] {
				r.fail(cmp.Or(e.get("name"), e), "%s has two PEs named %q; those with no name are pe1, pe2, ... by their place in the site", name, own)
			} else if len(own) > grid.MaxNameSize {
				r.fail(e.get("name"), "with its number, a PE's name may have %d bytes", grid.MaxNameSize)
			}
			taken[own] = true
			pe.Name = name + "/" + own
			site.PEs = append(site.PEs, pe)
		}
	}
	return site
}

// peName names the i-th PE of an entry of count, which has the given place in its site.
func peName(stem string, i, count, place int) string {
	switch {
	case stem == "":
		return "pe" + strconv.Itoa(place)
	case count == 1:
		return stem
	case strings.TrimRight(stem, "0123456789") != stem:
		return stem + "-" + strconv.Itoa(i)
	}
	return stem + strconv.Itoa(i)
}

// pe reads all of a PE but its name.
func (r *reader) pe(v *value) grid.PE {
	return grid.PE{
		MIPS:   r.number(r.need(v, "mips", "give the PE's speed, as in `mips: 1000`"), 1, grid.MinMIPS, grid.MaxMIPS),
		Memory: r.capacity(v.get("memory")),
		Price:  r.number(v.get("price"), 1, 0, grid.MaxPrice),
		Watts:  r.watts(v.get("watts")),
	}
}

func (r *reader) watts(v *value) grid.Watts {
	if v == nil {
		return grid.Watts{}
	}
	if v.kind != table {
		r.want(v, "the power of an idle and of a busy PE, as in {idle: 10, busy: 40}")
		return grid.Watts{}
	}
	r.section(v, "idle", "busy")
	w := grid.Watts{Idle: r.number(v.get("idle"), 0, 0, simgrid.MaxWatts)}
	w.Busy = r.number(r.need(v, "busy", "give the power of a busy PE, as in `busy: 40`"), w.Idle, w.Idle, simgrid.MaxWatts)
	return w
}

func (r *reader) countPEs(v *value, count int) bool {
	if r.pes+count > MaxPEs {
		r.fail(v, "a grid may have %d PEs, and this makes %d", MaxPEs, r.pes+count)
		return false
	}
	r.pes += count
	return true
}
