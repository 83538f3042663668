package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/figure"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/output/chart"
	"github.com/gridrig/gridrig/internal/output/result"
)

// How much of a schedule a page shows.
const (
	chartedJobs  = 250_000
	listedGroups = 500
	listedRanges = 40
	tabledUsers  = 6
)

// group is the done jobs of one message, or of several that are shown together.
type group struct {
	number       uint64
	pe, user     int // places in the summary's lists
	jobs         []uint64
	mi           float64
	service, end float64

	// Its first turn and last finish, from when it reached the PE. In a real run
	// a job's service overlaps the next one's by its lateness, so their sum is too long.
	turn, finish float64
}

// readGroups gathers the first chartedJobs done jobs, in order of PE and end.
func (r *run) readGroups() (groups []group, whole bool, err error) {
	pes, users := r.PEPlaces(), map[string]int{}
	for i, u := range r.Users {
		users[u.Name] = i
	}
	var jobs []group
	var rows int64
	for j, err := range result.Jobs(r.dir) {
		if err != nil {
			return nil, false, err
		}
		if rows++; j.Status != grid.Done {
			continue
		}
		pe, knownPE := pes[j.PE]
		user, knownUser := users[j.User]
		if !knownUser {
			user, knownUser = users[result.OtherUsers]
		}
		if !knownPE || !knownUser {
			return nil, false, r.changed(fmt.Sprintf("job %d has user %q on PE %q, one of which its summary lacks", j.Index, j.User, j.PE))
		}
		jobs = append(jobs, group{j.Group, pe, user, []uint64{j.Index}, j.MI, j.Service, j.Arrival + j.Response, j.Wait, j.Wait + j.Service})
		if len(jobs) == chartedJobs {
			break
		}
	}
	if len(jobs) < chartedJobs && rows != r.Jobs.Submitted {
		return nil, false, r.changed(figure.Count(rows, "row") + " stand for " + figure.Count(r.Jobs.Submitted, "job"))
	}
	// A group's number is not enough: each LGM, and each boot of one, counts for itself.
	slices.SortFunc(jobs, func(a, b group) int {
		return cmp.Or(cmp.Compare(a.pe, b.pe), cmp.Compare(a.end, b.end), cmp.Compare(a.number, b.number), cmp.Compare(a.user, b.user))
	})
	return join(jobs, func(a, b *group) bool { return a.number == b.number }), len(jobs) < chartedJobs || r.Jobs.Done == chartedJobs, nil
}

func (r *run) changed(sign string) error {
	return exit.Input(fmt.Errorf("%s has been changed since the run: %s", filepath.Join(r.dir, result.JobsFile), sign))
}

// join adds up neighbours of one PE and one user that are alike.
func join(groups []group, alike func(a, b *group) bool) (joined []group) {
	for _, g := range groups {
		n := len(joined) - 1
		if n < 0 || joined[n].pe != g.pe || joined[n].user != g.user || !alike(&joined[n], &g) {
			g.jobs = slices.Clip(g.jobs)
			joined = append(joined, g)
			continue
		}
		last := &joined[n]
		last.jobs, last.end = append(last.jobs, g.jobs...), g.end
		last.mi += g.mi
		last.service += g.service
		last.turn, last.finish = min(last.turn, g.turn), max(last.finish, g.finish)
	}
	return joined
}

// spans places each group as late as its result and the PE's next group allow.
// Results say when a group came back and how long it ran, not when it started.
func spans(groups []group) []chart.Span {
	list := make([]chart.Span, len(groups))
	for i, g := range slices.Backward(groups) {
		end := g.end
		if i+1 < len(groups) && groups[i+1].pe == g.pe {
			end = min(end, list[i+1].From)
		}
		list[i] = chart.Span{Row: g.pe, Kind: g.user, From: max(0, end-(g.finish-g.turn)), To: end}
	}
	return list
}

func (r *run) addSchedule(p *Page, h *runHistory) error {
	groups, whole, err := r.readGroups()
	if err != nil || len(groups) == 0 {
		return err
	}
	p.Section("Schedule")
	c, err := r.newGantt(h, "")
	if err != nil {
		return err
	}
	c.Spans = spans(groups)
	if len(r.Users) > 1 {
		for _, u := range r.Users {
			c.Kinds = append(c.Kinds, figure.Label(u.Name))
		}
	}
	if r.PlannedMakespan.Known() {
		c.Marks = append(c.Marks, chart.Mark{At: float64(r.PlannedMakespan), Label: "planned end"})
	}
	caption := "What each PE served. A bar is one message's service time, and ends when its result arrived. " + r.Forecast()
	if !whole {
		caption += " Only the first " + figure.Count(chartedJobs, "job") + " are drawn, so PEs may look idler than they were."
	}
	p.Chart("schedule", caption, c)
	if whole && len(r.Users) > 1 && len(r.Users) <= tabledUsers && len(r.PEs) <= shownPlaces {
		p.Table(r.crossTable(groups))
	}
	if whole {
		r.addGroupList(p, groups)
	}
	return nil
}

