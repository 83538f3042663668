package trace

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

const sacctCommand = "`sacct --allocations --parsable2 --format=JobID,User,Submit,Elapsed,NCPUS,Timelimit`"

var slurmSpelling = pattern.Lazy(`^(JobIDRaw|ElapsedRaw|NCPUS|(Alloc|Req)(CPUS|TRES)|NNodes|ExitCode)$`)

// hasSlurmSpelling tells Slurm's columns from those of other tables, some of which have a JobID too.
func hasSlurmSpelling(h textfile.Header) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(h.Names, func(name string) bool { return slices.Contains(names, plain(name)) })
	}
	spelt := func(name string) bool { return slices.Contains(h.Names, name) }
	return slices.ContainsFunc(h.Names, slurmSpelling().MatchString) || has("jobid", "jobidraw") && has("elapsed", "elapsedraw") ||
		(spelt("Elapsed") || spelt("End")) && (spelt("JobID") || spelt("JobName") || h.Delimiter == '|' || isRuled(h))
}

// isSacctOutput tells what sacct wrote from a table that another program has saved again, and may have quoted.
func isSacctOutput(h textfile.Header) bool {
	return hasSlurmSpelling(h) && (h.Delimiter == '|' || isRuled(h)) && !strings.Contains(h.Text, `"`)
}

// tres finds one resource in a list such as "cpu=8,mem=16G,node=1".
func tres(name string) func(string) string {
	name += "="
	return func(cell string) string {
		for item := range strings.SplitSeq(cell, ",") {
			if value, ok := strings.CutPrefix(item, name); ok {
				return value
			}
		}
		return ""
	}
}

// reqMem takes ReqMem if it has the given ending: c for each processor, n for each node, or none for the whole job.
func reqMem(ending string) func(string) string {
	return func(cell string) string {
		if size := strings.TrimRight(cell, "cn?"); cell[len(size):] == ending {
			return size
		}
		return ""
	}
}

const aStep = "a step of a Slurm job"

// slurmStep knows a step by its id, such as 7.batch or 7.0, or without one by its having no user.
func slurmStep(t *table, cells []string, rec *record) (string, error) {
	named := func(step string) bool { return step == "batch" || step == "extern" || step == "interactive" }
	job, step, dotted := strings.Cut(rec.id, ".")
	numbered := step != "" && strings.Trim(step, "0123456789+") == ""
	switch {
	case dotted && (t.unquoted && rec.user == "" || named(step) || numbered && (job == t.lastJob || rec.user == "")):
		return aStep, nil
	case t.has(id) && !strings.HasSuffix(rec.id, "+"):
		return "", nil
	case t.has(user) && rec.user == "":
		return aStep, nil
	case t.has(user):
		return "", nil
	case t.has(id):
		return "", fmt.Errorf("sacct cut the id %s short, so it may be a step's; run %s", textfile.Quote(rec.id), sacctCommand)
	}
	if i := slices.Index(t.names, "JobName"); i >= 0 && named(cells[i]) {
		return "", errors.New("this row is a step of a job, and with no JobID or User the other steps cannot be told from jobs; run " + sacctCommand)
	}
	if t.seen == 0 {
		t.note("with no JobID or User, a job's steps cannot be told from jobs, so every row counts as a job; sacct --allocations leaves steps out")
	}
	return "", nil
}

// freeText has the fields in which users can put anything, a delimiter or a line break too.
var freeText = strings.Fields("jobname comment admincomment systemcomment constraints container extra submitline workdir wckey stdin stdout stderr")

// shapes has the patterns of the fields that sacct always writes in one format. They show where a row's cells belong.
var shapes = map[string]*regexp.Regexp{
	"jobid jobidraw":                                  regexp.MustCompile(`^\d\S*$`),
	"submit eligible start end":                       regexp.MustCompile(`^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\d{9,}|Unknown|None)$`),
	"elapsed {total,user,system}cpu cputime":          regexp.MustCompile(`^((\d+-)?\d+(:\d\d){1,2}(\.\d+)?|INVALID)$`),
	"elapsedraw {n,alloc,req}cpus {n,alloc,req}nodes": regexp.MustCompile(`^\d+(\.\d+)?[KM]?$`),
	"timelimit timelimitraw":                          regexp.MustCompile(`^(\d[-\d:]*|UNLIMITED|Partition_Limit|INVALID|)$`),
	"{alloc,req}tres":                                 regexp.MustCompile(`^(\S+=\S+|)$`),
	"state":                                           regexp.MustCompile(`^[A-Z_]+( by \d+)?$`),
	"exitcode":                                        regexp.MustCompile(`^\d+:\d+$`),
}

