package grid

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Limits on one PE and its name.
const (
	MinMIPS     = 1e-6
	MaxMIPS     = 1e12
	MaxPrice    = 1e12
	MaxNameSize = 100
)

// PE is a Processing Element as its managers know it.
type PE struct {
	Name     string  `json:"name"`               // in full: site1/pe2
	MIPS     float64 `json:"mips"`               // its speed now
	Memory   int64   `json:"memory,omitempty"`   // 0 is unlimited
	Price    float64 `json:"price"`              // of a busy second
	Slowdown float64 `json:"slowdown,omitempty"` // how many times slower than at first; 0 if never slowed
	Burn     float64 `json:"burn,omitempty"`     // share of a core that a real one consumes while busy
	Packed   bool    `json:"-"`                  // a real one shares its worker
	Watts    Watts   `json:"watts,omitzero"`
}

// Watts is the power that a PE draws. Only results use it, so managers are not told.
type Watts struct {
	Idle float64 `json:"idle"`
	Busy float64 `json:"busy"`
}

// Holds reports whether the PE has the memory.
func (p *PE) Holds(memory int64) bool { return Holds(p.Memory, memory) }

// Holds reports whether so much memory, of which 0 is unlimited, meets a need.
func Holds(memory, need int64) bool { return memory == 0 || need <= memory }

// Check reports why the grid cannot take p.
func (p *PE) Check() error {
	site, own := SplitName(p.Name)
	if err := cmp.Or(CheckName(site), CheckName(own)); err != nil {
		return fmt.Errorf("PE %q: %w", p.Name, err)
	}
	switch {
	case !(p.MIPS >= MinMIPS && p.MIPS <= MaxMIPS):
		return fmt.Errorf("PE %s: speed %v MIPS is not between %g and %g", p.Name, p.MIPS, MinMIPS, MaxMIPS)
	case p.Memory < 0 || p.Memory > MaxBytes:
		return fmt.Errorf("PE %s: memory %d is not between 0 and %d bytes", p.Name, p.Memory, int64(MaxBytes))
	case !(p.Price >= 0 && p.Price <= MaxPrice):
		return fmt.Errorf("PE %s: price %v is not between 0 and %g", p.Name, p.Price, MaxPrice)
	}
	return nil
}

// Site is a site manager's PEs and its link from the LGM.
type Site struct {
	Name string
	Link Link
	PEs  []PE
}

var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// CheckName reports why name cannot name an LGM, a site, or a PE in its site.
// Names become file names, flags and gossip labels, so they are kept plain.
func CheckName(name string) error {
	if len(name) > MaxNameSize || !namePattern.MatchString(name) {
		return fmt.Errorf("a name is 1 to %d bytes of letters, digits, '_', '.' and '-', and starts with neither '.' nor '-'; %q is not",
			MaxNameSize, name)
	}
	return nil
}

// SplitName parts site1/pe2 into site1 and pe2. A site's name has no second part.
func SplitName(name string) (site, pe string) {
	site, pe, _ = strings.Cut(name, "/")
	return site, pe
}

// CompareNames is the order of a manager's children: pe2 comes before pe10.
func CompareNames(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		i, j := digits(x), digits(y)
		if i == 0 || j == 0 {
			i, j = 1, 1
		}
		if c := cmp.Or(cmp.Compare(i, j), strings.Compare(x[:i], y[:j])); c != 0 {
			return c
		}
		x, y = x[i:], y[j:]
	}
	return cmp.Compare(len(a), len(b))
}

// FindPE searches PEs that are in name order. It returns where the named one is, or would be.
func FindPE(pes []PE, name string) (place int, found bool) {
	return slices.BinarySearchFunc(pes, name, func(p PE, name string) int { return CompareNames(p.Name, name) })
}

func digits(s string) int {
	n := 0
	for n < len(s) && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	return n
}
