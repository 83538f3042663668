package simgrid

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// maxID bounds a host's id, which a cluster repeats for every host.
const maxID = 256

var errTooMany = fmt.Errorf("the platform is over the limit of %d cores", MaxPEs)

// addHosts adds a host, peer, cluster or cabinet to its site.
func (r *reader) addHosts(e *element) error {
	mips, state, err := r.readSpeed(e)
	if err != nil {
		return err
	}
	cores, err := strconv.Atoi(cmp.Or(e.attr("core"), "1"))
	if err != nil || cores < 1 {
		return fmt.Errorf("core: %s is not a whole number from 1", textfile.Quote(e.attr("core")))
	}
	ids, err := hostIDs(e, (MaxPEs-r.Cores)/cores)
	if err != nil {
		return err
	}
	// The first two kinds of host would run no job in SimGrid or Batsim either.
	switch {
	case e.role == "master" || e.role == "storage" || len(ids) == 1 && ids[0] == "master_host":
		r.omitted["Batsim's master and storage hosts"] += len(ids)
		return nil
	case mips == 0 || strings.EqualFold(e.attr("state"), "off"):
		r.omitted["hosts that are off or have no speed"] += len(ids)
		return nil
	case mips < grid.MinMIPS || mips > grid.MaxMIPS:
		return fmt.Errorf("speed: %g MIPS is not between %g and %g", mips, grid.MinMIPS, grid.MaxMIPS)
	}
	watts, err := readWatts(e.watts, state, cores)
	if err != nil {
		return err
	}
	s, err := r.siteFor(e, len(ids))
	if err != nil {
		return err
	}
	if len(s.pes) == 0 {
		r.sites = append(r.sites, s)
	}
	s.pes = slices.Grow(s.pes, len(ids)*cores)
	for _, id := range ids {
		if line, twice := r.ids[id]; twice {
			return fmt.Errorf("host %s is already on line %d", textfile.Quote(id), line)
		}
		r.ids[id] = e.line
		for core := range cores {
			pe := grid.PE{Name: id, MIPS: mips, Price: 1, Watts: watts}
			if cores > 1 {
				pe.Name += "-core" + strconv.Itoa(core+1)
			}
			s.pes = append(s.pes, pe)
		}
	}
	r.Hosts += len(ids)
	r.Cores += len(ids) * cores
	r.countDetails(e)
	return nil
}

// readSpeed gives the MIPS of one core in the power state that the host starts in, and that state.
func (r *reader) readSpeed(e *element) (mips float64, state int, err error) {
	states := strings.Split(cmp.Or(e.attr("speed"), e.attr("power")), ",")
	if states[0] == "" {
		return 0, 0, errors.New("speed is missing")
	}
	state, err = strconv.Atoi(strings.TrimSuffix(cmp.Or(e.attr("pstate"), "0"), ".0")) // the DTD's default is "0.0"
	if err != nil || state < 0 || state >= len(states) {
		return 0, 0, fmt.Errorf("pstate: %s is not one of its %d speeds, counted from 0", textfile.Quote(e.attr("pstate")), len(states))
	}
	if len(states) > 1 {
		// In "2,5Gf" the comma is surely a decimal mark, not the end of a state of 2 flops.
		if _, err := strconv.Atoi(states[0]); err == nil && states[0] != "0" && strings.ContainsRune(states[1], 'f') {
			return 0, 0, fmt.Errorf("speed: a comma parts power states, so %s starts with a bare number; use a decimal point, or give each state a unit",
				textfile.Quote(states[0]+","+states[1]))
		}
		r.omitted["further power states"] += len(states) - 1
	}
	mips, err = speed.parse(states[state], r.perMIPS)
	if err != nil {
		return 0, 0, fmt.Errorf("speed: %w", err)
	}
	// Version 3 scales a host's power by its availability.
	share, err := strconv.ParseFloat(cmp.Or(e.attr("availability"), "1"), 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return 0, 0, fmt.Errorf("availability: %s is not between 0 and 1", textfile.Quote(e.attr("availability")))
	}
	return mips * share, state, nil
}

// readWatts shares a host's power among its cores. Each power state gives "idle:all cores" or "idle:least load:all cores".
func readWatts(text string, state, cores int) (grid.Watts, error) {
	if text == "" {
		return grid.Watts{}, nil
	}
	if states := strings.Split(text, ","); state < len(states) {
		parts := strings.Split(states[state], ":")
		idle, err1 := strconv.ParseFloat(strings.TrimSpace(parts[0]), 64)
		busy, err2 := strconv.ParseFloat(strings.TrimSpace(parts[len(parts)-1]), 64)
		if (len(parts) == 2 || len(parts) == 3) && err1 == nil && err2 == nil && idle >= 0 && busy >= idle && busy <= MaxWatts {
			return grid.Watts{Idle: idle / float64(cores), Busy: busy / float64(cores)}, nil
		}
	}
	return grid.Watts{}, fmt.Errorf("wattage_per_state: %s does not give power state %d its watts, from idle up to busy, as 95:120:200 does", textfile.Quote(text), state)
}

