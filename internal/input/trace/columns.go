package trace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// noColumn is the name by which a user says that no column has a role.
const noColumn = "none"

// Column says what became of a table's column.
type Column struct {
	Name string  `json:"name"`
	Role string  `json:"role"`           // its key under workload.columns
	Unit float64 `json:"unit,omitempty"` // seconds or bytes in a bare number, if that is not 1
}

// column is where a table has a role.
type column struct {
	match
	name  string // as the header has it
	place int
}

// layout has the columns of each role, best first.
type layout [roleCount][]column

func (l *layout) has(r role) bool { return len(l[r]) > 0 }

func (l *layout) hasLength() bool { return l.has(mi) || l.has(runTime) || l.has(start) && l.has(end) }

// layoutOf finds every column that a dialect knows by its name.
func layoutOf(d *dialect, names []string) (l layout) {
	for place, name := range names {
		for _, m := range d.meanings(name) {
			l[m.role] = append(l[m.role], column{m, name, place})
		}
	}
	for _, columns := range l {
		slices.SortStableFunc(columns, func(a, b column) int { return a.rank - b.rank })
	}
	return l
}

// placeOf finds the column that a user names, by its name or else by its number from 1. It gives -1 for none.
func placeOf(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= len(names) {
		return n - 1
	}
	return slices.IndexFunc(names, func(n string) bool { return plain(n) == plain(name) && plain(n) != "" })
}

var nameUnit = pattern.Lazy(`[^\pL\d](\pL+)[^\pL\d]*$`)

// override replaces the columns that the dialect found by those that the user named.
func (t *table) override(given map[role]givenColumn) error {
	known := t.layout
	for _, r := range slices.Sorted(maps.Keys(given)) {
		if place := placeOf(t.names, given[r].name); place >= 0 {
			for other := range t.layout {
				t.layout[other] = slices.DeleteFunc(slices.Clone(t.layout[other]), func(c column) bool { return c.place == place && c.pick == nil })
			}
		} else if given[r].name != noColumn {
			return fmt.Errorf("there is no column %s for %s; the columns are %s", textfile.Quote(given[r].name), given[r].key, quoteAll(t.names))
		}
	}
	for r, s := range given {
		place := placeOf(t.names, s.name)
		t.layout[r] = slices.DeleteFunc(slices.Clone(known[r]), func(c column) bool { return c.place != place })
		if place >= 0 && !t.has(r) {
			c := column{match{source: source{role: r}}, t.names[place], place}
			if unit := nameUnit().FindStringSubmatch(c.name); unit != nil {
				c.unit = roles[r].kind.units()[strings.ToLower(unit[1])]
			}
			t.layout[r] = []column{c}
		}
		for i := range t.layout[r] {
			t.layout[r][i].unit = cmp.Or(s.unit, t.layout[r][i].unit)
		}
	}
	isGiven := func(r role) bool { return given[r].key != "" && t.has(r) }
	if (isGiven(start) || isGiven(end)) && t.has(start) && t.has(end) && !isGiven(runTime) && !isGiven(mi) {
		t.layout[runTime], t.layout[mi] = nil, nil
	}
	if isGiven(runTime) && !isGiven(mi) {
		t.layout[mi] = nil
	}
	return nil
}

