package scenario

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/gridrig/gridrig/internal/input/trace"
)

var (
	userKeys   = slices.Concat([]string{"arrivals", "burst", "rate", "load", "jobs", "duration"}, attributeKeys(), []string{"workflow", "lgm"})
	traceKeys  = []string{"reference_mips", "parallel", "columns", "dependencies", "from_job", "to_job", "from_time", "to_time"}
	matrixKeys = []string{"machines", "spread"}
)

func (r *reader) workload(root *value, g *Grid) Workload {
	v := r.need(root, "workload", "say what jobs arrive, as in `workload: {load: 0.8, jobs: 10000, length: {mean: 10}}`")
	if v == nil {
		return Workload{}
	}
	r.section(v, slices.Concat(userKeys, []string{"warmup", "slowdown_bound", "users", "trace"}, traceKeys, []string{"etc"}, matrixKeys)...)
	w := Workload{Warmup: r.number(v.get("warmup"), 0, 0, 0.99)}
	w.SlowdownBound = r.seconds(v.get("slowdown_bound"), DefaultSlowdownBound, 1e-9, MaxSeconds)
	if parallel := v.get("parallel"); parallel.is(asSubmitted) {
		parallel.text, r.anyPolicy = trace.Rigid, policyGiven(root) == nil
	}
	file := r.oneOf(v, "trace", "etc")
	switch {
	case file == nil:
		if w.Users = r.users(v, g); w.HasWorkflows() {
			r.workflowSettings(&w, v, g)
		} else {
			r.unused(v.get("workflow"), v.get("users"), "every user has its own length, so this would have no effect")
		}
	case file.key == "trace":
		r.refuse(v, file, "a trace brings its own arrivals, lengths and users; leave this out", "arrivals", "burst", "length", "users", "workflow")
		r.refuse(v, file, "a log brings its own widths, which `parallel: rigid` keeps; leave this out", "width")
		w.Trace = r.trace(v, g)
		u := r.fileUser(v, g)
		r.pace(&u, r.oneOf(v, "rate", "load"), 1)
		r.extent(&u, r.oneOf(v, "jobs", "duration"), 0, 1)
		if math.IsInf(u.Duration, 1) {
			r.unused(v.get("duration"), file, "a trace ends with its last job, so it cannot last forever")
			u.Duration = 0
		}
		w.Users = []User{u}
	default:
		r.refuse(v, file, "a matrix is one batch of its own tasks; leave this out", "arrivals", "burst", "length", "users", "rate", "load", "jobs", "duration", "width", "workflow")
		w.ETC = r.matrix(v, g)
		w.Users = []User{r.fileUser(v, g)}
	}
	if w.Trace == nil {
		if w.Rigid() && v.get("parallel").is(trace.Rigid) {
			v.remove("parallel") // it only says what `width` implies
		}
		r.refuse(v, file, "this applies to a log, so it needs workload.trace", traceKeys...)
	}
	if w.ETC == nil {
		r.refuse(v, file, "this applies to a matrix, so it needs workload.etc", matrixKeys...)
	}
	if w.Warmup > 0 && slices.ContainsFunc(w.Users, func(u User) bool { return math.IsInf(u.Duration, 1) }) {
		r.unused(v.get("warmup"), v.get("duration"), "this is a share of all jobs, which has no meaning when they come forever")
		w.Warmup = 0
	}
	return w
}

// fileUser reads what a scenario may add to the jobs of a trace or a matrix.
func (r *reader) fileUser(v *value, g *Grid) User {
	u := User{Name: DefaultUser, LGM: r.lgmName(v.get("lgm"), g)}
	for _, a := range Attributes[1:] {
		*a.Of(&u) = r.attribute(a, v.get(a.Key), nil)
	}
	u.Width = Dist{} // the file gives it
	return u
}

// lgmName reads the name of one of the grid's LGMs; the default is the first.
func (r *reader) lgmName(v *value, g *Grid) string {
	if !r.gridOK {
		return ""
	}
	names := g.LGMNames()
	return choose(r, v, names[0], names...)
}

// userEntry is a user's entry and the workload section that it inherits from.
type userEntry struct {
	own, shared  *value
	pace, extent *value // its rate or load, and its jobs or duration, from either
}

func (entry *userEntry) get(key string) *value {
	return cmp.Or(entry.own.get(key), entry.shared.get(key))
}

// section is where a message about the user as a whole points.
func (entry *userEntry) section() *value { return cmp.Or(entry.own, entry.shared) }

func (r *reader) users(v *value, g *Grid) []User {
	items := r.entries(v.get("users"), "users, each with a name")
	if len(items) > maxUsers {
		r.fail(v.get("users"), "a workload may have %d users, not %d", maxUsers, len(items))
		return nil
	}
	if len(items) == 0 {
		items = []*value{nil}
	}
	pace, extent := r.oneOf(v, "rate", "load"), r.oneOf(v, "jobs", "duration")
	users, entries := make([]User, len(items)), make([]userEntry, len(items))
	names := map[string]bool{}
	sharers := map[*value]int{} // how many users share each value
	for i, e := range items {
		r.section(e, append([]string{"name"}, userKeys...)...)
		u, entry := &users[i], &entries[i]
		*entry = userEntry{own: e, shared: v}
		u.Name = DefaultUser
		if e != nil {
			u.Name = r.label(e.get("name"), "user"+strconv.Itoa(i+1))
			e.invalid = e.invalid || v.invalid
		}
		if names[u.Name] {
			r.fail(cmp.Or(e.get("name"), e), "two users are named %q", u.Name)
		}
		names[u.Name] = true
		r.user(u, entry, g)
		r.inherit(u, entry, pace, extent)
		sharers[entry.pace]++
		sharers[entry.extent]++
	}
	turns := map[*value]int{}
	for i := range users {
		entry := &entries[i]
		r.pace(&users[i], entry.pace, sharers[entry.pace])
		r.extent(&users[i], entry.extent, turns[entry.extent], sharers[entry.extent])
		turns[entry.extent]++
	}
	r.unusedKeys(v, users, entries, pace, extent)
	return users
}

