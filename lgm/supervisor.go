package lgm

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/daemon/stream"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// supervisorLink is the way to the `gridrig up` that started the grid.
type supervisorLink struct {
	pb.UnimplementedTunnelServer
	conn    *grpc.ClientConn // nil if there is no supervisor
	tunnels chan net.Conn    // to conn's dialer

	mu        sync.Mutex
	endTunnel context.CancelFunc
}

// linkSupervisor does no I/O. The link ends with ctx.
func (s *daemon) linkSupervisor(ctx context.Context) (err error) {
	link := &s.supervisor
	switch s.cfg.Supervisor {
	case "":
		return nil
	case stream.Inbound:
		link.tunnels, link.endTunnel = make(chan net.Conn), func() {}
		link.conn, err = stream.Dial("", grpc.WithContextDialer(link.dial))
		pb.RegisterTunnelServer(s.Node.GRPC, link)
	default:
		link.conn, err = stream.Dial(s.cfg.Supervisor)
	}
	if err == nil {
		context.AfterFunc(ctx, func() { _ = link.conn.Close() })
	}
	return err
}

func (l *supervisorLink) dial(ctx context.Context, _ string) (net.Conn, error) {
	select {
	case conn := <-l.tunnels:
		return conn, nil
	case <-ctx.Done():
		return nil, status.Error(codes.Unavailable, "the supervisor has not connected to this LGM")
	}
}

// Open replaces the last tunnel, which after a partition may be dead without having ended.
func (l *supervisorLink) Open(call pb.Tunnel_OpenServer) error {
	ctx, cancel := context.WithCancel(call.Context())
	defer cancel()
	l.mu.Lock()
	l.endTunnel()
	l.endTunnel = cancel
	l.mu.Unlock()

	ours, theirs := net.Pipe()
	context.AfterFunc(ctx, func() { _ = ours.Close() })
	go func() {
		for ctx.Err() == nil {
			l.conn.Connect() // it does nothing until the last tunnel's end has been noticed
			select {
			case l.tunnels <- theirs:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return stream.Tunnel(call, ours)
}

// Supervisor implements web.LGM.
func (s *daemon) Supervisor() (grpc.ClientConnInterface, error) {
	if conn := s.supervisor.conn; conn != nil {
		return conn, nil
	}
	return nil, status.Error(codes.Unimplemented, "this LGM cannot reach the grid's processes; start the grid with 'gridrig up' to record from here")
}
