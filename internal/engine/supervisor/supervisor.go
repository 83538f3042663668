// Package supervisor keeps a grid up. One process is the parent of every node,
// causes the faults that it is asked for, and stops the nodes however it ends.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/base/outfile"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/node"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/output/result"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Serve runs a grid in options.Dir until ctx ends. It calls ready once every PE has joined.
// A recording that the page started is finished before the grid stops.
func Serve(ctx context.Context, layout *cluster.Layout, engine cluster.Maker, options cluster.Options, record RecordFunc, ready func(*cluster.Cluster) error) error {
	private, err := os.MkdirTemp(socketRoot(), "gridrig-") // only its owner may reach the socket
	if err != nil {
		return err
	}
	defer os.RemoveAll(private) //nolint:errcheck // an empty folder at worst
	options.Supervisor = filepath.Join(private, "control")
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return err
	}
	release, err := lockDir(options.Dir, options.Supervisor)
	if err != nil {
		return err
	}
	defer release()
	if !result.IsFolder(options.Dir) { // or else the file belongs to an earlier recording
		if err := outfile.Write(filepath.Join(options.Dir, result.ScenarioFile), layout.Scenario.YAML()); err != nil {
			return err
		}
	}
	socket, err := net.Listen("unix", options.Supervisor)
	if err != nil {
		return err
	}
	defer socket.Close() //nolint:errcheck // the server closes it first, if it gets to run

	c, _, err := cluster.Start(ctx, layout, engine, options)
	if err != nil {
		return err
	}
	// Without pings, a tunnel that broke silently would never be replaced.
	server := grpc.NewServer(grpc.KeepaliveParams(keepalive.ServerParameters{Time: 2 * time.Second, Timeout: 5 * time.Second}))
	ctx, cancel := context.WithCancel(ctx)
	recorder := &recorder{life: ctx, record: record, lgms: c.LGMs, root: options.Dir, state: idle}
	pb.RegisterRecorderServer(server, recorder)
	pb.RegisterControlServer(server, control{cluster: c, log: options.Warn})
	go server.Serve(socket)                                                 //nolint:errcheck // it ends only when stopped
	tunnels, closeTunnels := context.WithCancel(context.WithoutCancel(ctx)) // they outlast the last recording
	if c.InContainers() {
		for _, lgm := range c.LGMs { // a container cannot dial this host, and Docker Desktop cannot mount a socket in one
			go lgm.Tunnel(tunnels, options.Supervisor)
		}
	}
	if err = c.Publish(); err == nil {
		err = ready(c)
	}
	if err == nil {
		<-ctx.Done()
	}
	cancel()
	recorder.wait()
	server.Stop()
	closeTunnels()
	return errors.Join(err, c.Close(), os.RemoveAll(filepath.Join(options.Dir, cluster.NodesFile)))
}

// socketRoot is the temporary folder, unless that leaves no room in the 103 bytes of a socket's path.
func socketRoot() string {
	if dir := os.TempDir(); filepath.IsAbs(dir) && len(dir) <= 103-len("/gridrig-4294967295/control") {
		return dir
	}
	return "/tmp"
}

// control causes the faults that the supervisor is asked for.
type control struct {
	pb.UnimplementedControlServer
	cluster *cluster.Cluster
	log     func(string)
}

func (c control) Cause(ctx context.Context, request *pb.Fault) (*pb.Caused, error) {
	if names := c.cluster.Match(request.Node); request.Verb == node.Check && len(names) > 0 {
		return &pb.Caused{Nodes: names}, nil
	}
	faults, err := c.expand(wire.ToFault(request))
	if err == nil && len(faults) == 0 || request.Verb == node.Check {
		return nil, status.Errorf(codes.NotFound, "no node is named %s; they are named like lgm, site1 and site1/pe2", request.Node)
	}
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	caused := &pb.Caused{}
	for _, f := range faults {
		changed, err := c.cluster.Cause(ctx, f)
		if err != nil {
			return nil, status.Error(codes.FailedPrecondition, err.Error())
		}
		if changed {
			c.log(fmt.Sprintf("%s %s", f.Do, f.Node))
			caused.Nodes = append(caused.Nodes, f.Node)
		}
	}
	return caused, nil
}

// expand checks a request, and turns its pattern into one fault for each node that matches.
func (c control) expand(f grid.Fault) ([]grid.Fault, error) {
	switch err := f.Normalize(); {
	case err != nil:
		return nil, err
	case f.Do == grid.Add:
		return c.additions(f)
	case f.Do.Info().PEOnly && !strings.Contains(f.Node, "/"):
		f.Node += "/*"
	}
	var faults []grid.Fault
	for _, name := range c.cluster.Match(f.Node) {
		f.Node = name
		faults = append(faults, f)
	}
	return faults, nil
}

// additions names the new PEs. They join the site that f.Node names, which is made if it does not exist.
func (c control) additions(f grid.Fault) ([]grid.Fault, error) {
	const most = 1000
	site, pe := grid.SplitName(f.Node)
	if err := grid.CheckName(site); err != nil {
		return nil, err
	}
	exists, pes := len(c.cluster.Match(site)) > 0, f.Site.PEs
	switch {
	case len(pes) == 0 || len(pes) > most:
		return nil, fmt.Errorf("add needs the speeds of 1 to %d PEs", most)
	case len(pes) > 1 && (exists || pe != ""):
		return nil, fmt.Errorf("PEs are added to %s one at a time", site)
	case exists && pe == "":
		f.Node = c.cluster.FreeName(site)
	}
	for i := range pes {
		if pes[i].Name = f.Node; f.Node == site {
			pes[i].Name = fmt.Sprintf("%s/pe%d", site, i+1)
		}
		if err := pes[i].Check(); err != nil {
			return nil, err
		}
	}
	return []grid.Fault{f}, nil
}
