package simgrid

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gridrig/gridrig/internal/input/textfile"
)

// reader walks the XML one token at a time.
type reader struct {
	Platform
	xml    *xml.Decoder
	source *tokenSource
	line   int
	open   []*element
	sites  []*site
	ids    map[string]int // the line of each host

	perMIPS      float64 // bare speeds that make 1 MIPS
	omitted      map[string]int
	renamed      int
	firstRenamed string // as a note gives it
}

// element is an open tag. Its name and its attributes' are in lower case.
type element struct {
	name  string
	attrs []xml.Attr
	line  int
	role  string // Batsim's, from a prop
	watts string // from a prop
	site  *site  // of a zone: where its own hosts go
}

func (e *element) attr(name string) string {
	for _, a := range e.attrs {
		if strings.EqualFold(a.Name.Local, name) {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

func (e *element) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s: %w", e.name, textfile.Quote(e.attr("id")), err)
}

func newReader(text io.Reader) *reader {
	source := &tokenSource{Reader: bufio.NewReader(text)}
	r := &reader{xml: xml.NewDecoder(source), source: source, ids: map[string]int{}, omitted: map[string]int{}}
	// The text is decoded already, whatever its declaration still says.
	r.xml.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	return r
}

func (r *reader) read() error {
	for {
		r.line, _ = r.xml.InputPos()
		r.source.since = 0
		token, err := r.xml.Token()
		if bad, ok := errors.AsType[*xml.SyntaxError](err); ok {
			r.line = bad.Line
			if strings.Contains(bad.Msg, "entity") {
				return fmt.Errorf("%s: entities are not expanded", bad.Msg[:min(len(bad.Msg), 100)])
			}
			return fmt.Errorf("bad XML: %s", bad.Msg[:min(len(bad.Msg), 200)])
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		switch t := token.(type) {
		case xml.StartElement:
			err = r.start(&element{name: strings.ToLower(t.Name.Local), attrs: t.Attr, line: r.line})
		case xml.EndElement:
			err = r.end()
		}
		if err != nil {
			return err
		}
	}
}

func (r *reader) start(e *element) error {
	if len(r.open) == MaxDepth {
		return fmt.Errorf("elements are nested over the limit of %d deep", MaxDepth)
	}
	r.open = append(r.open, e)
	if len(r.open) == 1 {
		return r.startRoot(e)
	}
	switch parent := r.open[len(r.open)-2]; e.name {
	case "zone", "as":
		e.site = &site{id: e.attr("id")}
	case "host", "cpu", "peer", "cluster", "cabinet": // added at their ends, once their props are known
	case "backbone":
		link, err := readLink(e, "bandwidth", "latency")
		r.zone().link = link
		return e.wrap(err)
	case "include", "foreach", "set", "random":
		return fmt.Errorf("<%s> is not followed, and the platform would be wrong without it; write its hosts out in this file", e.name)
	case "prop":
		if id := e.attr("id"); id == "role" {
			parent.role = e.attr("value")
		} else if (id == "wattage_per_state" || id == "watt_per_state") && parent.site == nil {
			parent.watts = e.attr("value")
			break
		}
		fallthrough
	default:
		if what, known := leftOut[e.name]; what != "" {
			r.omitted[what]++
		} else if !known {
			r.omitted["unknown elements"]++
		}
	}
	return nil
}

func (r *reader) startRoot(e *element) error {
	if e.name != "platform" && e.name != "platform_description" {
		return fmt.Errorf("a SimGrid file starts with <platform>, not %s", textfile.Quote(e.name))
	}
	e.site = &site{}
	// Before its first numbered version, the format counted in Mflop/s.
	if r.perMIPS = 1e6; e.name == "platform_description" && cmp.Or(e.attr("version"), "0") == "0" {
		r.perMIPS = 1
	}
	return nil
}

func (r *reader) end() error {
	e := r.open[len(r.open)-1]
	r.open = r.open[:len(r.open)-1]
	switch e.name {
	case "host", "cpu", "peer", "cluster", "cabinet":
		r.line = e.line
		return e.wrap(r.addHosts(e))
	}
	return nil
}

// zone is the site of the innermost open zone, or of the platform itself.
func (r *reader) zone() *site {
	i := len(r.open) - 1
	for r.open[i].site == nil {
		i--
	}
	return r.open[i].site
}

// tokenSource bounds a tag, a comment or a run of text, which the decoder would hold whole.
type tokenSource struct {
	*bufio.Reader
	since int
}

func (s *tokenSource) ReadByte() (byte, error) {
	if s.since++; s.since > textfile.MaxLine {
		return 0, fmt.Errorf("one tag or text is over the limit of %d MiB", textfile.MaxLine>>20)
	}
	return s.Reader.ReadByte()
}
