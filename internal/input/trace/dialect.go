package trace

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/gridrig/gridrig/internal/input/textfile"
)

// dialect is one kind of table. All that sets it apart from the others is stated here.
type dialect struct {
	format Format

	// A header is of this dialect if it has one name from each entry of required, and passes the test, if there is one.
	required []string // each as source.names
	test     func(textfile.Header) bool

	unquoted bool     // a quotation mark is plain text
	columns  []source // in order of preference, and before the names that any table may have
	fallback bool     // where a row has no value in a role's best column, the next best counts
	unknown  []string // words for no value, in lower case, besides those of any table
	slurm    bool     // sizes count in 1024s, and 10:30 is minutes and seconds
	ownClock bool     // times count from the start of a gridrig load, and names are exact
	complete bool     // the columns are always the same, so no note lists the unused ones

	// part says why a row is not a job of its own, or gives "".
	part func(t *table, cells []string, rec *record) (string, error)

	index func() map[string][]match
}

// source is the columns that may give a role.
type source struct {
	role role

	// names are in lower case and without punctuation, separated by spaces, best first. a{b,c} stands for ab and ac.
	names string

	unit float64                  // of a bare number, if it is not 1
	pick func(cell string) string // finds the value in a cell that holds more; "" if it is not there

	wholeJob, perNode bool // for memory that is not one processor's
}

// dialects are tried in order. The last suits any table.
var dialects = []*dialect{
	{
		format: Results, required: []string{"mi", "arrivals", "responses", "group"}, ownClock: true, complete: true,
		columns: []source{{role: index, names: "index job"}},
	},
	{format: Results, required: []string{"mi", "arrivals", "responses"}, ownClock: true, complete: true}, // an LGM's, whose jobs go by id
	{
		format: CSV, required: []string{"mi length lengthmi", "arrivals"}, ownClock: true,
		columns: []source{{role: index, names: "index"}},
	},
	{format: SWF, test: func(h textfile.Header) bool { return namesSWF(h.Names) }}, // read by place, not by name
	{
		format: Sacct, test: isSacctOutput, unquoted: true,
		columns: slurmColumns, fallback: true, unknown: slurmUnknown, slurm: true, part: slurmStep,
	},
	{
		format: SlurmCSV, test: hasSlurmSpelling,
		columns: slurmColumns, fallback: true, unknown: slurmUnknown, slurm: true, part: slurmStep,
	},
	{
		format: BatsimCSV, fallback: true,
		required: []string{"submissiontime", "executiontime", "requestednumberof{resources,processors} allocatedresources startingtime finishtime"},
		columns: []source{
			{role: processors, names: "requestednumberof{resources,processors}"},
			{role: processors, names: "allocated{resources,processors}", pick: countIDs},
		},
	},
	{
		format: OAR, required: []string{"submissiontime", "starttime", "stoptime"}, fallback: true,
		columns: []source{
			{role: processors, names: "nb{,default}{res,resources,ressources}"},
			{role: processors, names: "assignedresources", pick: countIDs},
			{role: user, names: "jobuser"},
		},
	},
	plainTable,
}

var plainTable = &dialect{format: CSV}

var (
	slurmUnknown = []string{"unlimited", "partition_limit"}
	slurmColumns = []source{
		{role: submit, names: "submit eligible"},
		{role: runTime, names: "elapsed elapsedraw"},
		{role: processors, names: "ncpus alloccpus"},
		{role: processors, names: "alloctres", pick: tres("cpu")},
		{role: processors, names: "reqcpus"},
		{role: processors, names: "reqtres", pick: tres("cpu")},
		{role: nodes, names: "nnodes allocnodes reqnodes"},
		{role: memory, names: "alloctres reqtres", pick: tres("mem"), unit: 1 << 20, wholeJob: true},
		{role: memory, names: "reqmem", pick: reqMem("c"), unit: 1 << 20},
		{role: memory, names: "reqmem", pick: reqMem("n"), unit: 1 << 20, perNode: true},
		{role: memory, names: "reqmem", pick: reqMem(""), unit: 1 << 20, wholeJob: true},
		{role: estimate, names: "timelimit"},
		{role: estimate, names: "timelimitraw", unit: 60},
		{role: id, names: "jobid jobidraw"},
	}
)

