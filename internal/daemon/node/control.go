package node

import (
	"context"
	"os"
	"syscall"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/fault"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/keys"
	"github.com/gridrig/gridrig/internal/daemon/stream"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Check is the verb of a call that only shows that a node can be reached, and will take faults from the caller.
const Check = "check"

// Cause does a fault to the whole node; kill and leave are for hosts on which nobody can send a signal.
func (n *Node) Cause(_ context.Context, f *pb.Fault) (*pb.Caused, error) {
	request := wire.ToFault(f)
	if err := request.Normalize(); err != nil && f.Verb != Check {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	changed := true
	switch request.Do {
	case Check:
		return &pb.Caused{Nodes: []string{n.Name}}, nil
	case grid.Partition:
		changed = n.Gate.Cut()
	case grid.Degrade:
		n.Gate.Degrade(fault.NewNetwork(&request, tiers[n.Role]))
	case grid.Heal:
		if f.StaysDegraded {
			changed = n.Gate.Reconnect()
		} else {
			changed = n.Gate.Heal()
		}
	case grid.Kill:
		n.Log.Warn("fault", zap.String("do", f.Verb))
		os.Exit(128 + int(syscall.SIGKILL)) // a container's first process cannot send itself that signal
	case grid.Leave:
		changed = !n.leaving.Swap(true) && syscall.Kill(os.Getpid(), syscall.SIGTERM) == nil // a second signal would end it at once
	default:
		return nil, status.Errorf(codes.InvalidArgument, "a process cannot %s itself; use a signal", f.Verb)
	}
	if !changed {
		return &pb.Caused{}, nil
	}
	n.Log.Warn("fault", zap.String("do", f.Verb))
	return &pb.Caused{Nodes: []string{n.Name}}, nil
}

var tiers = map[pb.Role]fault.Tier{pb.Role_ROLE_LGM: fault.LGM, pb.Role_ROLE_SITE_MANAGER: fault.Site, pb.Role_ROLE_WORKER: fault.PE}

// ServeControl registers the function that causes this node's faults.
func (n *Node) ServeControl(cause func(context.Context, *pb.Fault) (*pb.Caused, error)) {
	pb.RegisterControlServer(n.GRPC, controlServer{boot: n.Boot, cause: cause})
}

type controlServer struct {
	pb.UnimplementedControlServer
	boot  uint64
	cause func(context.Context, *pb.Fault) (*pb.Caused, error)
}

func (c controlServer) Cause(ctx context.Context, f *pb.Fault) (*pb.Caused, error) {
	if f.Boot != 0 && f.Boot != c.boot {
		return nil, status.Error(codes.Unavailable, "another process has its address now")
	}
	return c.cause(ctx, f)
}

// Ask passes a fault to the node at an address, which must have one of the roles.
// If that does not answer, Unreachable reports true of the error.
func Ask(ctx context.Context, address string, k *keys.Keys, f *pb.Fault, roles ...keys.Role) (*pb.Caused, error) {
	conn, err := stream.Dial(address, k.DialOptions(roles...)...)
	if err != nil {
		return nil, err
	}
	defer conn.Close() //nolint:errcheck // the call has been answered
	control := pb.NewControlClient(conn)
	kills := grid.Verb(f.Verb) == grid.Kill
	// A node that kills itself gives no answer, so it first has to show that it is there.
	// And a manager of the first release would do to itself a fault that names another node.
	if kills || f.Node != "" {
		if err := check(ctx, control, address, f.Boot); err != nil {
			return nil, err
		}
	}
	caused, err := control.Cause(ctx, f)
	if kills && status.Code(err) == codes.Unavailable {
		return &pb.Caused{Nodes: []string{f.Node}}, nil
	}
	return caused, err
}

func check(ctx context.Context, control pb.ControlClient, address string, boot uint64) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_, err := control.Cause(ctx, &pb.Fault{Verb: Check, Boot: boot})
	if status.Code(err) == codes.InvalidArgument {
		return status.Errorf(codes.Unimplemented, "the node at %s is of an earlier release, which passes on no faults", address)
	}
	return err
}

// Unreachable reports whether a call failed for want of an answer.
func Unreachable(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.DeadlineExceeded
}
