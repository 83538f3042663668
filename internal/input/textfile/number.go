package textfile

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/pattern"
)

// Numbers reads the numbers of one file, whose decimal mark may be a point or
// a comma but not both. Call Check once the file has been read.
type Numbers struct {
	// Semicolons says that the file's delimiter is a semicolon, as in locales where 1.500 is fifteen hundred.
	Semicolons bool

	point, comma markUse
}

type markUse struct {
	line int
	text string
	sure bool // in some number this mark cannot be a thousands separator
}

var (
	maybeThousands = pattern.Lazy(`^[-+]?[1-9]\d{0,2}[,.]\d{3}$`)
	grouped        = pattern.Lazy(`^[-+]?\d{1,3}([,.' \x{a0}\x{202f}’]\d{3})+([.,]\d+)?$`)
)

// Parse reads a finite decimal number, which stands on the given line.
func (n *Numbers) Parse(text string, line int) (float64, error) {
	if v, whole := digitsOnly(text); whole {
		return v, nil
	}
	plain, mark := text, (*markUse)(nil)
	for i := range len(text) {
		switch text[i] {
		case '.':
			mark = &n.point
		case ',':
			plain, mark = strings.Replace(text, ",", ".", 1), &n.comma
		case 'x', 'X', '_': // Go's own spellings
			return 0, notNumber(text)
		}
	}
	v, err := strconv.ParseFloat(plain, 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, notNumber(text)
	}
	if mark != nil && mark.text == "" {
		*mark = markUse{line: line, text: strings.Clone(text)}
	}
	if mark != nil && !mark.sure {
		mark.sure = !maybeThousands().MatchString(text)
	}
	return v, nil
}

// digitsOnly reads a short whole number, as most of a log's are, several times faster than ParseFloat.
func digitsOnly(text string) (float64, bool) {
	const exact = 15 // digits that a float64 holds
	n := 0
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = 10*n + int(digit)
	}
	return float64(n), text != "" && len(text) <= exact
}

// Check reports a file whose marks may have been thousands separators, and the line that shows it.
func (n *Numbers) Check() (line int, err error) {
	switch {
	case n.Semicolons && n.comma.text == "" && n.point.text != "" && !n.point.sure:
		return n.point.line, fmt.Errorf("the point in %s may mark decimals or thousands; drop thousands separators, or part the cells with commas", Quote(n.point.text))
	case n.comma.text == "":
		return 0, nil
	case n.point.text != "":
		return n.comma.line, fmt.Errorf("%s has a comma but %s on line %d has a point; use one decimal mark and no thousands separators",
			Quote(n.comma.text), Quote(n.point.text), n.point.line)
	case !n.comma.sure:
		return n.comma.line, fmt.Errorf("the comma in %s may mark decimals or thousands; use a decimal point and no thousands separators", Quote(n.comma.text))
	}
	return 0, nil
}

func notNumber(text string) error {
	if grouped().MatchString(text) {
		return Ambiguous("%s has thousands separators; save numbers without them", Quote(text))
	}
	return fmt.Errorf("%s is not a number", Quote(text))
}

// ErrAmbiguous marks a value that can be read in two ways. It fails the whole file, since skipping it would skip all others like it.
var ErrAmbiguous = errors.New("ambiguous")

type ambiguousError struct{ error }

func (ambiguousError) Is(target error) bool { return target == ErrAmbiguous }

// Ambiguous makes an error that is ErrAmbiguous.
func Ambiguous(format string, args ...any) error { return ambiguousError{fmt.Errorf(format, args...)} }

// Quote quotes the start of a user's text for a message.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}
