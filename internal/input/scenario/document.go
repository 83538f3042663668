package scenario

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// document parses a scenario's text.
func (r *reader) document(data []byte) (*value, error) {
	// The parser would need gigabytes to get as far as counting these.
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("\n")) > maxValues {
		return nil, fmt.Errorf("%s: a scenario may hold %d values, and this has more lines and commas than that", r.file, maxValues)
	}
	root, line, err := r.decode(data, "")
	switch {
	case errors.Is(err, io.EOF) || err == nil && root.kind == blank:
		return nil, fmt.Errorf("%s: the file is empty; `gridrig init` writes a scenario to start from", r.file)
	case err != nil && line == 0:
		return nil, fmt.Errorf("%s: %w", r.file, err)
	case err != nil:
		return nil, fmt.Errorf("%s:%d: %w", r.file, line, err)
	case root.kind != table:
		return nil, fmt.Errorf("%s:%d: this is not a scenario, which has the keys %s; `gridrig init` writes one",
			r.file, root.line, list(topKeys, "and"))
	}
	return root, nil
}

// oddSpace is a space that YAML takes for text, where it needs a plain one: in the indentation, or after a colon, a dash or a comma.
var oddSpace = regexp.MustCompile(`(?m)^(?:[^#"'\n]*?[-:,])? *([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}])`)

// oddSpace reports the first one. Text that is copied from a web page has them, and they cannot be seen.
func (r *reader) oddSpace(data []byte) error {
	found := oddSpace.FindSubmatchIndex(data)
	if found == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: this line has a no-break space or its like (%U), which YAML does not take for a space; type a plain one in its place",
		r.file, 1+bytes.Count(data[:found[2]], []byte("\n")), bytes.Runes(data[found[2]:found[3]])[0])
}

// decode parses one YAML document. An error comes with its line, or 0.
func (r *reader) decode(data []byte, set string) (*value, int, error) {
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(2*maxDepth))))
	if err != nil {
		return nil, 0, err
	}
	var doc yaml.Node
	if err := loader.Load(&doc); err != nil {
		line, err := reword(err)
		return nil, line, err
	}
	for {
		var next yaml.Node
		switch err := loader.Load(&next); {
		case errors.Is(err, io.EOF):
			e := expander{set: set, count: &r.values}
			v, err := e.expand(&doc, 0)
			return v, e.line, err
		case err != nil:
			line, err := reword(err)
			return nil, line, err
		case len(next.Content) != 1 || next.Content[0].ShortTag() != "!!null":
			return nil, next.Line, errors.New("a second document starts here; a file holds one scenario")
		}
	}
}

// reword puts the YAML parser's complaint in a user's terms.
func reword(err error) (line int, _ error) {
	e, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return 0, err
	}
	msg := "this is not valid YAML: " + e.Message
	if e.ContextMsg != "" && e.ContextMark.Line != 0 && e.ContextMark.Line != e.Mark.Line {
		msg += fmt.Sprintf(" (%s that starts on line %d)", e.ContextMsg, e.ContextMark.Line)
	}
	switch {
	case e.Stage == yaml.ReaderStage:
		msg += "; a scenario is text, saved as UTF-8 or as UTF-16 with a byte-order mark"
	case strings.Contains(e.ContextMsg, "alias") || strings.Contains(e.Message, "unknown anchor"):
		msg += `; a pattern that starts with * needs quotes, as in "*/*"`
	case strings.Contains(e.Message, "cannot start any token"):
		msg += "; look for a tab in the indentation, or a stray ` or @"
	case strings.Contains(e.Message, "max depth"):
		msg = errTooDeep.Error()
	}
	return e.Mark.Line, errors.New(msg)
}

var errTooDeep = fmt.Errorf("lists and keys may be nested %d deep, and an alias may not contain itself", maxDepth)

// expander copies YAML nodes into values, within the limits.
type expander struct {
	set   string
	count *int
	line  int // of the current node
}

func (e *expander) expand(n *yaml.Node, depth int) (*value, error) {
	e.line = n.Line
	if *e.count++; *e.count > maxValues {
		return nil, fmt.Errorf("a scenario may hold %d values once its aliases are expanded, and this has more", maxValues)
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	if n.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(n.Tag, "!!") {
		return nil, fmt.Errorf("the tag %s means nothing in a scenario", clip(n.Tag))
	}
	v := &value{line: n.Line, set: e.set}
	switch n.Kind {
	case yaml.DocumentNode:
		return e.expand(n.Content[0], depth)
	case yaml.AliasNode:
		return e.expand(n.Alias, depth+1)
	case yaml.MappingNode:
		v.kind = table
		return v, e.fill(v, n, depth)
	case yaml.SequenceNode:
		v.kind = sequence
		for _, c := range n.Content {
			item, err := e.expand(c, depth+1)
			if err != nil {
				return nil, err
			}
			item.parent = v
			v.items = append(v.items, item)
		}
	default:
		if n.ShortTag() != "!!null" {
			v.kind, v.text, v.quoted = scalar, n.Value, n.ShortTag() == "!!str" && n.Style != 0
		}
	}
	return v, nil
}

// fill gives v the keys of n, and then those that n merges in with "<<".
func (e *expander) fill(v *value, n *yaml.Node, depth int) error {
	lines := make(map[string]int)
	var merged []*value
	for pair := range slices.Chunk(n.Content, 2) {
		key := pair[0]
		item, err := e.expand(pair[1], depth+1)
		if err != nil {
			return err
		}
		e.line = key.Line
		if key.Kind != yaml.ScalarNode {
			return errors.New("a key must be a plain word")
		}
		if first, twice := lines[key.Value]; twice {
			return fmt.Errorf("the key %q is given twice; the first is on line %d", clip(key.Value), first)
		}
		lines[key.Value] = key.Line
		switch {
		case key.Value != "<<":
			item.key, item.line, item.parent = key.Value, key.Line, v
			v.items = append(v.items, item)
		case item.kind == sequence:
			merged = item.items
		default:
			merged = []*value{item}
		}
	}
	for _, from := range merged {
		if from.kind != table {
			return fmt.Errorf(`"<<" merges in a set of keys, not %s`, from.shown())
		}
		for _, item := range from.items {
			if _, given := lines[item.key]; !given {
				lines[item.key], item.parent = item.line, v
				v.items = append(v.items, item)
			}
		}
	}
	return nil
}
