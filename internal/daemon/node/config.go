// Package node is what the three daemons have alike: flags, logs, a gRPC and an
// HTTP port, and the search for a parent.
package node

import (
	"fmt"
	"math"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/keys"
)

// Config is the settings that every daemon takes.
type Config struct {
	Name       string
	Grid       string
	Listen     string
	HTTP       string
	Advertise  string
	GossipPort uint16
	Join       []string
	Timing     grid.Timing
	LogLevel   string
	LogJSON    bool
	Tethered   bool
	KeysFile   string
	Insecure   bool

	PolicyRelay string

	preset string
}

// DefaultConfig gives a daemon's defaults, around those that differ between the three.
func DefaultConfig(name, listen, http string, join ...string) Config {
	return Config{Name: name, Grid: "gridrig", Listen: listen, HTTP: http, Join: join, Timing: grid.LAN(), LogLevel: "info"}
}

// IsQuantity reports whether x could have come from a flag for a time, a size or a rate.
func IsQuantity(x float64) bool { return x >= 0 && x < math.MaxInt64 }

// Command returns a daemon's command, with the common flags. cfg holds their defaults.
func Command(cmd *cobra.Command, cfg *Config, run func(cmd *cobra.Command) error) *cobra.Command {
	f := cmd.Flags()
	f.StringVar(&cfg.Grid, "grid", cfg.Grid, "the grid's name; nodes of different grids refuse each other")
	f.StringVar(&cfg.Listen, "listen", cfg.Listen, "`address` for gRPC; gossip uses the same host")
	f.StringVar(&cfg.HTTP, "http", cfg.HTTP, "`address` for HTTP, or \"\" for none")
	f.StringVar(&cfg.Advertise, "advertise", "", "the `IP` at which others reach this node, if it listens on all")
	f.Uint16Var(&cfg.GossipPort, "gossip-port", 0, "TCP and UDP `port` for gossip (default: any free one)")
	f.StringVar(&cfg.KeysFile, "keys", "", "this role's `file` from 'gridrig keys'; with it every port is closed to strangers")
	f.StringVar(&cfg.PolicyRelay, "policy-relay", "", "the `address` at which a manager reaches an external policy, if that is not policy.address")
	f.BoolVar(&cfg.Insecure, "insecure", false, "listen beyond loopback without keys")
	f.StringVar(&cfg.preset, "timing", "lan", "preset for the next three: lan or wan; use one for the whole grid")
	f.DurationVar(&cfg.Timing.Heartbeat, "heartbeat", cfg.Timing.Heartbeat, "the longest a live stream stays silent")
	f.DurationVar(&cfg.Timing.Timeout, "timeout", cfg.Timing.Timeout, "silence after which the other end is taken for dead")
	f.DurationVar(&cfg.Timing.Grace, "grace", cfg.Timing.Grace, "how long running jobs get to finish after SIGTERM")
	f.StringVar(&cfg.LogLevel, "log-level", cfg.LogLevel, "debug, info, warn or error")
	f.BoolVar(&cfg.LogJSON, "log-json", false, "log JSON lines")
	f.BoolVar(&cfg.Tethered, "tethered", false, "print the addresses as JSON once listening, and exit when standard input ends")
	f.SortFlags = false

	cmd.Args = cobra.NoArgs
	cmd.Long += "\n\nEach flag may be given as a variable instead: GRIDRIG_LOG_LEVEL for --log-level.\nSIGTERM or Ctrl-C is a graceful leave, and a second one ends the process at once."
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := fromEnvironment(f); err != nil {
			return exit.Input(err)
		}
		if err := cfg.applyPreset(f); err != nil {
			return exit.Input(err)
		}
		return run(cmd)
	}
	cmd.AddCommand(healthCommand(cfg.Listen, keys.Role(cmd.Name()))) // daemons are named after their roles
	return cmd
}

// Variable is the environment variable that stands for a flag.
func Variable(flag string) string {
	return "GRIDRIG_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// fromEnvironment sets the flags that the command line left out. Spaces separate the values of one that repeats.
func fromEnvironment(f *pflag.FlagSet) error {
	var failure error
	f.VisitAll(func(flag *pflag.Flag) {
		text, ok := os.LookupEnv(Variable(flag.Name))
		if !ok || flag.Changed || flag.Name == "version" || flag.Name == "help" {
			return
		}
		values := []string{text}
		if _, repeats := flag.Value.(pflag.SliceValue); repeats {
			values = strings.Fields(text)
		}
		for _, value := range values {
			if err := f.Set(flag.Name, value); err != nil {
				failure = fmt.Errorf("%s: %w", Variable(flag.Name), err)
			}
		}
	})
	return failure
}

func (c *Config) applyPreset(f *pflag.FlagSet) error {
	preset, known := map[string]grid.Timing{"lan": grid.LAN(), "wan": grid.WAN()}[c.preset]
	if !known {
		return fmt.Errorf("--timing is lan or wan, not %q", c.preset)
	}
	if !f.Changed("heartbeat") {
		c.Timing.Heartbeat = preset.Heartbeat
	}
	if !f.Changed("timeout") {
		c.Timing.Timeout = preset.Timeout
	}
	if !f.Changed("grace") {
		c.Timing.Grace = preset.Grace
	}
	return nil
}

// Check reports why a node cannot run with these settings. Its messages name the flags.
func (c *Config) Check() error {
	for _, address := range c.Join {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return fmt.Errorf("--join takes host:port, not %q", address)
		}
	}
	if err := grid.CheckName(c.Grid); err != nil {
		return fmt.Errorf("--grid: %w", err)
	}
	if err := grid.CheckName(c.Name); err != nil {
		return fmt.Errorf("--name: %w", err)
	}
	return c.Timing.Check()
}