// choose leaves only the columns that will be read, and notes what that assumes.
func (t *table) choose(given map[role]givenColumn) error {
	if err := t.override(given); err != nil {
		return err
	}
	if !t.hasLength() {
		return t.noLength()
	}
	if t.has(mi) {
		t.layout[runTime] = nil
	}
	if t.has(estimateMI) {
		t.layout[estimate] = nil
	}
	if t.has(mi) || !t.has(start) || t.has(runTime) && !t.fallback {
		t.layout[end] = nil
	}
	if !t.has(submit) && t.has(start) && given[submit].key == "" && (t.fallback || t.has(end)) {
		t.layout[submit] = t.layout[start]
		t.note("no column gives submit times, so jobs arrive when they started, by %s", textfile.Quote(t.layout[start][0].name))
	}
	if !t.has(end) {
		t.layout[start] = nil
	} else if t.slurm && !t.has(runTime) && slices.Contains(t.names, "Suspended") {
		t.note("run times are End less Start, which counts the time that a job was suspended; ask sacct for Elapsed, which does not")
	}
	for r, columns := range t.layout {
		if len(columns) < 2 || t.fallback {
			continue
		}
		best, second := textfile.Quote(columns[0].name), textfile.Quote(columns[1].name)
		if columns[0].rank == columns[1].rank && !roles[r].extra && role(r) != id {
			return fmt.Errorf("columns %s and %s mean the same; say which counts, by its number, with %s",
				best, second, lineToAdd(role(r), strconv.Itoa(columns[0].place+1)))
		}
		if t.layout[r] = columns[:1]; role(r) < numberRoles {
			t.note("%s is taken for %s, and %s is not", best, roles[r].key, second)
		}
	}
	t.describe()
	return nil
}

// likely matches the usual names of the roles that a table may lack. It suggests a column, and never picks one.
var likely = map[role]*regexp.Regexp{
	runTime:    regexp.MustCompile(`(?i)run|dur|elaps|wall|exec|burst|service|used`),
	submit:     regexp.MustCompile(`(?i)sub|arriv|queued|creat|releas|start|stamp|date`),
	processors: regexp.MustCompile(`(?i)core|cpu|proc|slot|node|task|thread|gpu`),
	user:       regexp.MustCompile(`(?i)user|owner|account`),
}

// guess names a column that may have a role, or gives "".
func guess(r role, names []string) string {
	if i := slices.IndexFunc(names, likely[r].MatchString); i >= 0 {
		return names[i]
	}
	return ""
}

var plainWord = pattern.Lazy(`^[\w.-]+$`)

func lineToAdd(r role, name string) string {
	if !plainWord().MatchString(name) {
		name = textfile.Quote(name)
	}
	return fmt.Sprintf("`columns: {%s: %s}` under workload, or `--column %[1]s=%[2]s`", roles[r].key, name)
}

func (t *table) noLength() error {
	advice := "say which does with " + lineToAdd(runTime, cmp.Or(guess(runTime, t.names), "NAME"))
	if t.slurm {
		advice = "run " + sacctCommand + ", or " + advice
	}
	return fmt.Errorf("no column is known to give a job's run time or its length in MI; the columns are %s; %s", quoteAll(t.names), advice)
}

// describe tells the log which column became what, which were not used, and what stands in for those it lacks.
func (t *table) describe() {
	unused := slices.Clone(t.names)
	for r, columns := range t.layout {
		for _, c := range columns {
			became := Column{c.name, roles[r].key, c.unit}
			if c.unit == 1 || c.pick != nil {
				became.Unit = 0
			}
			if unused[c.place] = ""; became.Role != "" && !slices.Contains(t.log.Columns, became) {
				t.log.Columns = append(t.log.Columns, became)
			}
		}
	}
	if t.complete {
		return
	}
	if list := quoteAll(unused); list != "" {
		t.note("columns not used: %s", list)
	}
	for _, lack := range []struct {
		role    role
		assumed string
	}{
		{submit, "no column gives submit times, so all jobs arrive at once"},
		{processors, "no column gives processors, so each job takes one"},
		{user, "no column gives users, so one user submits all jobs"},
	} {
		if name := guess(lack.role, unused); !t.has(lack.role) && name != "" {
			t.note("%s; if %s does, say so with %s", lack.assumed, textfile.Quote(name), lineToAdd(lack.role, name))
		} else if !t.has(lack.role) {
			t.note("%s", lack.assumed)
		}
	}
}

// quoteAll lists names, without the empty ones.
func quoteAll(names []string) string {
	const most = 40
	var quoted []string
	for _, name := range names {
		if name != "" {
			quoted = append(quoted, textfile.Quote(name))
		}
	}
	if len(quoted) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted[:most], ", "), len(quoted)-most)
	}
	return strings.Join(quoted, ", ")
}