// user reads the keys that are inherited whole.
func (r *reader) user(u *User, entry *userEntry, g *Grid) {
	u.LGM = r.lgmName(entry.get("lgm"), g)
	arrivals := entry.get("arrivals")
	u.Arrivals, u.Gaps = r.arrivals(arrivals)
	if arrivals != nil && arrivals.invalid {
		entry.section().invalid = true
	}
	own, shared := entry.own.get("burst"), entry.shared.get("burst")
	if u.Arrivals == Bursty {
		r.section(own, "factor", "jobs")
		r.section(shared, "factor", "jobs")
		u.Burst = Burst{
			Factor: r.number(cmp.Or(own.get("factor"), shared.get("factor")), 5, 1, 1e6),
			Jobs:   r.number(cmp.Or(own.get("jobs"), shared.get("jobs")), 20, 1, 1e6),
		}
	} else {
		r.unused(own, arrivals, "this needs `arrivals: bursty`")
	}
	if entry.workflow() != nil {
		r.userWorkflows(u, entry)
	} else if entry.get("length") == nil {
		r.need(entry.section(), "length", "give the jobs' length in MI, as in `length: {dist: exponential, mean: 10}`")
	}
	for _, a := range Attributes {
		if entry.workflow() != nil && slices.Contains(taskAttributes, a.Key) {
			continue
		}
		d := r.attribute(a, entry.own.get(a.Key), entry.shared.get(a.Key))
		if a.unit.zero && entry.workflow() == nil {
			d.Law = cmp.Or(d.Law, Constant)
		}
		*a.Of(u) = d
	}
}

// arrivals reads the name of a process, or the law of the gaps.
func (r *reader) arrivals(v *value) (Arrivals, Dist) {
	if v == nil || v.kind != table {
		if slices.ContainsFunc(shapes, func(s shape) bool { return v.is(string(s.law)) }) {
			r.fail(v, "a law of gaps is written as {dist: %s}", v.text)
		}
		return choose(r, v, Poisson, Poisson, Regular, Bursty, Batch), Dist{}
	}
	gaps := r.dist(v, nil, gapUnit)
	switch {
	case gaps.Law == Exponential:
		return Poisson, Dist{}
	case gaps.Law == Constant:
		return Regular, Dist{}
	case gaps.Mean == 0 && len(gaps.Values) > 0:
		r.fail(v, "every gap is 0; `arrivals: batch` sends all jobs at once")
	}
	return Renewal, gaps
}

// inherit settles which rate or load, and which jobs or duration, a user has.
func (r *reader) inherit(u *User, entry *userEntry, pace, extent *value) {
	entry.pace, entry.extent = r.oneOf(entry.own, "rate", "load"), r.oneOf(entry.own, "jobs", "duration")
	if u.Arrivals == Batch {
		r.unused(entry.pace, entry.get("arrivals"), "a batch arrives all at time 0, so it has no rate or load")
		entry.pace = nil
		if entry.extent != nil && entry.extent.key == "duration" {
			r.unused(entry.extent, entry.get("arrivals"), "a batch arrives all at time 0; give `jobs` in place of this")
			entry.extent = nil
		}
		if extent != nil && extent.key == "duration" {
			extent = nil
		}
	} else if entry.pace = cmp.Or(entry.pace, pace); entry.pace == nil {
		r.fail(entry.section(), "`load` or `rate` is missing: give a share of the grid's speed, as in `load: 0.8`, or jobs a second")
	}
	// A user's own list of lengths says how many jobs it has.
	if entry.extent == nil && entry.own.get("length").get("values") == nil {
		entry.extent = extent
	}
	switch {
	case entry.extent != nil:
	case u.Length.Law == Listed:
		u.Jobs = int64(len(u.Length.Values))
	case u.Arrivals == Batch && entry.workflow() != nil:
		u.Jobs = int64(len(u.Workflows))
	case u.Arrivals == Batch:
		r.fail(entry.section(), "`jobs` is missing: give the size of the batch, as in `jobs: 100`")
	default:
		r.fail(entry.section(), "`jobs` or `duration` is missing: say how much arrives, as in `jobs: 10000` or `duration: 60s`")
	}
}

// pace gives u its part of a rate or load that some users share. v may be nil.
func (r *reader) pace(u *User, v *value, sharers int) {
	least := 1e-9
	if sharers > 1 {
		least = 2e-9 * maxUsers // so that each part is one that a user could state
	}
	switch {
	case v == nil:
	case v.key == "rate":
		u.Rate = r.number(v, 1, least, MaxRate) / float64(sharers)
	default:
		u.Load = r.number(v, 1, least, maxLoad) / float64(sharers)
	}
}

// extent gives u a duration, or its part of a job count. The first users take what is left over.
func (r *reader) extent(u *User, v *value, turn, sharers int) {
	switch n := int64(sharers); {
	case v == nil:
	case v.key == "jobs":
		jobs := r.integer(v, n, n, MaxJobs)
		u.Jobs = jobs / n
		if int64(turn) < jobs%n {
			u.Jobs++
		}
	case v.is("forever"):
		u.Duration = math.Inf(1)
	default:
		u.Duration = r.seconds(v, 1, 1e-6, MaxSeconds, "forever")
	}
}
