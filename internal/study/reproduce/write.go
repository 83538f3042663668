package reproduce

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/output/report"
)

// FindingsFile is the study as JSON.
const FindingsFile = "findings.json"

var statuses = []Status{Holds, Fails, Undecided, Untestable}

const method = "± is a 95% confidence interval, from runs paired by seed. An improvement is (other − this) / other. " +
	"A claim holds when every interval lies wholly where the claim puts it, and fails when one lies wholly elsewhere; otherwise it is undecided."

func (s *Study) count(status Status) (n int) {
	for _, paper := range s.Papers {
		for _, f := range paper.Findings {
			if f.Status == status {
				n++
			}
		}
	}
	return n
}

// measured lists the evidence, and points to the checks that keep a claim from holding.
func (f *Finding) measured() string {
	var parts []string
	for _, c := range f.Evidence {
		part := c.Name + ": " + c.Words
		if c.Status == f.Status && c.Status != Holds {
			part += " (" + string(c.Status) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

// Print writes the findings for a terminal.
func (s *Study) Print(w io.Writer) {
	widths := []int{10, 28, 50, 9}
	for _, paper := range s.Papers {
		t := table.NewWriter()
		t.SetTitle(paper.Name)
		t.Style().Options.SeparateRows, t.Style().Format.Header = true, text.FormatDefault
		t.AppendHeader(table.Row{"where", "the paper says", "the test, and what we measure", "finding"})
		var columns []table.ColumnConfig
		for i, width := range widths {
			columns = append(columns, table.ColumnConfig{Number: i + 1, WidthMin: width})
		}
		t.SetColumnConfigs(columns)
		for _, f := range paper.Findings {
			wrap := func(column int, words string) string { return text.WrapSoft(words, widths[column]) }
			t.AppendRow(table.Row{wrap(0, f.Where), wrap(1, f.Says), strings.TrimSpace(wrap(2, f.Test) + "\n" + wrap(2, f.measured())), wrap(3, string(f.Status))})
		}
		fmt.Fprintf(w, "%s\n\n", t.Render())
	}
	var totals []string
	for _, status := range statuses {
		totals = append(totals, fmt.Sprintf("%s: %d", status, s.count(status)))
	}
	fmt.Fprintf(w, "%s\n\n%s\n", text.WrapSoft(method, 110), strings.Join(totals, ", "))
}

func (s *Study) write(dir string) error {
	if err := outfile.WriteJSON(filepath.Join(dir, FindingsFile), s); err != nil {
		return err
	}
	return s.page().Write(dir)
}

func (s *Study) page() *report.Page {
	p := &report.Page{Title: "The four papers, tested", Subtitle: fmt.Sprintf("gridrig %s, from seed %d, on %s", s.Version, s.Seed, s.Host)}
	if s.Quick {
		p.Banner(report.Warning, "A quick study", "It did a small part of the work, so its intervals are wide. Quote the full one.")
	}
	var tiles []report.Tile
	for _, status := range statuses {
		tiles = append(tiles, report.Tile{Label: string(status), Value: fmt.Sprint(s.count(status))})
	}
	p.Tiles(tiles...)
	p.Note(method)
	tones := map[Status]report.Tone{Holds: report.Good, Fails: report.Bad, Undecided: report.Warning, Untestable: report.Neutral}
	for _, paper := range s.Papers {
		p.Section(paper.Name)
		p.Text(paper.Setup)
		for _, f := range paper.Findings {
			lines := []string{f.Says, f.Test}
			if len(f.Evidence) > 0 {
				lines = []string{f.Says, "Test: " + f.Test, "Measured: " + f.measured() + "."}
			}
			p.Banner(tones[f.Status], f.Where+": "+string(f.Status), lines...)
		}
		for _, addTo := range paper.illustrations {
			addTo(p)
		}
		var commands []string
		for _, run := range paper.Sweeps {
			commands = append(commands, "# Its runs are in "+run.Dir+"\n"+run.wrapped)
		}
		p.Code("The sweeps behind these findings", strings.Join(commands, "\n\n"))
	}
	return p
}
