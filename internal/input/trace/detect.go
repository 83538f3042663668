package trace

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
	"github.com/gridrig/gridrig/internal/input/textfile"
)

// detected is what the start of a file shows.
type detected struct {
	format  Format
	dialect *dialect // of a table
	header  textfile.Header
	sure    bool // it is a log, and not just any table
}

// Detect reports whether the start of a file shows that it is a log. The name counts only where the content leaves it open.
func Detect(head []byte, name string) bool { return detect(head, name, nil).sure }

// ColumnNames gives the names in a table's header, or nil if the start of the file is not a table with one.
func ColumnNames(head []byte) []string { return detect(head, "", nil).header.Names }

var jsonStart = pattern.Lazy(`^(\s|(//|#).*\n|/\*(?s:.*?)\*/)*(\{|\[\s*\{)`)

func detect(head []byte, name string, given map[role]givenColumn) detected {
	if jsonStart().Match(head) {
		return detected{format: Batsim, sure: true}
	}
	if pbsRecord().Match(head[:min(len(head), 4096)]) {
		return detected{PBS, pbs, textfile.Header{Names: pbsFields}, true}
	}
	byPlace := detectSWF(head, name)
	h, score := findHeader(head, given)
	if score == 0 || score < givesLength && byPlace != "" {
		h, _ = textfile.FindHeader(head, scoreWords)
	}
	if byNumber(given) && score < givesLength {
		h = numbered(head, h)
	}
	d := dialectOf(h)
	// An archive's comments often list its fields, and a title may be of any words. Neither makes it a table.
	heading := !isComment(h.Text) && (score >= givesLength || len(h.Names) >= swfFields && swfByName(name) == "")
	switch {
	case len(given) > 0 && h.Names != nil && (heading || byPlace == "" || byNumber(given)):
		if d.format == SWF {
			d = plainTable
		}
	case d.format == SWF && (byPlace != "" || startsWithNumbers(h.Below)):
		return detected{format: cmp.Or(byPlace, formatOfWidth(len(h.Names))), header: h, sure: true}
	case byPlace != "" && !heading:
		return detected{format: byPlace, sure: true}
	case h.Names == nil:
		return detected{}
	case d.format == SWF:
		d = plainTable
	}
	return detected{d.format, d, h, len(given) > 0 || score >= namesTime || d.slurm}
}

// A header's score is the number of roles that it names, and more for each of these.
const (
	namesTime   = 100
	givesLength = 1000
	namesGiven  = 10_000
)

func findHeader(head []byte, given map[role]givenColumn) (textfile.Header, int) {
	return textfile.FindHeader(head, func(h textfile.Header) (score int) {
		l := layoutOf(plainTable, h.Names)
		for r := range roleCount {
			if l.has(r) {
				score++
			}
		}
		for _, s := range given {
			if _, err := strconv.Atoi(s.name); err != nil && s.name != noColumn && placeOf(h.Names, s.name) >= 0 {
				score += namesGiven
			}
		}
		switch {
		case l.hasLength():
			return score + givesLength
		case score >= namesGiven:
			return score
		case len(h.Names) < 2 || scoreWords(h) == 0:
			return 0
		case l.has(submit) || l.has(start) || l.has(estimate) || l.has(processors) && l.has(user):
			return score + namesTime
		}
		return score
	})
}

// scoreWords scores a row that has no numbers by its width, so that the widest becomes the header.
func scoreWords(h textfile.Header) int {
	if len(h.Names) < 2 || isComment(h.Text) || h.Below == "" || slices.ContainsFunc(h.Names, startsWithDigit) || plain(h.Text) == "" {
		return 0
	}
	return len(h.Names)
}

func startsWithDigit(cell string) bool {
	cell = strings.TrimLeft(cell, "-+.")
	return cell != "" && '0' <= cell[0] && cell[0] <= '9'
}

// byNumber reports whether the user names columns by their numbers alone.
func byNumber(given map[role]givenColumn) (some bool) {
	for _, s := range given {
		if _, err := strconv.Atoi(s.name); err == nil {
			some = true
		} else if s.name != noColumn {
			return false
		}
	}
	return some
}

// numbered makes the header 1, 2, 3... for a table that has none. It keeps a header of words that has no numbers above it.
func numbered(head []byte, words textfile.Header) textfile.Header {
	first, _ := textfile.FindHeader(head, func(h textfile.Header) int {
		if isComment(h.Text) && !strings.HasPrefix(h.Text, ",") || len(h.Names) < 2 && !startsWithDigit(h.Text) {
			return 0
		}
		return 1000*(1000-h.Line) + min(len(h.Names), 999)
	})
	if words.Names != nil && !slices.ContainsFunc(strings.FieldsFunc(string(head[:max(strings.Index(string(head), words.Text), 0)]), isSeparator), startsWithDigit) {
		return words
	}
	h := textfile.Header{Line: max(first.Line-1, 0), Delimiter: first.Delimiter}
	for i := range first.Names {
		h.Names = append(h.Names, strconv.Itoa(i+1))
	}
	return h
}

func isSeparator(r rune) bool { return strings.ContainsRune(",;|\t\r\n", r) }
