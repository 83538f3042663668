package scenario

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gridrig/gridrig/internal/base/units"
	"github.com/gridrig/gridrig/internal/core/grid"
)

// Each function here reads one value, and returns def if it is nil or wrong.

func (r *reader) number(v *value, def, lo, hi float64) float64 {
	if v == nil {
		return def
	}
	x, ok := units.ParseNumber(v.text)
	if !ok || x < lo || x > hi {
		r.want(v, fmt.Sprintf("a number from %s to %s", units.FormatNumber(lo), units.FormatNumber(hi)))
		return def
	}
	return x
}

func (r *reader) integer(v *value, def, lo, hi int64) int64 {
	if v == nil {
		return def
	}
	x, ok := units.ParseNumber(v.text)
	if !ok || x != math.Trunc(x) || x < float64(lo) || x > float64(hi) {
		r.want(v, fmt.Sprintf("a whole number from %d to %s", lo, units.FormatNumber(float64(hi))))
		return def
	}
	return int64(x)
}

// seconds reads a time. The words are what else the caller accepts there.
func (r *reader) seconds(v *value, def, lo, hi float64, words ...string) float64 {
	if v == nil {
		return def
	}
	x, ok := units.ParseSeconds(v.text)
	if n, bare := units.ParseNumber(v.text); bare && n > 0 {
		r.fail(v, "a time needs its unit, as in %[1]ss or %[1]sms", units.FormatNumber(n))
		return def
	}
	if !ok || x < lo || x > hi {
		what := fmt.Sprintf("a time from %s to %s, written like 20ms, 5s, 10m, 2h or 3d", units.FormatSeconds(lo), units.FormatSeconds(hi))
		r.want(v, strings.Join(append([]string{what}, words...), ", or "))
		return def
	}
	return x
}

func (r *reader) realTime(v *value, def time.Duration, lo float64) time.Duration {
	return time.Duration(math.Round(r.seconds(v, def.Seconds(), lo, maxRealTime) * 1e9))
}

func (r *reader) size(v *value, def float64) float64 {
	if v == nil {
		return def
	}
	x, ok := units.ParseSize(v.text)
	if !ok || x > grid.MaxBytes {
		r.want(v, "a size up to 1PiB, written like 512 (bytes), 64kB, 4GB or 4GiB")
		return def
	}
	return x
}

// capacity reads a PE's memory.
func (r *reader) capacity(v *value) int64 {
	if v == nil || v.is("unlimited") {
		return 0
	}
	bytes := int64(math.Round(r.size(v, 1)))
	if bytes == 0 {
		r.want(v, "a size above 0, such as 4GB, or unlimited")
	}
	return bytes
}

func (r *reader) bandwidth(v *value) float64 {
	if v == nil || v.is("unlimited") {
		return 0
	}
	x, ok := units.ParseBandwidth(v.text)
	if !ok || x < 1 || x > grid.MaxBytes {
		r.want(v, "a bandwidth from 1B/s to 1PiB/s, written like 100MB/s (bytes) or 1Gbit/s (bits), or unlimited")
		return 0
	}
	return x
}

func (r *reader) flag(v *value, def bool) bool {
	if v == nil {
		return def
	}
	switch strings.ToLower(v.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	r.want(v, "true or false")
	return def
}

// choose reads one of the choices.
func choose[T ~string](r *reader, v *value, def T, choices ...T) T {
	if v == nil {
		return def
	}
	if slices.Contains(choices, T(v.text)) {
		return T(v.text)
	}
	words := make([]string, len(choices))
	for i, c := range choices {
		words[i] = string(c)
	}
	r.fail(v, "cannot be %s;%s it may be %s", v.shown(), suggest(v.text, words), list(words, "or"))
	return def
}

// label reads free text of one line.
func (r *reader) label(v *value, def string) string {
	if v == nil {
		return def
	}
	if strings.TrimSpace(v.text) == "" || len(v.text) > maxNameSize || plain(v.text) != v.text {
		r.want(v, fmt.Sprintf("one line of text, of 1 to %d bytes", maxNameSize))
		return def
	}
	return v.text
}

// nodeName reads the name of an LGM, a site or a PE within its site.
func (r *reader) nodeName(v *value, def string) string {
	name := r.label(v, def)
	if err := grid.CheckName(name); v != nil && err != nil {
		r.fail(v, "%v", err)
		return def
	}
	return name
}

// filePath reads a path and makes it absolute. It is relative to the scenario,
// but one typed in a --set may also be relative to where the user is.
func (r *reader) filePath(v *value) string {
	if v == nil {
		return ""
	}
	if v.text == "" || plain(v.text) != v.text {
		r.want(v, "the path of a file")
		return ""
	}
	path := v.text
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, v.text)
		if _, err := os.Stat(path); err != nil && v.set != "" {
			path = v.text
		}
	}
	path, err := filepath.Abs(path)
	if err != nil {
		r.fail(v, "%v", err)
	}
	return path
}

// Quantity reads a number, time, size or bandwidth as a scenario writes it, and
// returns it with its unit: "", "s", "B" or "B/s".
func Quantity(text string) (x float64, unit string, ok bool) {
	for _, form := range []struct {
		unit  string
		parse func(string) (float64, bool)
	}{{"", units.ParseNumber}, {"s", units.ParseSeconds}, {"B", units.ParseSize}, {"B/s", units.ParseBandwidth}} {
		if x, ok := form.parse(text); ok {
			return x, form.unit, true
		}
	}
	return 0, "", false
}