// pbs is the dialect of PBS and Torque accounting logs, whose records name their own fields.
var pbs = &dialect{
	format: PBS, fallback: true, slurm: true, complete: true, part: pbsArray,
	columns: []source{
		{role: submit, names: "ctime qtime"},
		{role: runTime, names: "resourcesusedwalltime"},
		{role: processors, names: "resourcelistncpus resourcesusedncpus totalexecutionslots"},
		{role: processors, names: "exechost", pick: countSlots},
		{role: processors, names: "resourcelistnodes", pick: countRequested},
		{role: processors, names: "resourcelistprocs"},
		{role: memory, names: "resourcesusedmem resourcelistmem", wholeJob: true},
		{role: estimate, names: "resourcelistwalltime"},
	},
}

var pbsFields = strings.Fields(`id user ctime qtime start end resources_used.walltime Resource_List.walltime
	Resource_List.ncpus resources_used.ncpus total_execution_slots exec_host Resource_List.nodes Resource_List.procs
	resources_used.mem Resource_List.mem`)

func init() {
	for _, d := range append(dialects, pbs) {
		d.index = sync.OnceValue(d.buildIndex)
	}
}

func dialectOf(h textfile.Header) *dialect {
	names := make([]string, len(h.Names))
	for i, name := range h.Names {
		names[i] = plain(name)
	}
	lacks := func(choices string) bool {
		return !slices.ContainsFunc(expand(choices), func(name string) bool { return slices.Contains(names, name) })
	}
	return dialects[slices.IndexFunc(dialects, func(d *dialect) bool {
		return !slices.ContainsFunc(d.required, lacks) && (d.test == nil || d.test(h))
	})]
}

// match is one meaning of a column's name.
type match struct {
	source
	rank int // lower is better
}

// buildIndex gives the meanings of each name. A name of the dialect's own has no other.
func (d *dialect) buildIndex() map[string][]match {
	index, rank := map[string][]match{}, 0
	add := func(s source, own bool) {
		for _, name := range expand(s.names) {
			if rank++; own || index[name] == nil {
				index[name] = append(index[name], match{s, rank})
			}
		}
	}
	for _, s := range d.columns {
		add(s, true)
	}
	for r, spec := range roles {
		add(source{role: role(r), names: spec.names}, false)
	}
	return index
}

// meanings looks a header's name up. A unit may end it.
func (d *dialect) meanings(name string) []match {
	const longestUnit = len("seconds")
	inSeconds := strings.HasSuffix(strings.ToLower(strings.ReplaceAll(name, " ", "_")), "_s") // so cpu_s is not cpus
	name, index := plain(name), d.index()
	if found := index[name]; found != nil && (!inSeconds || found[0].role != processors) {
		return found
	}
	for cut := len(name) - 1; cut > 0 && cut >= len(name)-longestUnit; cut-- {
		for _, m := range index[name[:cut]] {
			if m.unit = roles[m.role].kind.units()[name[cut:]]; m.unit > 0 {
				return []match{m}
			}
		}
	}
	if name == "usedmemory" { // GWF's field, under its own name
		return []match{{source: source{role: memory, unit: 1024}}}
	}
	return nil
}

var braces = regexp.MustCompile(`^([^{]*)\{([^}]*)\}(.*)$`)

// expand lists the names of a source.
func expand(names string) (all []string) {
	for name := range strings.FieldsSeq(names) {
		parts := braces.FindStringSubmatch(name)
		if parts == nil {
			all = append(all, name)
			continue
		}
		for choice := range strings.SplitSeq(parts[2], ",") {
			all = append(all, expand(parts[1]+choice+parts[3])...)
		}
	}
	return all
}

// plain is a name in lower case and without punctuation.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
