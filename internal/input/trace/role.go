package trace

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/core/grid"
)

// role is what a field of a log means.
type role int

const (
	submit role = iota
	runTime
	mi
	start
	end
	processors
	nodes

	// The store keeps these for each job.
	memory
	input
	output
	deadline
	priority
	estimate
	estimateMI
	index
	precedingJob
	thinkTime

	// These are text.
	user
	id
	roleCount

	firstStored, numberRoles = memory, user
)

// kind is how a role's cells are written.
type kind int

const (
	instant  kind = iota // seconds from any start, or a date
	duration             // seconds, or hours:minutes:seconds
	size
	amount // a number from 0
	count  // a whole number from 0
	signed // any whole number
	text
)

// roles has a line for each. A new attribute of a job needs no more than its line here.
var roles = [roleCount]struct {
	key   string // under workload.columns; "" if only SWF has it
	kind  kind
	names string // in any table, as in source.names
	extra bool   // the job runs without it, so a bad value is dropped and not the job
	set   func(j *grid.JobSpec, v float64)
}{
	submit:  {key: "submit", kind: instant, names: "{submit,submitted,submission,sub}{,time,date,at} {arrival,arrive}{,time} timesubmit queued{at,timestamp}"},
	runTime: {key: "runtime", kind: duration, names: "runtime {execution,exec}time elapsed{,time,raw} duration wallclock{runtime,used} {used,actual}{walltime,runtime}"},
	mi:      {key: "mi", kind: amount, names: "mi length lengthmi"},
	start:   {key: "start", kind: instant, names: "{start,started,starting}{,time,timestamp,date,at} timestart"},
	end:     {key: "end", kind: instant, names: "{end,ended,finish,finished,stop,completion}{,time,timestamp,date,at} timeend"},
	processors: {key: "processors", kind: count, names: "{,n,nb,num,numberof,total}{,alloc,allocated,used}" + cores + "{,alloc,allocated,used} " +
		"{n,nb,num}{proc,cpu,core} {proc,processor,cpu,core}{count,num} res " +
		"{,n,nb,num,numberof}{req,requested}" + cores + " {,n,nb,num}" + cores + "{req,requested} requestednumberof{processors,resources} width"},
	nodes: {kind: count, extra: true},

	memory:     {key: "memory", kind: size, names: "memory mem", set: func(j *grid.JobSpec, v float64) { j.Memory = int64(v) }},
	input:      {key: "input", kind: size, names: "input inputsize", set: func(j *grid.JobSpec, v float64) { j.Input = int64(v) }},
	output:     {key: "output", kind: size, names: "output outputsize", set: func(j *grid.JobSpec, v float64) { j.Output = int64(v) }},
	deadline:   {key: "deadline", kind: duration, names: "deadline", extra: true, set: func(j *grid.JobSpec, v float64) { j.Deadline = min(v, grid.MaxMI) }},
	priority:   {key: "priority", kind: signed, names: "priority", extra: true, set: func(j *grid.JobSpec, v float64) { j.Priority = int32(min(max(v, math.MinInt32), math.MaxInt32)) }},
	estimate:   {key: "estimate", kind: duration, extra: true, names: "estimate {requested,req,estimated}{time,runtime,walltime} walltime{,req} wallclock{limit,req} timelimit"},
	estimateMI: {key: "estimate_mi", kind: amount, names: "estimatemi", extra: true, set: func(j *grid.JobSpec, v float64) { j.Estimate = min(v, grid.MaxMI) }},
	index:      {key: "index", kind: count, extra: true, set: func(j *grid.JobSpec, v float64) { j.Index = uint64(v) }},

	user: {key: "user", kind: text, names: "user username userid iduser uid owner"},
	id:   {key: "id", kind: text, names: "sourceid jobid id job jobnumber idjob"},
}

const cores = "{processors,procs,cpus,cores}"

var (
	timeUnits = map[string]float64{
		"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "sec": 1, "secs": 1, "seconds": 1, "m": 60, "min": 60, "mins": 60, "minutes": 60,
		"h": 3600, "hours": 3600, "d": 86400, "days": 86400,
	}
	sizeUnits = map[string]float64{
		"b": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
		"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	}
)

// units lists what may end a name or a cell of this kind.
func (k kind) units() map[string]float64 {
	switch k {
	case instant, duration:
		return timeUnits
	case size:
		return sizeUnits
	}
	return nil
}

// parseKey reads a key of Options.Columns, such as runtime or runtime_ms. The unit is 0 if it has none.
func parseKey(key string) (role, float64, error) {
	var keys []string
	for r, spec := range roles {
		if spec.key == "" {
			continue
		}
		keys = append(keys, spec.key)
		if key == spec.key || key == "width" && role(r) == processors {
			return role(r), 0, nil
		}
		unit, hasUnit := strings.CutPrefix(key, spec.key+"_")
		if scale := spec.kind.units()[strings.ToLower(unit)]; hasUnit && scale > 0 {
			return role(r), scale, nil
		}
	}
	return 0, 0, fmt.Errorf("a column cannot mean %q; it may be %s, and a unit may follow, as in runtime_ms or memory_mib", key, strings.Join(keys, ", "))
}

// CheckColumnKey reports a key that Options.Columns cannot have.
func CheckColumnKey(key string) error {
	_, _, err := parseKey(key)
	return err
}

// AddColumn takes one of Columns as a flag or a query gives it: ROLE=NAME.
func (o *Options) AddColumn(text string) error {
	key, name, _ := strings.Cut(text, "=")
	if name == "" {
		return errors.New("expected a column as ROLE=NAME, such as runtime=Wall")
	}
	if o.Columns == nil {
		o.Columns = map[string]string{}
	}
	o.Columns[key] = name
	return CheckColumnKey(key)
}

// givenColumn is what the user says that a column means.
type givenColumn struct {
	key, name string
	unit      float64
}

func parseColumns(columns map[string]string) (map[role]givenColumn, error) {
	all := map[role]givenColumn{}
	for _, key := range slices.Sorted(maps.Keys(columns)) {
		r, unit, err := parseKey(key)
		if err != nil {
			return nil, err
		}
		if other, twice := all[r]; twice {
			return nil, fmt.Errorf("the columns for %s and for %s mean the same; give one", other.key, key)
		}
		all[r] = givenColumn{key, columns[key], unit}
	}
	return all, nil
}
