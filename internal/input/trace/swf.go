package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// The fields that SWF and GWF share, from 0. All before the user are numbers.
const (
	swfID = iota
	swfSubmit
	_
	swfRunTime
	swfProcessors
	_
	swfMemory
	swfAskedProcessors
	swfAskedTime
	swfAskedMemory
	swfStatus
	swfUser

	swfPrecedingJob = 16 // and the think time after it; GWF has sites there
	swfFields       = 18
	gwfFields       = 29
)

var swfNames = [swfUser]string{
	"job number", "submit time", "wait time", "run time", "processors", "CPU time",
	"used memory", "requested processors", "requested time", "requested memory", "status",
}

// swfHeadings is what the names over SWF's second to fifth fields hold, however a program spells them.
var swfHeadings = pattern.Lazy(`(?i)^.*\n.*(sub|arr).*\n.*wait.*\n.*(run|exec|dur|elaps).*\n.*(proc|cpu|core|node|alloc)`)

// namesSWF reports whether a header names the fields of SWF or GWF, in their order.
func namesSWF(names []string) bool {
	return len(names) >= swfFields && swfHeadings().MatchString(strings.Join(names[:swfProcessors+1], "\n")) &&
		(likely[user].MatchString(names[swfUser]) || strings.Contains(plain(names[swfUser]), "uid"))
}

// startsWithNumbers reports whether a line has the numbers that a record starts with, and not dates or clock times.
func startsWithNumbers(line string) bool {
	fields := splitRecord(nil, strings.TrimSpace(line))
	return len(fields) >= swfFields && !slices.ContainsFunc(fields[swfSubmit:swfProcessors], func(f string) bool { return strings.ContainsAny(f, ":/") })
}

func formatOfWidth(fields int) Format {
	if fields >= gwfFields {
		return GWF
	}
	return SWF
}

func swfByName(name string) Format {
	return map[string]Format{".swf": SWF, ".gwf": GWF}[filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))]
}

var unknownField = pattern.Lazy(`[\s,;"]-1\b`)

// detectSWF goes by the first record. Short records pass only under a format's own extension or header.
func detectSWF(head []byte, name string) Format {
	hint := swfByName(name)
	for lines := textfile.NewLines(bytes.NewReader(head)); lines.Next(); {
		line := strings.TrimSpace(string(lines.Bytes()))
		if hint == "" && strings.HasPrefix(line, ";") && strings.Contains(line, ":") {
			hint = SWF
		}
		switch fields := splitRecord(nil, line); {
		case isTitle(fields):
		case hint == "" && !unknownField().Match(head): // with nothing unknown, it is more likely a matrix
			return ""
		case len(fields) >= gwfFields && hint != SWF:
			return GWF
		case len(fields) >= swfFields && hint == "":
			return SWF
		default:
			return hint
		}
	}
	return hint
}

// swfReader holds each job back until the next line shows whether it goes on there.
type swfReader struct {
	*builder
	width int // of the first record

	held     record
	heldLine int  // 0 if none is held
	summary  bool // held is a line for the whole job, and not the sum of its parts
	lines    int  // that held stands for
	open     bool // its last part is to be continued
	unended  int
}

func (b *builder) readSWF(r io.Reader, h textfile.Header) error {
	if h.Names != nil {
		for _, c := range []struct {
			role  role
			field int
		}{
			{submit, swfSubmit}, {runTime, swfRunTime}, {processors, swfProcessors}, {processors, swfAskedProcessors},
			{memory, swfMemory}, {memory, swfAskedMemory}, {estimate, swfAskedTime}, {user, swfUser}, {id, swfID},
		} {
			b.log.Columns = append(b.log.Columns, Column{Name: h.Names[c.field], Role: roles[c.role].key})
		}
	}
	s, lines := swfReader{builder: b}, textfile.NewLines(r)
	defer func() {
		if s.unended > 0 {
			b.note("jobs of status 2, which means to be continued, that the next line does not continue: %d; each is run as it stands", s.unended)
		}
	}()
	var fields []string
	for lines.Next() {
		line := string(lines.Bytes())
		fields = splitRecord(fields[:0], strings.TrimSpace(line))
		if len(fields) == 0 || s.width == 0 && isTitle(fields) || h.Names != nil && line == h.Text {
			continue
		}
		if err := s.read(fields, lines.Number); err != nil {
			return err
		}
	}
	if err := s.release(); err != nil {
		return err
	}
	b.line = lines.Number
	return lines.Err()
}

// read takes one line. A preempted job has a line for each part, all under its number, and may have one for the whole.
func (s *swfReader) read(fields []string, line int) error {
	isPart := func(status string) bool {
		return s.log.Format == SWF && (status == "2" || status == "3" || status == "4")
	}
	status := ""
	if len(fields) > swfStatus {
		status = strings.TrimSuffix(fields[swfStatus], ".0")
	}
	goesOn := s.heldLine > 0 && fields[swfID] == s.held.id && s.held.id != "" &&
		(isPart(status) && (s.summary || s.open) || !isPart(status) && !s.summary)
	if !goesOn {
		if err := s.release(); err != nil {
			return err
		}
	}
	s.line = line
	rec, err := s.record(fields)
	switch v := &s.held.values; {
	case err != nil:
		return err
	case !goesOn:
		s.held, s.heldLine, s.lines, s.summary = rec, line, 0, !isPart(status)
	case !isPart(status):
		if !math.IsNaN(v[submit]) {
			rec.values[submit] = v[submit]
		}
		s.held, s.summary = rec, true
	case !s.summary && rec.bad != nil:
		s.held.bad, s.held.skip = rec.bad, rec.skip
	case !s.summary:
		v[runTime] = orZero(v[runTime]) + orZero(rec.values[runTime])
	}
	s.lines, s.open = s.lines+1, isPart(status) && status == "2"
	return nil
}