// newGantt starts a chart with the run's PEs, events and outages, and the service that crashes and cancelled copies threw away.
func (r *run) newGantt(h *runHistory, label string) (chart.Gantt, error) {
	c := chart.Gantt{Label: label, Marks: h.marks(), Down: slices.Clone(h.outages), From: r.Window.Start()}
	places := map[string]int{}
	for i, pe := range r.PEs {
		c.Rows, places[pe.Name] = append(c.Rows, pe.Name), i
	}
	for a, err := range result.Attempts(r.dir) {
		if err != nil || len(c.Lost) >= chartedJobs {
			return c, err
		}
		for _, pe := range a.AllPEs() {
			if row, known := places[pe]; known && a.WorkLost > 0 {
				c.Lost = append(c.Lost, chart.Span{Row: row, From: max(a.Sent, a.Ended-a.WorkLost), To: a.Ended})
			}
		}
	}
	return c, nil
}

// crossTable counts each user's jobs and groups at each PE.
func (r *run) crossTable(groups []group) result.Table {
	type place struct{ pe, user int }
	jobs, messages := map[place]int{}, map[place]int{}
	for _, g := range groups {
		jobs[place{g.pe, g.user}] += len(g.jobs)
		messages[place{g.pe, g.user}]++
	}
	t := result.Table{Head: []string{"PE"}}
	for _, u := range r.Users {
		t.Head = append(t.Head, figure.Label(u.Name))
	}
	for i, pe := range r.PEs {
		row := []string{pe.Name}
		for user := range r.Users {
			text := figure.Missing
			if at := (place{i, user}); jobs[at] > 0 {
				text = figure.Count(jobs[at], "job") + " in " + figure.Count(messages[at], "group")
			}
			row = append(row, text)
		}
		t.Add(row...)
	}
	return t
}

// addGroupList says which jobs went where: a row a group, or where every job
// went alone, a row for each user at each PE.
func (r *run) addGroupList(p *Page, groups []group) {
	alone := int64(len(groups)) == r.Jobs.Done
	if alone {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Or(cmp.Compare(a.pe, b.pe), cmp.Compare(a.user, b.user)) })
		groups = join(groups, func(_, _ *group) bool { return true })
	} else {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.number, b.number) })
	}
	t := result.Table{Head: []string{"PE", "user", "order sent", "jobs", "MI", "service", "back at", "job numbers"}}
	for i, g := range groups[:min(len(groups), listedGroups)] {
		number, user := fmt.Sprint(i+1), figure.Label(r.Users[g.user].Name)
		if alone {
			number = figure.Missing
		}
		if len(r.Users) == 1 {
			user = figure.Missing
		}
		t.Add(r.PEs[g.pe].Name, user, number, humanize.Comma(int64(len(g.jobs))), figure.Number(g.mi),
			figure.Seconds(g.service), figure.Seconds(g.end), ranges(g.jobs))
	}
	title := "Which jobs went where"
	if len(groups) > listedGroups {
		title += fmt.Sprintf(": the first %d rows of %s (%s has every job)", listedGroups, humanize.Comma(int64(len(groups))), result.JobsFile)
	}
	p.FoldedTable(title, t.Trim())
}

// ranges writes numbers as 0–14, 17, 20–21.
func ranges(numbers []uint64) string {
	slices.Sort(numbers)
	var parts []string
	for len(numbers) > 0 && len(parts) < listedRanges {
		n, part := 1, fmt.Sprint(numbers[0])
		for n < len(numbers) && numbers[n] == numbers[n-1]+1 {
			n++
		}
		if n > 1 {
			part += fmt.Sprint("–", numbers[n-1])
		}
		parts, numbers = append(parts, part), numbers[n:]
	}
	if len(numbers) > 0 {
		parts = append(parts, "and "+humanize.Comma(int64(len(numbers)))+" more")
	}
	return strings.Join(parts, ", ")
}
