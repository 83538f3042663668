package etcmatrix

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// The layout is inferred from the start of a file, and every later line must follow it.
const (
	sampleLines = 200
	sampleBytes = 16 << 20
)

var (
	numeric     = pattern.Lazy(`(?i)^([-+−]?([.,]?\d[-+\d.,e' ]*|inf|infinity|∞|nan)|n/?a|#.*[!?]|#n/a)$`)
	numberStart = pattern.Lazy(`^[-+.]?\d`)
	infinite    = pattern.Lazy(`(?i)^\+?(inf|infinity|∞)$`)
	errorValue  = pattern.Lazy(`^\s*#(N/A|[A-Z/0]+[!?])`)
	sizeText    = pattern.Lazy(`^[\s"]*([1-9]\d{0,8})[\s,;"]+([1-9]\d{0,8})(?:[\s,;"]+(\d))?[\s,;"]*$`)
	commaNumber = pattern.Lazy(`^\s*\d+(,\d+([eE][-+]?\d+)?)?\s*$`)
	blankApart  = pattern.Lazy(`\d +\d`)
	labelName   = pattern.Lazy(`(?i)^((task|job)s?([\s_/\\-]*(id|name|no\.?|number|machines?))?|id|name|index|no\.?|etc|)$`)
	summaryName = pattern.Lazy(`(?i)^((grand |sub)?totals?|sum|mean|average|min|max):?$`)
)

// layout is how a file sets its values out.
type layout struct {
	delimiter rune // ' ' stands for any run of white space
	width     int  // cells in a row, its label among them
	labels    labelKind
	size      sizeLine

	names      []string // the last row of them above the times
	transposed bool     // each row is a machine
}

// labelKind says whether the first column names the tasks.
type labelKind int

const (
	noLabels     labelKind = iota
	textLabels             // it holds no numbers
	headedLabels           // its heading says so
)

// sizeLine is a first line such as "512 16 0".
type sizeLine struct {
	line            int // 0 if there is none
	tasks, machines int
	endsInZero      bool // the public files' size lines do, and a task's row hardly ever
	mayBeRow        bool // it also has the shape of a task's row
}

func looksNumeric(cell string) bool { return numeric().MatchString(cell) }

func hasNoDigit(name string) bool { return !strings.ContainsAny(name, "0123456789") }

// split cuts a line into trimmed cells, without the empty ones at its end.
func (l *layout) split(text string) []string { return l.splitInto(nil, text) }

// splitInto is split, and reuses the memory of cells.
func (l *layout) splitInto(cells []string, text string) []string {
	switch {
	case strings.Contains(text, `"`):
		r := csv.NewReader(strings.NewReader(text))
		r.Comma, r.LazyQuotes, r.TrimLeadingSpace = l.delimiter, true, l.delimiter != '\t'
		cells, _ = r.Read() // with lazy quotes, one line always parses
	case l.delimiter == ' ':
		return slices.AppendSeq(cells, strings.FieldsSeq(text))
	default:
		cells = strings.Split(text, string(l.delimiter))
	}
	textfile.TrimCells(cells)
	for len(cells) > 1 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// mostCommon gives the most frequent value of trait among the items. The earliest wins a tie.
func mostCommon[Item any, Trait comparable](items []Item, trait func(Item) Trait) Trait {
	traits, votes := make([]Trait, len(items)), map[Trait]int{}
	for i, item := range items {
		traits[i] = trait(item)
		votes[traits[i]]++
	}
	return slices.MaxFunc(traits, func(a, b Trait) int { return votes[a] - votes[b] })
}

func delimiterOf(l line) rune {
	text := strings.TrimSpace(l.text)
	for _, d := range ";\t|" {
		if strings.ContainsRune(text, d) {
			return d
		}
	}
	// In "1,5 2,5" the commas mark decimals. In "task 1 2,5,7" they do not.
	if first, _, found := strings.Cut(text, ","); found && (!blankApart().MatchString(text) || !looksNumeric(first)) {
		return ','
	}
	return ' '
}

func parseSize(l line) (sizeLine, bool) {
	fields := sizeText().FindStringSubmatch(l.text)
	if fields == nil {
		return sizeLine{}, false
	}
	tasks, _ := strconv.Atoi(fields[1])
	machines, _ := strconv.Atoi(fields[2])
	// A third number is the matrix's consistency, from 0 to 2.
	return sizeLine{line: l.number, tasks: tasks, machines: machines, endsInZero: fields[3] == "0"}, fields[3] <= "2"
}

// findLayout judges the sample and returns its lines from the first task on.
func (r *reader) findLayout(sample []line) ([]line, error) {
	body := slices.DeleteFunc(slices.Clone(sample), func(l line) bool {
		return !slices.ContainsFunc(strings.FieldsFunc(l.text, isFiller), looksNumeric)
	})
	if len(sample) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", r.name)
	}
	if len(body) == 0 {
		return nil, r.errorf(sample[0].number, "%s is not a row of numbers, and none follows", textfile.Quote(sample[0].text))
	}
	first := body[0]
	size, sized := parseSize(first)
	if sized && len(body) > 1 {
		body = body[1:]
	}
	slices.Reverse(body) // titles come first, so on a tie trust later lines
	r.delimiter = mostCommon(body, delimiterOf)
	if r.delimiter == ',' && !slices.ContainsFunc(body, func(l line) bool { return !commaNumber().MatchString(l.text) }) {
		// "12,5" is one value if a size line says so, and the count then checks that.
		if sized && !strings.Contains(first.text, ",") && (size.machines != 2 || len(body) > size.tasks) {
			r.delimiter = ' '
		} else {
			r.notef("its commas are taken to separate two machines, not to mark decimals")
		}
	}
	r.width = mostCommon(body, func(l line) int { return len(r.split(l.text)) })
	named := 0
	for _, l := range body {
		if !looksNumeric(r.split(l.text)[0]) {
			named++
		}
	}
	if r.width > 1 && 2*named > len(body) {
		r.labels = textLabels
	}
	return r.skipHead(sample)
}

