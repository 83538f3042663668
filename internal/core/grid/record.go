package grid

// Status is where a job stands.
type Status string

// A job is Waiting or Sent until it ends in one of the other ways.
const (
	Waiting    Status = "waiting"
	Sent       Status = "sent"
	Done       Status = "done"
	Rejected   Status = "rejected"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
	Unfinished Status = "unfinished" // still out when its run ended
)

// Record is the one result of a job. An LGM fills it on its own clock; a run
// then moves it to the clock of its load.
type Record struct {
	ID uint64
	JobSpec
	Task    *Task // its part in a workflow, or nil; Arrival is then its release
	Planned *Slot // what the first plan gave a task, counted from its workflow's arrival

	Status   Status
	Reason   string  // why it waits, or did not get done
	Arrival  float64 // in a run, the planned time
	Response float64 // from Arrival to its end
	Usage

	Attempt            // the one that gave the result, or else the last; zero if it was never sent
	Attempts int       // how many were made
	History  []Attempt // all of them, in order, if there was more than one or the only one came to nothing

	// Recovered marks a result that a fault held up after the job had run: it
	// came over a later stream than the one that carried the job.
	Recovered bool

	// Fallback says why an external policy did not place the job: its answer
	// was late, invalid or missing, and `proportional` stood in.
	Fallback string
}

// Attempt is one dispatch of a job by the LGM that owns it.
type Attempt struct {
	Number  int
	Via     string // the LGM it was forwarded to, if any
	Site    string
	PE      string   // full name, once known
	PEs     []string // all of them, if it had several; PE is then the slowest
	Group   uint64
	Copy    bool    // another attempt was out when it was made
	Leads   bool    // first job of its message; count these to count messages
	Seconds float64 // its service time, if Timed
	Timed   bool
	Fetched int64   // of a task: the bytes of its input that its site did not have
	Upload  float64 // of a task: how long its result took over the link

	// Released is when the policy let it go: its arrival, the end of a window, or
	// the death or join that it waited for. Time spent planning is not included.
	Released float64
	Held     float64 // the part of that wait that it spent at Via or at its site, after it was sent
	Sent     float64 // when its message left, after any overhead
	Ended    float64
	Outcome  Outcome // empty while it is out
	WorkLost float64 // the service that it had, on each of its PEs, if that came to nothing

	// After and SiteAfter are the jobs whose ends made the LGM and the site send on a job that they
	// had held, or 0. Released leaves out those waits, so that a replay can time them itself.
	After, SiteAfter uint64
}

// AllPEs lists the PEs that the attempt reached, be they none, one or several.
func (a *Attempt) AllPEs() []string {
	if len(a.PEs) > 0 || a.PE == "" {
		return a.PEs
	}
	return []string{a.PE}
}

// Retried reports whether the job had to be sent again. Copies and steals do not count.
func (r *Record) Retried() bool {
	tries := r.Attempts
	for i := range r.History {
		if a := &r.History[i]; a.Copy || a.Outcome == Stolen {
			tries--
		}
	}
	return tries > 1
}

// What managers conclude about a node. A fault's event bears its verb instead.
const (
	Joined  = "joined"
	Left    = "left"
	Dead    = "dead"
	Changed = "changed" // a PE announced a new speed
	Planned = "planned" // the LGM made a plan
)

// What a user's own policy has to say, in the Detail of an event of its manager.
const (
	Printed      = "print"
	PolicyFailed = "policy_failed"
)

// PolicyFailure is the Fallback of a job that was placed after its policy had failed for good.
const PolicyFailure = "failed"

// FromPolicy reports whether the event is a policy's own news, which changes nothing in the grid.
func (e Event) FromPolicy() bool {
	return e.Kind == Planned || e.Kind == Printed || e.Kind == PolicyFailed
}

// A client marks with these the span in which it had lost an LGM. Their details may be Silent and Restarted.
const (
	Unreachable = "unreachable"
	Reachable   = "reachable"

	Silent    = "no heartbeat" // how the detail of an event begins when a node fell silent, its connection still open
	Restarted = "it had restarted"
)

// Event is a fault, or something a manager concluded.
type Event struct {
	Time   float64
	Node   string
	Kind   string
	Detail string
	LGM    string // the one that concluded it, or that the node was under

	// Value is a PE's MIPS for Joined and Changed, the planned makespan for
	// Planned, the factor for a slow fault, and the Lag of others.
	Value float64
}

// Change is a child's report on one of its PEs, or what a site's policy has to say.
type Change struct {
	Kind   string // Joined, Changed, Left, Dead, Printed or PolicyFailed
	PE     PE     // only the name, for Left and Dead; the site's name, for the last two
	Detail string
}
