package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/base/version"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/rawio"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Node is a daemon's ports and identity. Register services on GRPC and Mux, then call Serve.
type Node struct {
	Config
	Role pb.Role
	Boot uint64
	Log  *zap.Logger
	Keys *keys.Keys // nil if the grid has none
	Gate stream.Gate
	GRPC *grpc.Server
	Mux  *http.ServeMux

	address  netip.AddrPort
	grpcPort net.Listener
	httpPort net.Listener
	web      *http.Server
	health   *health.Server
	serving  atomic.Bool
	leaving  atomic.Bool        // a fault has asked it to
	refusals func() *zap.Logger // made when first needed: its table is large
}

// Addresses is the line that a tethered node prints.
type Addresses struct {
	GRPC string `json:"grpc"`
	HTTP string `json:"http"`
}

// Open takes the node's ports.
func Open(cfg Config, role pb.Role) (*Node, error) {
	n := &Node{Config: cfg, Role: role, Boot: rand.Uint64(), Mux: http.NewServeMux(), health: health.NewServer()}
	var err error
	if n.Log, err = newLogger(cfg); err != nil {
		return nil, exit.Input(err)
	}
	if _, err := netip.ParseAddr(cmp.Or(cfg.Advertise, "::")); err != nil {
		return nil, exit.Input(fmt.Errorf("--advertise takes an IP address, not %q", cfg.Advertise))
	}
	n.refusals = sync.OnceValue(func() *zap.Logger { return refusalLog(n.Log) })
	if n.Keys, err = keys.Load(cfg.KeysFile, keys.RoleOf(role)); err != nil {
		return nil, exit.Input(err)
	}
	if n.grpcPort, err = n.listen("--listen", cfg.Listen); err != nil {
		return nil, err
	}
	n.address = addrPort(n.grpcPort.Addr())
	if cfg.HTTP != "" {
		if n.httpPort, err = n.listen("--http", cfg.HTTP); err != nil {
			_ = n.grpcPort.Close()
			return nil, err
		}
	}
	n.web = &http.Server{Handler: n.Keys.Guard(n.Mux, n.refused), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, ErrorLog: log.New(httpLog{n}, "", 0)}
	n.Mux.HandleFunc("GET /healthz", n.healthz)
	n.GRPC = grpc.NewServer(append(stream.ServerOptions(), n.Keys.ServerOptions(n.refused)...)...)
	healthpb.RegisterHealthServer(n.GRPC, n.health)
	reflection.Register(n.GRPC)
	n.SetServing(false)
	return n, nil
}

func newLogger(cfg Config) (*zap.Logger, error) {
	level, err := zapcore.ParseLevel(cfg.LogLevel)
	if err != nil {
		return nil, fmt.Errorf("--log-level is debug, info, warn or error, not %q", cfg.LogLevel)
	}
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime, format.EncodeDuration = zapcore.ISO8601TimeEncoder, zapcore.StringDurationEncoder
	encoder := zapcore.NewConsoleEncoder(format)
	if cfg.LogJSON {
		encoder = zapcore.NewJSONEncoder(format)
	}
	return zap.New(zapcore.NewCore(encoder, zapcore.Lock(os.Stderr), level)).Named(cfg.Name), nil
}

// UseThreads sets GOMAXPROCS, unless the user has. Only a command calls it, before its work begins.
// A process that only passes messages spends a third less CPU, and answers sooner, on one thread.
func UseThreads(n int) {
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(n)
	}
}

// Serve starts answering on both ports.
func (n *Node) Serve() {
	go func() {
		if err := n.GRPC.Serve(rawio.Listener(n.grpcPort)); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			n.Log.Fatal("the gRPC port failed", zap.Error(err))
		}
	}()
	a := Addresses{GRPC: n.address.String()}
	if n.httpPort != nil {
		a.HTTP = n.httpPort.Addr().String()
		go func() {
			if err := n.web.Serve(n.Keys.Listener(n.httpPort)); !errors.Is(err, http.ErrServerClosed) {
				n.Log.Fatal("the HTTP port failed", zap.Error(err))
			}
		}()
	}
	n.Log.Info("listening", zap.String("grpc", a.GRPC), zap.String("http", a.HTTP), zap.String("version", version.String()))
	if n.Tethered {
		_ = json.NewEncoder(os.Stdout).Encode(a) // if nobody reads it, standard input has ended too
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			n.Log.Fatal("the process that started this node has gone")
		}()
	}
}

// Close ends every call and frees the ports. Answers under way get a moment to go out.
func (n *Node) Close() {
	const moment = 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.Background(), moment)
	defer cancel()
	n.health.Shutdown()
	context.AfterFunc(ctx, n.GRPC.Stop)
	n.GRPC.GracefulStop()
	if n.web.Shutdown(ctx) != nil {
		_ = n.web.Close()
	}
	for _, port := range []net.Listener{n.grpcPort, n.httpPort} {
		if port != nil {
			_ = port.Close() // it is still open only if Serve was never called
		}
	}
}

// SetServing sets what health checks are told.
func (n *Node) SetServing(serving bool) {
	n.serving.Store(serving)
	state := healthpb.HealthCheckResponse_NOT_SERVING
	if serving {
		state = healthpb.HealthCheckResponse_SERVING
	}
	n.health.SetServingStatus("", state)
}

func (n *Node) healthz(w http.ResponseWriter, _ *http.Request) {
	if !n.serving.Load() {
		http.Error(w, "not attached to the grid", http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}