// skipHead passes over titles, the size line and the row of names.
func (r *reader) skipHead(sample []line) ([]line, error) {
	namesLine := 0
	for ; len(sample) > 0; sample = sample[1:] {
		l := sample[0]
		cells := r.split(l.text)
		if size, ok := parseSize(l); ok && r.size.line == 0 && (r.width == 1 || len(r.names) != r.width) {
			size.mayBeRow = len(cells) == r.width && r.labels == noLabels && (len(sample) == 1 || !r.isHeading(sample[1:]))
			if r.size = size; size.mayBeRow {
				break
			}
			continue
		}
		if !r.isHeading(sample) {
			break
		}
		if r.names, namesLine = cells, l.number; len(cells) != r.width || r.width == 1 {
			r.notef("line %d is skipped as a heading: %s", l.number, textfile.Quote(l.text))
		}
	}
	if len(sample) == 0 {
		return nil, r.errorf(max(namesLine, r.size.line), "no times follow this line")
	}
	if !r.size.mayBeRow && (r.size.machines > MaxMachines || r.size.tasks*r.size.machines > MaxValues) {
		return nil, r.errorf(r.size.line, "%d x %d is over the limit of %d values and %d machines", r.size.tasks, r.size.machines, MaxValues, MaxMachines)
	}
	if err := r.checkNames(namesLine, sample[0].text); err != nil {
		return nil, err
	}
	r.findLabels(sample)
	return sample, r.findOrientation(namesLine, sample[0].text)
}

// isHeading reports whether the first of the lines is a title or a row of names.
// A line that could be a damaged task is not: it is to be refused, not skipped.
func (r *reader) isHeading(lines []line) bool {
	cells := r.split(lines[0].text)
	switch {
	case r.width == 1 && len(cells) == 1 && (r.size.line > 0 || numberStart().MatchString(cells[0])):
		return false
	case !slices.ContainsFunc(cells, looksNumeric):
		return true
	case len(cells) != r.width && r.labels == noLabels:
		return !looksNumeric(cells[0]) && cells[0] != ""
	case len(cells) != r.width:
		return len(cells) > 1 && !looksNumeric(cells[1]) && cells[1] != ""
	}
	// Machines may be numbered, as in "task,1,2,3".
	return len(lines) > 1 && r.width > 1 && labelName().MatchString(cells[0]) && isNumbering(cells[1:]) && r.split(lines[1].text)[0] != cells[0]
}

// findLabels decides whether a first column of numbers names the tasks.
func (r *reader) findLabels(rows []line) {
	names, first := r.names, make([]string, len(rows))
	for i, l := range rows {
		first[i] = r.split(l.text)[0]
	}
	headed := len(names) == r.width
	switch {
	case r.width == 1:
	case headed && labelName().MatchString(names[0]):
		r.labels = headedLabels
	case r.labels == textLabels:
	case len(rows) > 2 && isNumbering(first) && headed && hasNoDigit(names[0]) && !hasNoDigit(names[1]),
		len(rows) > 2 && isNumbering(first) && len(names) == r.width-1 && r.width > 2:
		r.labels = headedLabels
		r.notef("the first column is taken to number the tasks")
	case len(rows) > 5 && isNumbering(first):
		r.notef("the first column is taken as a machine's times; if it numbers the tasks, head it \"task\"")
	case len(names) == 0 && r.width > 2 && first[0] == "0" && isNumbering(r.split(rows[0].text)):
		r.notef("line %d is taken as a task; if it numbers the machines, remove it", rows[0].number)
	}
}

// isNumbering reports whether the cells are 0, 1, 2... or 1, 2, 3...
func isNumbering(cells []string) bool {
	start := 0
	if cells[0] == "1" {
		start = 1
	}
	for i, cell := range cells {
		if cell != strconv.Itoa(start+i) {
			return false
		}
	}
	return true
}