// stretch is the columns between two columns of free text. A delimiter in the text before them shifts them all equally.
type stretch struct {
	from, to int
	used     bool
}

// sacctRows reads sacct's parsable output, which has no quotes.
type sacctRows struct {
	*table
	lines     *textfile.Lines
	header    textfile.Header
	stretches []stretch
	shapes    []*regexp.Regexp // of each column, or nil
	cells     []string
	repaired  bool
}

func (t *table) newSacctRows(r io.Reader, h textfile.Header) rows {
	s := &sacctRows{table: t, lines: textfile.NewLines(r), header: h, stretches: []stretch{{}}, shapes: make([]*regexp.Regexp, len(h.Names))}
	for place, name := range h.Names {
		used := slices.ContainsFunc(t.layout[:], func(columns []column) bool {
			return slices.ContainsFunc(columns, func(c column) bool { return c.place == place })
		})
		if slices.Contains(freeText, plain(name)) && !used {
			s.stretches = append(s.stretches, stretch{from: place + 1, to: place + 1})
			continue
		}
		last := &s.stretches[len(s.stretches)-1]
		last.to, last.used = place+1, last.used || used
		for names, shape := range shapes {
			if slices.Contains(expand(names), plain(name)) {
				s.shapes[place] = shape
			}
		}
	}
	return s.next
}

func (s *sacctRows) next() ([]string, error) {
	line, err := s.nextLine(s.lines, s.header)
	if err != nil {
		return nil, err
	}
	width := len(s.names)
	s.cells = slices.AppendSeq(s.cells[:0], strings.SplitSeq(line, "|"))
	found, size := len(s.cells), len(line)
	// A row that breaks off in a text goes on in the next line, unless that is a whole row itself.
	for len(s.cells) < width && s.mayEndInText() && size < textfile.MaxLine && s.lines.Next() {
		more := strings.Split(string(s.lines.Bytes()), "|")
		if size += len(s.lines.Bytes()) + 1; len(more) >= width {
			break
		}
		s.cells = append(s.cells, more[1:]...)
	}
	if found != width && !s.repair() {
		if found < width {
			return nil, fmt.Errorf("the row has %d cells but the header has %d; was the file cut short?", found, width)
		}
		return nil, fmt.Errorf("the row has %d cells but the header has %d, and it is not certain which of them holds the delimiter; "+
			"leave out JobName and other free text: %s", found, width, sacctCommand)
	}
	return textfile.TrimCells(s.cells), nil
}

func (s *sacctRows) mayEndInText() bool {
	return len(s.stretches) > 1 && len(s.cells) >= s.stretches[1].from
}

// repair takes the extra cells out of a row. Each stretch has moved at least as far as the one before it,
// the first not at all and the last by all of them. That is certain if the least and the greatest moves that
// give every cell its shape agree on each stretch that is read.
func (s *sacctRows) repair() bool {
	extra, last := len(s.cells)-len(s.names), len(s.stretches)-1
	if extra < 0 || last == 0 {
		return false
	}
	fits := func(i, move int) bool {
		for place := s.stretches[i].from; place < s.stretches[i].to; place++ {
			if shape := s.shapes[place]; shape != nil && !shape.MatchString(strings.TrimSpace(s.cells[place+move])) {
				return false
			}
		}
		return (i > 0 || move == 0) && (i < last || move == extra)
	}
	least := make([]int, last+1)
	for i, move := 0, 0; i <= last; i++ {
		for ; !fits(i, move); move++ {
			if move == extra {
				return false
			}
		}
		least[i] = move
	}
	for i, move := last, extra; i >= 0; i-- {
		for !fits(i, move) {
			move--
		}
		if s.stretches[i].used && move != least[i] {
			return false
		}
	}
	for i, st := range s.stretches {
		copy(s.cells[st.from:st.to], s.cells[st.from+least[i]:])
	}
	if s.cells = s.cells[:len(s.names)]; !s.repaired {
		s.repaired = true
		s.note("some rows, first on line %d, have a | or a line break in a name or other free text; their cells were put back in place", s.line)
	}
	return true
}
