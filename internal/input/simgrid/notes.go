package simgrid

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// leftOut names the elements that a grid of sites has no place for. Parts of those have no name here.
var leftOut = map[string]string{
	"link": "links", "router": "routers", "host_link": "hosts' own links",
	"route": "routes", "zoneroute": "routes", "asroute": "routes",
	"bypassroute": "routes", "bypasszoneroute": "routes", "bypassasroute": "routes",
	"disk": "disks", "storage": "disks", "storage_type": "disk types", "mount": "mounts",
	"prop": "properties", "config": "settings", "trace": "profiles over time", "actor": "actors", "process": "actors",
	"link_ctn": "", "model_prop": "", "trace_connect": "", "argument": "",
}

func (r *reader) writeNotes() {
	var parts []string
	for _, what := range slices.Sorted(maps.Keys(r.omitted)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", what, r.omitted[what]))
	}
	if len(parts) > 0 {
		r.Notes = append(r.Notes, "left out: "+strings.Join(parts, ", "))
	}
	bare := 0
	for _, s := range r.sites {
		if s.link.Latency == 0 && s.link.Bandwidth == 0 {
			bare++
		}
	}
	if bare > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("no plain link leads to %d of %d sites, so they have no latency and unlimited bandwidth", bare, len(r.sites)))
	}
	if r.renamed > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("names changed to be plain and unique: %d, such as %s", r.renamed, r.firstRenamed))
	}
}
