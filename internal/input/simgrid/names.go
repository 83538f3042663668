package simgrid

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// namer makes ids into names that pass grid.CheckName and differ even where
// letter case does not count, as in file names on macOS.
type namer map[string]int // for each name given, the last number tried after it

func (n namer) name(id string) string {
	base := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, id)
	if base == "" || base[0] == '.' || base[0] == '-' {
		base = "_" + base
	}
	const room = grid.MaxNameSize - len("_1000000")
	base = strings.ToValidUTF8(base[:min(len(base), room)], "")
	name, key := base, strings.ToLower(base)
	for n[strings.ToLower(name)] > 0 {
		n[key]++
		name = base + "_" + strconv.Itoa(n[key])
	}
	n[strings.ToLower(name)] = 1
	return name
}

// site gathers the hosts of a cluster or a zone.
type site struct {
	id   string
	link grid.Link
	pes  []grid.PE // named by their hosts' ids until finish
}

// finish names the sites and their PEs, and says what was left out.
func (r *reader) finish() {
	siteNames := namer{"lgm": 1}
	for _, s := range r.sites {
		made := grid.Site{Name: r.rename(siteNames, cmp.Or(s.id, "hosts")), Link: s.link, PEs: s.pes}
		peNames := make(namer, len(s.pes))
		for i := range made.PEs {
			made.PEs[i].Name = made.Name + "/" + r.rename(peNames, made.PEs[i].Name)
		}
		r.Sites = append(r.Sites, made)
	}
	r.writeNotes()
}

func (r *reader) rename(n namer, id string) string {
	name := n.name(id)
	if name != id {
		if r.renamed++; r.renamed == 1 {
			r.firstRenamed = textfile.Quote(id) + " to " + name
		}
	}
	return name
}
