// Package web is an LGM's page and HTTP API. openapi.yaml describes the API.
package web

import (
	"context"
	"embed"
	"io/fs"
	"iter"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"google.golang.org/grpc"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// LGM is what the handlers need. Its errors are gRPC statuses.
type LGM interface {
	State(context.Context) (*State, error)
	// Submit accepts all the jobs or none, and returns once they are on disk. It assigns their indexes.
	Submit(context.Context, []wire.Submission) ([]uint64, error)
	GetJob(context.Context, *pb.JobQuery) (*pb.Record, error)
	CancelJob(context.Context, *pb.JobQuery) (*pb.Record, error)
	// Await returns once the job is not open, or the context ends.
	Await(ctx context.Context, id uint64)
	// Jobs yields the jobs that are kept, each with its place in the order of acceptance, from 1.
	Jobs(context.Context, List) (iter.Seq2[uint64, *pb.Record], error)
	// Workflows lists the open ones and the last to end, newest first. now is on the LGM's clock.
	Workflows(context.Context) (_ []Workflow, now float64, _ error)
	Workflow(ctx context.Context, id uint64) (_ Workflow, now float64, _ error)
	CancelWorkflow(context.Context, Workflow) error
	// Events returns those after a mark or, if that is not of this boot, the last few.
	// It also gives the mark after them, and a channel that the next event closes.
	Events(after *pb.EventMark, last uint64) ([]*pb.Event, *pb.EventMark, <-chan struct{})
	SetPolicy(context.Context, *pb.Policy) (*pb.Policy, error)
	StartLoad(context.Context, LoadRequest) (Load, error)
	StopLoad(context.Context) error
	Cause(context.Context, *pb.Fault) (*pb.Caused, error)
	// Supervisor is the connection to the `gridrig up` that started the grid.
	Supervisor() (grpc.ClientConnInterface, error)
}

// State is an LGM's description of itself, with what only the page needs.
type State struct {
	*pb.GridState
	Seen        map[string]Sighting // every node that has joined, live or not
	Pages       map[string]string   // the HTTP address of each LGM
	Forwarded   map[string]uint64   // jobs done at each peer in the recent span
	Shortfall   float64             // the share of the CPU asked for in that span that was not delivered
	Percentiles Percentiles
	Submitted   Submitted
	Load        *Load // nil if none is running
	Mixed       bool  // jobs other than the load's are in the grid, or have just been
	Supervised  bool
}

// Sighting is the latest that the LGM has heard of a node.
type Sighting struct {
	MIPS   float64
	Peer   bool
	Gone   string // grid.Left or grid.Dead, if it has
	Detail string
	Since  float64
	Packed bool

	fault.State        // as the faults done through this LGM have left it
	Network     string // the settings of its last degrade
}

// List selects jobs, and their order.
type List struct {
	Load        bool   // the steady load's, not those submitted
	Before      uint64 // a place; 0 for no limit
	OldestFirst bool
}

//go:embed page openapi.yaml
var files embed.FS

// server serves one LGM.
type server struct {
	lgm                     LGM
	hosts                   []string
	crossOrigin             http.CrossOriginProtection
	streams, waits, batches semaphore
}

// handler leaves the writing of an error to its caller.
type handler func(http.ResponseWriter, *http.Request) error

// withState adapts a handler that needs the LGM's description of itself.
func (s *server) withState(next func(http.ResponseWriter, *http.Request, *State) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		state, err := s.lgm.State(r.Context())
		if err != nil {
			return err
		}
		return next(w, r, state)
	}
}

