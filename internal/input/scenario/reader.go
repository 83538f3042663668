package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// reader turns values into a Scenario. It goes on past an error, with a
// harmless value in its place, so that one attempt shows several.
type reader struct {
	file, dir string
	running   *Grid // replaces the file's grid

	values, pes, matches int // counted toward each limit

	lists  map[*value][]float64  // read once, however many users inherit them
	graphs map[*value][]Workflow // likewise

	isScenario bool // and not some other kind of file
	gridOK     bool
	anyPolicy  bool // rigid jobs may meet policies that cannot start them
	errs       []string
	notes      []string
}

func (r *reader) err() error {
	switch n := len(r.errs); {
	case n == 0:
		return nil
	case n > maxErrors:
		r.errs[maxErrors] = "and more"
	}
	return errors.New(strings.Join(r.errs, "\n"))
}

// origin says where v was written.
func (r *reader) origin(v *value) string {
	if v.set != "" {
		if strings.HasPrefix(v.set, v.path()+"=") {
			return "--set " + clip(v.set)
		}
		return fmt.Sprintf("--set %s: %s", clip(v.set), v.path())
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", r.file, v.line, v.path()), ": ")
}

// fail records the first error found in v.
func (r *reader) fail(v *value, format string, args ...any) {
	if !v.invalid && len(r.errs) <= maxErrors {
		r.errs = append(r.errs, r.origin(v)+": "+fmt.Sprintf(format, args...))
	}
	v.invalid = true
}

func (r *reader) want(v *value, what string) { r.fail(v, "expected %s, but found %s", what, v.shown()) }

func (r *reader) note(v *value, format string, args ...any) {
	if !v.noted && len(r.notes) < maxNotes {
		r.notes = append(r.notes, r.origin(v)+": "+fmt.Sprintf(format, args...))
	}
	v.noted = true
}

// need returns the value under key, and reports it if it is missing.
func (r *reader) need(v *value, key, hint string) *value {
	item := v.get(key)
	if item == nil {
		r.fail(v, "`%s` is missing: %s", key, hint)
	}
	return item
}

// unused refuses v, which would have no effect because of cause. If v is in the file and
// cause is a --set, the file is not at fault, so v only gets a note. Either may be nil.
func (r *reader) unused(v, cause *value, why string) {
	switch {
	case v == nil || cause != nil && cause.invalid:
	case v.set == "" && cause != nil && cause.set != "":
		r.note(v, "not used under --set %s", clip(cause.set))
	default:
		r.fail(v, "%s", why)
	}
}

// refuse is unused for some keys of a section.
func (r *reader) refuse(section, cause *value, why string, keys ...string) {
	for _, key := range keys {
		r.unused(section.get(key), cause, why)
	}
}

// section checks that v holds only the given keys. v may be nil or blank.
func (r *reader) section(v *value, keys ...string) {
	if v.empty() {
		return
	}
	if v.kind != table {
		r.want(v, "keys among "+list(keys, "and"))
		return
	}
	for _, item := range v.items {
		if slices.Contains(keys, item.key) {
			continue
		}
		v.invalid = true
		if len(r.errs) > maxErrors {
			return
		}
		hint := suggest(item.key, keys)
		switch {
		case item.kind == blank && item.key != "" && strings.Trim(item.key, "0123456789") == "":
			hint = " a number has a decimal point and no commas;"
		case item.kind == blank && strings.Contains(item.key, ":"):
			hint = " a space must follow the colon;"
		}
		r.fail(item, "unknown key;%s the keys here are %s", hint, list(keys, "and"))
	}
}

// entries returns the items of a list. v may be nil or blank.
func (r *reader) entries(v *value, what string) []*value {
	if v.empty() {
		return nil
	}
	if v.kind != sequence {
		r.want(v, "a list of "+what)
		return nil
	}
	return v.items
}

// suggest returns ` did you mean "x"?` if one of the choices is close to word.
func suggest(word string, choices []string) string {
	if len(word) > maxNameSize {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", min(2, len(word)/2)+1
	for _, choice := range choices {
		d := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if len(word) >= 3 && strings.HasPrefix(choice, word) {
			d = min(d, 1)
		}
		if d < least {
			best, least = choice, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" did you mean %q?", clip(best))
}

// list writes "a, b and c", and cuts a long list short.
func list(words []string, conjunction string) string {
	const most = 40
	if len(words) > most {
		return fmt.Sprintf("%s %s %d more", plain(strings.Join(words[:most/4], ", ")), conjunction, len(words)-most/4)
	}
	if len(words) < 2 {
		return cmp.Or(plain(strings.Join(words, "")), "none")
	}
	last := len(words) - 1
	return plain(strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last])
}

// clip makes a user's text fit to be quoted on one line of a terminal.
func clip(text string) string {
	if len(text) > maxNameSize {
		text = text[:maxNameSize] + "..."
	}
	return plain(text)
}

func plain(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}
