package lgm

import (
	"cmp"
	"context"
	"hash/fnv"
	"strings"
	"time"

	"go.uber.org/zap"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/gridrig/gridrig/internal/core/jobstore"
	"github.com/gridrig/gridrig/internal/core/policy"
	"github.com/gridrig/gridrig/internal/daemon/wire"
	pb "github.com/gridrig/gridrig/proto/gridrig/v1"
)

func (s *daemon) SetPolicy(ctx context.Context, p *pb.Policy) (*pb.Policy, error) {
	settings, err := wire.ParsePolicy(p)
	settings = settings.WithSitePolicy()
	if err := cmp.Or(err, settings.Check()); err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	if err := s.lockToServe(ctx); err != nil {
		return nil, err
	}
	defer s.Unlock()
	s.setPolicy(s.Core.Policy(), settings)
	return wire.Policy(settings), s.commit(ctx)
}

// setPolicy takes up a policy and journals it. If it differs from the one before, that is an event.
func (s *daemon) setPolicy(before, settings policy.Settings) {
	now := s.Clock.Now()
	s.Core.SetPolicy(now, settings)
	if len(before.ChangeTo(settings)) > 0 {
		s.announce(settings.Event(now, s.cfg.Name))
	}
	s.Node.Log.Info("policy", zap.String("grid", settings.Grid), zap.String("site", settings.Site))
	if s.load.running != nil {
		settings.Offered = 0 // the steady load does not outlive a restart
	}
	s.store.Apply(jobstore.Entry{Kind: jobstore.PolicySet, ID: s.flagsDigest(), At: time.Now().UnixNano(), Data: wire.Marshal(wire.Policy(settings))})
	s.Flush()
}

// flagsDigest stands for the policy that this boot was started with.
func (s *daemon) flagsDigest() uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(strings.Join(s.cfg.Policy.Args(), "\x00"))) // a hash takes everything
	return hash.Sum64()
}

// restorePolicy takes up the journal's policy, unless the policy's flags have
// changed since the last boot. Whichever the user chose later thus wins.
func (s *daemon) restorePolicy() {
	entry, found := s.store.Policy()
	before, settings := s.cfg.Policy, s.cfg.Policy
	var saved pb.Policy
	if found && proto.Unmarshal(entry.Data, &saved) == nil {
		before = wire.ToPolicy(&saved)
		switch err := before.Check(); {
		case err != nil:
			s.Node.Log.Warn("the journal's policy cannot be used, so the flags' is", zap.Error(err))
		case entry.ID != s.flagsDigest():
			s.Node.Log.Info("the policy's flags have changed, and replace the journal's policy")
		default:
			if settings = before; len(s.cfg.Policy.ChangeTo(settings)) > 0 {
				s.Node.Log.Info("keeping the policy that was set while the LGM last ran")
			}
		}
	}
	s.setPolicy(before, settings)
}

func policyLabel(s policy.Settings) string {
	return strings.TrimSuffix(s.Label(policy.GridTier)+"/"+s.Label(policy.SiteTier), "/")
}
