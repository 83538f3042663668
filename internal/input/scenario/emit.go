package scenario

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	"github.com/gridrig/gridrig/internal/base/units"
)

// yamlNode is a YAML mapping, list or word being built. The YAML library's writer keeps every event
// to the end, which makes it too slow and large for a big grid; BenchmarkWriters compares the two.
type yamlNode struct {
	brackets string // "{}" or "[]"; empty for a word
	inline   bool
	key      string // in its mapping
	token    string
	items    []*yamlNode
}

func block() *yamlNode { return &yamlNode{brackets: "{}"} }
func flow() *yamlNode  { return &yamlNode{brackets: "{}", inline: true} }
func rows() *yamlNode  { return &yamlNode{brackets: "[]"} }
func row() *yamlNode   { return &yamlNode{brackets: "[]", inline: true} }

// word is a token that needs no quotes.
func word(s string) *yamlNode { return &yamlNode{token: s} }

var (
	plainText = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)
	reserved  = regexp.MustCompile(`^(?i:null|true|false|y|yes|n|no|on|off)$`)
)

// text is a user's string, in quotes if it needs them. Go's escapes mean the same in a YAML string.
func text(s string) *yamlNode {
	if !plainText.MatchString(s) || reserved.MatchString(s) {
		s = strconv.Quote(s)
	}
	return word(s)
}

func (o *yamlNode) push(item *yamlNode)                    { o.items = append(o.items, item) }
func (o *yamlNode) word(key, s string) *yamlNode           { return o.add(key, word(s)) }
func (o *yamlNode) text(key, s string) *yamlNode           { return o.add(key, text(s)) }
func (o *yamlNode) number(key string, x float64) *yamlNode { return o.word(key, units.FormatNumber(x)) }
func (o *yamlNode) integer(key string, n int64) *yamlNode {
	return o.word(key, strconv.FormatInt(n, 10))
}
func (o *yamlNode) seconds(key string, x float64) *yamlNode {
	return o.word(key, units.FormatSeconds(x))
}
func (o *yamlNode) size(key string, bytes int64) *yamlNode {
	return o.word(key, units.FormatSize(float64(bytes)))
}
func (o *yamlNode) flag(key string, b bool) *yamlNode { return o.word(key, strconv.FormatBool(b)) }

func (o *yamlNode) add(key string, item *yamlNode) *yamlNode {
	item.key = key
	o.push(item)
	return o
}

// ifSet adds a key whose zero value means that it was not given.
func ifSet[T comparable](add func(string, T) *yamlNode, key string, value T) {
	if value != *new(T) {
		add(key, value)
	}
}

func (o *yamlNode) fitsLine() bool { return o.inline || len(o.items) == 0 }

// write gives each item a line. The first starts with lead, and the rest with indent.
func (o *yamlNode) write(b *bytes.Buffer, lead, indent string) {
	for _, item := range o.items {
		if o.brackets == "[]" {
			lead += "- "
		}
		switch {
		case item.fitsLine():
			b.WriteString(lead)
			item.writeInline(b)
			b.WriteByte('\n')
		case item.key == "":
			item.write(b, lead, indent+"  ")
		default:
			b.WriteString(lead + item.key + ":\n")
			item.write(b, indent+"  ", indent+"  ")
		}
		lead = indent
	}
}

func (o *yamlNode) writeInline(b *bytes.Buffer) {
	if o.key != "" {
		b.WriteString(o.key + ": ")
	}
	if o.brackets == "" {
		b.WriteString(o.token)
		return
	}
	b.WriteByte(o.brackets[0])
	for i, item := range o.items {
		if i > 0 {
			b.WriteString(", ")
		}
		item.writeInline(b)
	}
	b.WriteByte(o.brackets[1])
}

// literal writes a script so that it can be read and edited in place, under a key that is indented once.
func literal(s string) *yamlNode {
	printable := !strings.ContainsFunc(s, func(c rune) bool { return !strconv.IsPrint(c) && c != '\n' && c != '\t' })
	if !printable || s != strings.TrimSpace(s)+"\n" || s == "\n" {
		return text(s)
	}
	return word("|" + strings.ReplaceAll("\n"+strings.TrimSuffix(s, "\n"), "\n", "\n    "))
}