func hostIDs(e *element, most int) ([]string, error) {
	id, prefix, suffix := cmp.Or(e.attr("id"), e.attr("name")), e.attr("prefix"), e.attr("suffix")
	switch {
	case most == 0:
		return nil, errTooMany
	case max(len(id), len(prefix)+len(suffix)) > maxID:
		return nil, fmt.Errorf("the name is over the limit of %d bytes", maxID)
	case e.name == "cluster" || e.name == "cabinet":
	case id == "":
		return nil, errors.New("id is missing")
	default:
		return []string{id}, nil
	}
	numbers, err := parseRadical(e.attr("radical"), most)
	if err != nil {
		return nil, fmt.Errorf("radical: %w", err)
	}
	if numbers, err = inTopology(e, numbers); err != nil {
		return nil, err
	}
	ids := make([]string, len(numbers))
	for i, n := range numbers {
		ids[i] = prefix + strconv.Itoa(n) + suffix
	}
	return ids, nil
}

// inTopology keeps the hosts that a cluster's topology has places for. The radical only names them.
func inTopology(e *element, numbers []int) ([]int, error) {
	text := e.attr("topo_parameters")
	parts := strings.Split(text, ";")
	var sizes []string
	switch topology := strings.ToUpper(e.attr("topology")); {
	case topology == "" || topology == "FLAT":
		return numbers, nil
	case topology == "TORUS": // the size of each dimension
		sizes = strings.Split(text, ",")
	case topology == "FAT_TREE" && len(parts) == 4: // levels; children at each level; parents; links
		sizes = strings.Split(parts[1], ",")
	case topology == "DRAGONFLY" && len(parts) == 4: // groups,links; chassis,links; routers,links; hosts
		for _, part := range parts {
			size, _, _ := strings.Cut(part, ",")
			sizes = append(sizes, size)
		}
	default:
		return nil, fmt.Errorf("topology %s with topo_parameters %s is not a torus, a fat tree or a dragonfly", textfile.Quote(topology), textfile.Quote(text))
	}
	hosts := 1
	for _, size := range sizes {
		n, err := strconv.Atoi(strings.TrimSpace(size))
		if err != nil || n < 1 {
			return nil, fmt.Errorf("topo_parameters: %s in %s is not a whole number from 1", textfile.Quote(size), textfile.Quote(text))
		}
		if n > len(numbers)/hosts {
			return nil, fmt.Errorf("topo_parameters: %s makes more hosts than the %d that radical names", textfile.Quote(text), len(numbers))
		}
		hosts *= n
	}
	return numbers[:hosts], nil
}

// siteFor makes each cluster a site. Other hosts join those of their zone.
func (r *reader) siteFor(e *element, hosts int) (*site, error) {
	if e.name != "cluster" {
		if e.name != "cabinet" {
			r.SingleHosts++
		}
		return r.zone(), nil
	}
	r.Clusters++
	own, err := readLink(e, "bw", "lat")
	if err != nil {
		return nil, err
	}
	backbone, err := readLink(e, "bb_bw", "bb_lat")
	// A message crosses the backbone and then its host's own link, and the hosts' links work side by side.
	// A bandwidth of 0 is unlimited.
	link := grid.Link{Latency: tidy(own.Latency + backbone.Latency), Bandwidth: float64(hosts) * own.Bandwidth}
	if backbone.Bandwidth > 0 && (link.Bandwidth == 0 || backbone.Bandwidth < link.Bandwidth) {
		link.Bandwidth = backbone.Bandwidth
	}
	if own.Bandwidth > 0 && link.Bandwidth > own.Bandwidth {
		r.omitted["the limit that a host's own link sets on one transfer, in clusters"]++
	}
	link.Bandwidth = min(link.Bandwidth, grid.MaxBytes)
	return &site{id: cmp.Or(e.attr("id"), "cluster"), link: link}, err
}

func readLink(e *element, bw, lat string) (link grid.Link, err error) {
	if link.Bandwidth, err = bandwidth.parse(cmp.Or(e.attr(bw), "0"), 1); err != nil {
		return link, fmt.Errorf("%s: %w", bw, err)
	}
	if link.Latency, err = latency.parse(cmp.Or(e.attr(lat), "0"), 1); err != nil {
		return link, fmt.Errorf("%s: %w", lat, err)
	}
	return link, nil
}

// countDetails counts the attributes that shape a SimGrid run but not ours.
func (r *reader) countDetails(e *element) {
	if cmp.Or(e.attr("speed_file"), e.attr("availability_file"), e.attr("state_file")) != "" {
		r.omitted["profiles over time"]++
	}
	if topology := e.attr("topology"); topology != "" && !strings.EqualFold(topology, "flat") {
		r.omitted["cluster topologies"]++
	}
	if e.name == "peer" || e.name == "cabinet" {
		r.omitted["links of peers and cabinets"]++
	}
}
