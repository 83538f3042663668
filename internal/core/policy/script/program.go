// Package script runs a user's policy, written in Starlark, as a scheduler.
// A script has no clock, files or network, so its seed decides all that it does.
package script

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	starmath "go.starlark.net/lib/math"
	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

const (
	// MaxSize is the most bytes in a script. It travels as one argument of a command, which Linux limits to twice this.
	MaxSize = 64 << 10

	// DefaultSteps is how many steps of the interpreter a call may take without starting a job.
	DefaultSteps = 10_000_000

	maxFrames = 20 // in a traceback
)

// Source is a script, and the name of its file.
type Source struct{ Name, Text string }

// WatchesAttempts reports whether the script may copy or cancel an attempt, for which PEs must report their progress.
func (s Source) WatchesAttempts() bool {
	return strings.Contains(s.Text, ".running") || strings.Contains(s.Text, ".cancel")
}

// Check reports a mistake that shows before any job does, with its file and line.
func (s Source) Check(steps uint64) error {
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	limit(thread, steps)
	_, _, err := s.load(thread)
	return err
}

var (
	dialect     = &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	predeclared = starlark.StringDict{"math": starmath.Module, "sum": starlark.NewBuiltin("sum", sum)}
)

// load runs the script's top level. It returns its function schedule, and the fields and methods that it names.
func (s Source) load(thread *starlark.Thread) (*starlark.Function, map[string]bool, error) {
	if !utf8.ValidString(s.Text) || strings.ContainsRune(s.Text, 0) {
		return nil, nil, fmt.Errorf("%s: a script must be text in UTF-8", s.Name)
	}
	file, err := dialect.Parse(s.Name, s.Text, 0)
	if e, ok := errors.AsType[syntax.Error](err); ok {
		return nil, nil, fmt.Errorf("%w%s", e, pythonHint(s.Text, e.Pos))
	} else if err != nil {
		return nil, nil, err
	}
	named, err := fieldsOf(file)
	if err != nil {
		return nil, nil, err
	}
	program, err := starlark.FileProgram(file, predeclared.Has)
	if list, ok := errors.AsType[resolve.ErrorList](err); ok {
		return nil, nil, list[0]
	} else if err != nil {
		return nil, nil, err
	}
	globals, err := program.Init(thread, predeclared)
	if err != nil {
		return nil, nil, traceback(err)
	}
	schedule, ok := globals["schedule"].(*starlark.Function)
	switch {
	case !ok:
		return nil, nil, fmt.Errorf("%s:1: there is no `def schedule(grid):`; `gridrig init --policy FILE` writes a script to start from", s.Name)
	case schedule.NumParams() == 0 || schedule.NumParams() > 1 && schedule.ParamDefault(1) == nil:
		return nil, nil, fmt.Errorf("%s: schedule must take one argument, the grid", schedule.Position())
	}
	return schedule, named, nil
}

// pythonHint explains a syntax error on a line that Python would have taken.
func pythonHint(text string, at syntax.Position) string {
	lines := strings.Split(text, "\n")
	line := lines[max(0, min(int(at.Line), len(lines))-1)]
	for _, python := range []string{"import ", "class ", "try:", "raise ", "global ", " is ", "**", `f"`, "f'", "(c for ", "(j for "} {
		if strings.Contains(line, python) {
			return "; Starlark is Python without import, class, try, global, is, **, f-strings and generators"
		}
	}
	return ""
}

// knownFields are those of every type that a script can meet. A script cannot make a type, so any other is a mistake.
var knownFields = sync.OnceValue(func() []string {
	var names []string
	for _, v := range []starlark.HasAttrs{
		&gridValue{}, &job{}, &child{}, &element{}, &attempt{}, &event{},
		starlark.String(""), starlark.Bytes(""), &starlark.List{}, &starlark.Dict{}, &starlark.Set{}, starmath.Module,
	} {
		names = append(names, v.AttrNames()...)
	}
	return names
})

func fieldsOf(file *syntax.File) (named map[string]bool, err error) {
	named = map[string]bool{}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.LoadStmt:
			err = cmp.Or(err, fmt.Errorf("%s: a script is one file, and cannot load another", n.Load))
		case *syntax.DotExpr:
			name := n.Name.Name
			if named[name] = true; err == nil && !slices.Contains(knownFields(), name) {
				err = fmt.Errorf("%s: nothing has a field or method .%s%s", n.Name.NamePos, name, suggest(name))
			}
		}
		return true
	})
	return named, err
}

func suggest(name string) string {
	distance := func(known string) int { return levenshtein.ComputeDistance(name, known) }
	best := slices.MinFunc(knownFields(), func(a, b string) int { return distance(a) - distance(b) })
	if distance(best) > min(2, len(name)/2) {
		return ""
	}
	return "; did you mean ." + best + "?"
}

// limit gives the thread so many more steps.
func limit(thread *starlark.Thread, steps uint64) {
	thread.SetMaxExecutionSteps(thread.Steps + steps)
	if thread.OnMaxSteps == nil {
		thread.OnMaxSteps = func(t *starlark.Thread) {
			t.Cancel(fmt.Sprintf("it took %d steps without starting a job (policy.steps)", steps))
		}
	}
}

func traceback(err error) error {
	e, ok := errors.AsType[*starlark.EvalError](err)
	if !ok {
		return err
	}
	if n := len(e.CallStack); n > maxFrames {
		e.CallStack = slices.Delete(e.CallStack, maxFrames/2, n-maxFrames/2)
	}
	return errors.New(e.Backtrace())
}

// sum is Python's, which Starlark lacks.
func sum(thread *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (total starlark.Value, err error) {
	var items starlark.Iterable
	total = starlark.MakeInt(0)
	if err := starlark.UnpackArgs(b.Name(), args, kwargs, "iterable", &items, "start?", &total); err != nil {
		return nil, err
	}
	for item := range starlark.Elements(items) {
		thread.Steps++
		if total, err = starlark.Binary(syntax.PLUS, total, item); err != nil {
			return nil, err
		}
	}
	return total, nil
}
