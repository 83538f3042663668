package web

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// The distributions of a steady load's job lengths.
const (
	Exponential = "exponential"
	Constant    = "constant"
)

// LoadRequest asks for Poisson arrivals at a rate, or at a share of the grid's present speed.
type LoadRequest struct {
	Load   float64 `json:"load,omitempty"`
	Rate   float64 `json:"rate,omitempty"`
	MeanMI float64 `json:"mean_mi,omitempty"` // 0 for the length that capacities are quoted for
	Dist   string  `json:"dist,omitempty"`
}

// Load is a steady load that is running.
type Load struct {
	Rate    float64 `json:"rate"`
	MeanMI  float64 `json:"mean_mi"`
	Dist    string  `json:"dist"`
	Dropped uint64  `json:"dropped"` // arrivals that found too many of its jobs open
}

func (s *server) putLoad(w http.ResponseWriter, r *http.Request) error {
	const minMI, maxMI = 1e-6, grid.MaxMI / 1000 // so that no draw passes a job's limit
	var l LoadRequest
	err := readJSON(w, r, &l)
	switch l.Dist = cmp.Or(l.Dist, Exponential); {
	case err != nil:
		return err
	case min(l.Load, l.Rate) != 0 || max(l.Load, l.Rate) == 0:
		return invalid("give either a load, such as 0.8, or a rate in jobs a second, above 0")
	case l.MeanMI != 0 && (l.MeanMI < minMI || l.MeanMI > maxMI):
		return invalid("mean_mi is between %g and %g, not %v", minMI, maxMI, l.MeanMI)
	case l.Dist != Exponential && l.Dist != Constant:
		return invalid("dist is exponential or constant, not %q", l.Dist)
	}
	running, err := s.lgm.StartLoad(r.Context(), l)
	if err != nil {
		return err
	}
	return writeJSON(w, running)
}

func (s *server) stopLoad(w http.ResponseWriter, r *http.Request) error {
	err := s.lgm.StopLoad(r.Context())
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// faultForm is the body of a fault, but for the settings of its verb.
type faultForm struct {
	Do   string `json:"do"`
	Node string `json:"node"`
	PEs  []struct {
		MIPS   float64  `json:"mips"`
		Memory size     `json:"memory"`
		Price  *float64 `json:"price"`
	} `json:"pes"`
}

// readFault takes the verbs' settings from a body as their table names them. A time is in seconds, or written as in a scenario.
func readFault(w http.ResponseWriter, r *http.Request, form *faultForm, f *grid.Fault) error {
	var fields map[string]json.RawMessage
	if err := readJSON(w, r, &fields); err != nil {
		return err
	}
	for _, p := range grid.FaultParams() {
		if field, given := fields[p.Name]; given {
			if want := readSetting(field, p, f); want != "" {
				return invalid("the body's %s must be %s, and is %.40s", p.Name, want, field)
			}
			delete(fields, p.Name)
		}
	}
	rest, err := json.Marshal(fields)
	return cmp.Or(err, decodeJSON(rest, form))
}

// readSetting says what the field should have been, if it is not that.
func readSetting(field json.RawMessage, p grid.FaultParam, f *grid.Fault) (want string) {
	switch {
	case p.Flag != nil:
		if json.Unmarshal(field, p.Flag(f)) != nil {
			return "true or false"
		}
	case json.Unmarshal(field, p.Number(f)) == nil:
	case !p.Time:
		return "a number"
	default:
		var text string
		_ = json.Unmarshal(field, &text) // anything else is as wrong as an empty text
		seconds, ok := p.Parse(text)
		if !ok {
			return `seconds or a time such as "20ms"`
		}
		*p.Number(f) = seconds
	}
	return ""
}

func (s *server) postFault(w http.ResponseWriter, r *http.Request) error {
	var (
		body    faultForm
		request grid.Fault
	)
	switch err := readFault(w, r, &body, &request); {
	case err != nil:
		return err
	case body.Do != restart && !slices.Contains(grid.Verbs(), grid.Verb(body.Do)):
		return invalid("do is restart or one of %v, not %q", grid.Verbs(), body.Do)
	case body.Node == "":
		return invalid("give a node, such as site1/pe2")
	case len(body.PEs) > maxNewPEs:
		return invalid("one request adds at most %d PEs, not %d", maxNewPEs, len(body.PEs))
	}
	request.Do, request.Node = grid.Verb(body.Do), body.Node
	fault := wire.Fault(request)
	for _, pe := range body.PEs {
		fault.Pes = append(fault.Pes, &pb.PE{Mips: pe.MIPS, Memory: int64(pe.Memory), Price: *cmp.Or(pe.Price, new(1.0))})
	}
	caused, err := s.cause(r.Context(), fault)
	if status.Code(err) == codes.NotFound { // the node is named in the body, and not in the path
		return invalid("%s", status.Convert(err).Message())
	} else if err != nil {
		return err
	}
	return writeJSON(w, map[string][]string{"nodes": append([]string{}, caused.Nodes...)})
}

// restart is a kill and a start.
const restart = "restart"

func (s *server) cause(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if f.Verb != restart {
		return s.lgm.Cause(ctx, f)
	}
	able, err := s.lgm.Cause(ctx, &pb.Fault{Verb: node.Check, Node: f.Node})
	if err != nil {
		return nil, err
	}
	if !slices.Contains(able.Verbs, string(grid.Start)) {
		return nil, refuse(http.StatusNotImplemented, "%s could not be started again from here, so it was not killed", f.Node)
	}
	if _, err := s.lgm.Cause(ctx, &pb.Fault{Verb: string(grid.Kill), Node: f.Node}); err != nil {
		return nil, err
	}
	return s.lgm.Cause(ctx, &pb.Fault{Verb: string(grid.Start), Node: f.Node})
}
