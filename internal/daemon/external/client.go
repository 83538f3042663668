// Package external asks a policy that runs in the user's own process.
package external

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/gridrig/gridrig/internal/core/policy"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

// Why a policy did not place a job.
const (
	Late    = "late"
	Invalid = "invalid"
	Missing = "missing"
)

// startup is how long Probe waits for a policy that was started a moment ago.
const startup = 3 * time.Second

// Client keeps a connection to the policy last asked. Its zero value is ready,
// and it is safe for concurrent use.
type Client struct {
	// Relay, if it is set, is dialled in place of the policy's address.
	Relay string

	mu      sync.Mutex
	streams map[string]*Stream // by manager
	address string
	conn    *grpc.ClientConn
	session uint64
}

// Place asks the policy at s.Address where p's jobs should go. The plan and the
// failure are for dispatch.Manager.Answer: failure marks all the jobs that the
// plan leaves out. The cause is for the user; it tells of the first job that was
// not placed, and may come with no failure if the policy answered for the others.
func (c *Client) Place(ctx context.Context, manager string, s policy.Settings, p *policy.Problem) (plan policy.Plan, failure string, cause error) {
	conn, session, err := c.connect(s.Address)
	if err != nil {
		return plan, Missing, err
	}
	x := newExchange(manager, session, s, p)
	for failure == "" && x.pending() {
		failure = x.ask(ctx, pb.NewPlacerClient(conn), time.Duration(s.AskTimeout*float64(time.Second)))
	}
	if x.cause != nil {
		cause = fmt.Errorf("the external policy at %s, asked by %s, %w", s.Address, manager, x.cause)
	}
	return x.plan, failure, cause
}

// ask sends the next question. It returns the kind of failure if the answer is unusable.
func (x *exchange) ask(ctx context.Context, placer pb.PlacerClient, timeout time.Duration) (failure string) {
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	question := x.question()
	answer, err := placer.Place(ctx, question)
	switch {
	case status.Code(err) == codes.DeadlineExceeded, err != nil && time.Now().After(deadline):
		x.noteCause("gave no answer within %v (policy.timeout)", timeout)
		return Late
	case err != nil:
		x.noteCause("gave no answer: %s: %.300q", status.Code(err), status.Convert(err).Message())
		return Missing
	case len(answer.Children) == 0:
		x.noteCause("gave an empty answer")
		return Missing
	case len(answer.Children) != len(question.Jobs):
		x.noteCause("named %d children for %d jobs", len(answer.Children), len(question.Jobs))
		return Invalid
	}
	x.accept(answer.Children)
	return ""
}

func (c *Client) connect(address string) (*grpc.ClientConn, uint64, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conn == nil || c.address != address {
		conn, err := dial(cmp.Or(c.Relay, address))
		if err != nil {
			return nil, 0, err
		}
		c.drop()
		c.conn, c.address, c.session = conn, address, rand.Uint64()
	}
	return c.conn, c.session, nil
}

// Close ends the connection, and with it any question that is out.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop()
}

func (c *Client) drop() {
	if c.conn != nil {
		_ = c.conn.Close() // fails only if it is closed already
		c.conn = nil
	}
}

func dial(address string) (*grpc.ClientConn, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, fmt.Errorf("policy.address must be host:port: %w", err)
	}
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDisableServiceConfig(), grpc.WithNoProxy(),
		// With a fixed window gRPC sends no ping after each answer to size it, which spares both ends a wake.
		grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(1<<20),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: 500 * time.Millisecond},
			MinConnectTimeout: startup,
		}))
}

// Probe reports that no gRPC server listens at address. It asks the policy nothing.
func Probe(ctx context.Context, address string) error {
	conn, err := dial(address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, startup)
	defer cancel()
	conn.Connect()
	for state := conn.GetState(); state != connectivity.Ready; state = conn.GetState() {
		if !conn.WaitForStateChange(ctx, state) {
			return fmt.Errorf("no external policy answers at %s: start it first, or correct policy.address", address)
		}
	}
	return nil
}