func (s *swfReader) release() error {
	if s.heldLine == 0 {
		return nil
	}
	if s.line, s.heldLine = s.heldLine, 0; s.open && !s.summary {
		s.unended++
	}
	err := s.add(&s.held)
	for ; s.lines > 1 && err == nil; s.lines-- {
		err = s.addPart("a further line of a preempted job")
	}
	return err
}

// record checks every numeric field, used or not: a stray word means that the others may have moved.
func (s *swfReader) record(fields []string) (record, error) {
	rec := record{values: allUnknown}
	if s.width == 0 {
		s.width = min(len(fields), swfFields)
	}
	if len(fields) <= swfProcessors {
		return rec, fmt.Errorf("the line ends after field %d (%s); a record has %d", len(fields), swfNames[len(fields)-1], swfFields)
	}
	if min(len(fields), swfFields) != s.width {
		return rec, fmt.Errorf("the line has %d fields but the first record has %d; both should have %d", len(fields), s.width, swfFields)
	}
	var f [swfUser]float64
	for i := swfID + 1; i < swfUser; i++ {
		var err error
		f[i], err = s.number(fields, i)
		if err == nil && (i == swfProcessors || i == swfAskedProcessors && !(f[swfProcessors] > 0)) && f[i] > math.Trunc(f[i]) {
			err = fmt.Errorf("%s is not a whole number", textfile.Quote(fields[i]))
		}
		if err != nil {
			if err = fmt.Errorf("field %d (%s): %w", i+1, swfNames[i], err); errors.Is(err, textfile.ErrAmbiguous) {
				return rec, err
			}
			if rec.bad == nil {
				rec.bad, rec.skip = err, "a bad value for "+swfNames[i]
			}
		}
	}
	v := &rec.values
	v[submit], v[runTime], v[estimate] = f[swfSubmit], f[swfRunTime], f[swfAskedTime]
	v[processors], v[memory] = positiveOr(f[swfProcessors], f[swfAskedProcessors]), positiveOr(f[swfMemory], f[swfAskedMemory])*1024
	if s.log.Format == SWF { // real logs put other things here, which then name no job
		v[precedingJob], _ = s.number(fields, swfPrecedingJob)
		v[thinkTime], _ = s.number(fields, swfPrecedingJob+1)
	}
	if len(fields) > swfUser && !isMinusOne(fields[swfUser]) {
		rec.user = fields[swfUser]
	}
	if !isMinusOne(fields[swfID]) {
		rec.id = fields[swfID]
	}
	return rec, nil
}

// number reads a field. Any negative number is unknown.
func (s *swfReader) number(fields []string, i int) (float64, error) {
	if i >= len(fields) || fields[i] == "-1" || fields[i] == "" {
		return math.NaN(), nil
	}
	x, err := s.numbers.Parse(fields[i], s.line)
	if err != nil || x < 0 {
		return math.NaN(), err
	}
	return x, nil
}

func positiveOr(first, second float64) float64 {
	if first > 0 {
		return first
	}
	return second
}

func orZero(x float64) float64 { return positiveOr(x, 0) }

func isMinusOne(name string) bool { return name == "-1" || name == "-1.0" }

// isComment also passes empty rows, and the Ctrl-Z that ends old DOS files.
func isComment(line string) bool {
	line = strings.TrimLeft(line, `",`)
	return line == "" || strings.IndexByte(";#\x1a", line[0]) >= 0
}

// splitRecord appends the fields of a trimmed line; a comment has none. White
// space separates fields, unless the line is a full row of cells as a spreadsheet saves them.
func splitRecord(fields []string, line string) []string {
	if isComment(line) {
		return fields
	}
	start := -1
	for i := range len(line) + 1 {
		if blank := i == len(line) || line[i] == ' ' || line[i] == '\t'; blank && start >= 0 {
			fields, start = append(fields, line[start:i]), -1
		} else if !blank && start < 0 {
			start = i
		}
	}
	for _, delimiter := range [...]string{"\t", ";", ","} {
		cells := strings.Count(line, delimiter) + 1
		if cells < swfFields {
			continue
		}
		// Runs of tabs may align fields rather than stand around empty ones.
		if aligned := strings.Contains(line, "\t\t") && (len(fields) == swfFields && cells != gwfFields || len(fields) >= gwfFields); aligned ||
			delimiter == "," && len(fields) >= swfFields && !strings.HasSuffix(fields[0], ",") {
			break
		}
		fields = fields[:0]
		for cell := range strings.SplitSeq(line, delimiter) {
			fields = append(fields, strings.Trim(cell, ` "`))
		}
		break
	}
	return fields
}

// isTitle tells words above the first record from a record with a fault in it.
func isTitle(fields []string) bool {
	fields = slices.DeleteFunc(slices.Clone(fields), func(f string) bool { return f == "" })
	numbers := 0
	for i, f := range fields {
		if _, err := strconv.ParseFloat(f, 64); err == nil {
			if i == 0 && len(fields) == 1 {
				return false
			}
			numbers++
		}
	}
	return numbers <= swfProcessors && 2*numbers <= len(fields)
}
