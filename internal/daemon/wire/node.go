package wire

import (
	"math"

	"github.com/gridrig/gridrig/internal/core/grid"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// PE encodes a PE.
func PE(pe grid.PE) *pb.PE {
	return &pb.PE{Name: pe.Name, Mips: pe.MIPS, Memory: pe.Memory, Price: pe.Price, Slowdown: pe.Slowdown, Burn: pe.Burn, Packed: pe.Packed}
}

// ToPE decodes it.
func ToPE(p *pb.PE) grid.PE {
	return grid.PE{Name: p.GetName(), MIPS: p.GetMips(), Memory: p.GetMemory(), Price: p.GetPrice(), Slowdown: p.GetSlowdown(), Burn: p.GetBurn(), Packed: p.GetPacked()}
}

// Link encodes a link.
func Link(l grid.Link) *pb.Link { return &pb.Link{Latency: l.Latency, Bandwidth: l.Bandwidth} }

// ToLink decodes it.
func ToLink(p *pb.Link) grid.Link {
	return grid.Link{Latency: p.GetLatency(), Bandwidth: p.GetBandwidth()}
}

// GridMIPS is the capacity of an LGM and its peers. It has rounding errors, since a peer's is given as an LPC.
func GridMIPS(state *pb.GridState) float64 {
	mips := state.Mips
	for _, peer := range state.Peers {
		mips += peer.Lpc * state.MeanMi
	}
	return mips
}

// SameMIPS reports whether two capacities differ by no more than rounding.
func SameMIPS(a, b float64) bool { return math.Abs(a-b) <= 1e-9*max(a, b) }

// MeanPEMIPS is the mean speed of an LGM's live PEs; 0 if there is none.
func MeanPEMIPS(state *pb.GridState) float64 {
	pes := 0
	for _, site := range state.Sites {
		pes += len(site.Pes)
	}
	return state.Mips / float64(max(1, pes))
}

// Change encodes news of a PE.
func Change(c grid.Change) *pb.Change {
	return &pb.Change{Kind: number[pb.Change_Kind](changes, c.Kind), Pe: PE(c.PE), Detail: c.Detail}
}

// ToChange decodes it.
func ToChange(p *pb.Change) grid.Change {
	return grid.Change{Kind: name(changes, p.Kind), PE: ToPE(p.Pe), Detail: p.Detail}
}

// Fault encodes a fault.
func Fault(f grid.Fault) *pb.Fault {
	p := &pb.Fault{Verb: string(f.Do), Node: f.Node, Factor: f.Factor, Silent: f.Silent, Link: Link(f.Site.Link), Lgm: f.LGM, Seed: f.Seed}
	p.Pes, p.Settings = convert(f.Site.PEs, PE), map[string]float64{}
	for _, param := range grid.FaultParams() {
		if param.Number != nil && *param.Number(&f) != 0 {
			p.Settings[param.Name] = *param.Number(&f)
		}
	}
	return p
}

// ToFault decodes it.
func ToFault(p *pb.Fault) grid.Fault {
	f := grid.Fault{Do: grid.Verb(p.Verb), Node: p.Node, LGM: p.Lgm, Seed: p.Seed}
	f.Factor, f.Silent = p.Factor, p.Silent
	for _, param := range grid.FaultParams() {
		if x, given := p.Settings[param.Name]; given && param.Number != nil {
			*param.Number(&f) = x
		}
	}
	f.Site.Name, _ = grid.SplitName(p.Node)
	f.Site.Link, f.Site.PEs = ToLink(p.Link), convert(p.Pes, ToPE)
	return f
}