// routes is every path of the API, and its methods.
func (s *server) routes() map[string]map[string]handler {
	return map[string]map[string]handler{
		"/api/v1/grid":         {"GET": s.withState(getGrid)},
		"/api/v1/events":       {"GET": s.streamEvents},
		"/api/v1/jobs":         {"GET": s.listJobs, "POST": s.postJobs},
		"/api/v1/jobs.csv":     {"GET": s.downloadJobs},
		"/api/v1/jobs/{id}":    {"GET": s.getJob, "DELETE": s.cancelJob},
		"/api/v1/uploads":      {"POST": s.withState(s.postFile)},
		"/api/v1/policy":       {"PUT": s.withState(s.putPolicy)},
		"/api/v1/policies":     {"GET": listPolicies},
		"/api/v1/load":         {"PUT": s.putLoad, "DELETE": s.stopLoad},
		"/api/v1/faults":       {"POST": s.postFault},
		"/api/v1/openapi.yaml": {"GET": serveFile("openapi.yaml", "application/yaml")},

		"/api/v1/workflows":      {"GET": s.listWorkflows, "POST": s.withState(s.postWorkflow)},
		"/api/v1/workflows/{id}": {"GET": s.getWorkflow, "DELETE": s.cancelWorkflow},

		"/api/v1/recording": {
			"GET": s.record(pb.RecordRequest_ACTION_UNSPECIFIED), "PUT": s.record(pb.RecordRequest_ACTION_START), "DELETE": s.record(pb.RecordRequest_ACTION_STOP),
		},
		"/api/v1/recording/files/{name...}": {"GET": s.getRecordedFile},
	}
}

// Handler serves the page and the API. It answers to IP addresses, localhost,
// this host's name and the names given.
func Handler(lgm LGM, hosts []string) http.Handler {
	s := &server{
		lgm: lgm, hosts: append([]string{"localhost"}, hosts...),
		streams: make(semaphore, maxStreams), waits: make(semaphore, maxWaits), batches: make(semaphore, maxBatches),
	}
	if name, err := os.Hostname(); err == nil {
		s.hosts = append(s.hosts, name)
	}
	routes := s.routes()
	routes["/{$}"] = map[string]handler{"GET": serveFile("page/index.html", "text/html")}
	for pattern, kind := range map[string]string{"page/*.js": "text/javascript", "page/*.css": "text/css", "page/*.svg": "image/svg+xml"} {
		names, _ := fs.Glob(files, pattern) // the patterns are well formed
		for _, name := range names {
			routes["/"+name] = map[string]handler{"GET": serveFile(name, kind)}
		}
	}
	mux := http.NewServeMux()
	for path, methods := range routes {
		mux.Handle(path, s.guard(byMethod(methods)))
	}
	mux.Handle("/", s.guard(func(_ http.ResponseWriter, r *http.Request) error {
		return refuse(http.StatusNotFound, "there is nothing at %s; /api/v1/openapi.yaml lists the routes", r.URL.Path)
	}))
	return mux
}

// byMethod matches the method itself, because the mux's own 405 is not JSON.
func byMethod(methods map[string]handler) handler {
	if get := methods[http.MethodGet]; get != nil {
		methods[http.MethodHead] = get
	}
	return func(w http.ResponseWriter, r *http.Request) error {
		if h := methods[r.Method]; h != nil {
			return h(w, r)
		}
		allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
		w.Header().Set("Allow", allowed)
		return refuse(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, allowed, r.Method)
	}
}

// guard sets the security headers, and refuses cross-origin writes and DNS rebinding.
func (s *server) guard(next handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")
		var err error
		switch host := (&url.URL{Host: r.Host}).Hostname(); {
		case !s.allowsHost(host):
			err = refuse(http.StatusForbidden, "this LGM does not answer to the name %q; use its IP address, or start it with --http-host", host)
		case s.crossOrigin.Check(r) != nil:
			err = refuse(http.StatusForbidden, "a page of another origin may not change the grid")
		default:
			err = next(w, r)
		}
		if err != nil {
			writeError(w, err)
		}
	})
}

func (s *server) allowsHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return true
	}
	host = strings.TrimSuffix(host, ".")
	return slices.ContainsFunc(s.hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

func serveFile(name, kind string) handler {
	return func(w http.ResponseWriter, _ *http.Request) error {
		data, err := files.ReadFile(name)
		if err == nil {
			w.Header().Set("Content-Type", kind+"; charset=utf-8")
			_, _ = w.Write(data) // the caller may have gone
		}
		return err
	}
}
