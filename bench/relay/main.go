// Command relay is the baseline for gridrig's speed: the same processes and gRPC
// streams as the paper grid, with no membership, policy, journal or retries.
//
//	relay roundtrip [N]    N empty jobs, one at a time
//	relay throughput [N]   N empty jobs at once
//	relay paper [N]        N jobs at load 0.8, against an exact queue
//
// Each prints one line of JSON. relay.proto is compiled by proto/generate.sh.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

// mips is the paper grid: a middle for each site, a leaf for each PE.
var mips = [][]float64{{1000, 1200, 1600, 2200}, {900, 1500, 2100}, {800, 1100, 1300, 1500, 1800}}

// figures are a measurement's results, by name.
type figures map[string]float64

var modes = map[string]struct {
	jobs    int
	measure func(ctx context.Context, top stream, jobs int) (figures, error)
}{
	"roundtrip":  {2000, roundTrip},
	"throughput": {300_000, throughput},
	"paper":      {20_000, paper},
}

var errUsage = errors.New("usage: relay roundtrip|throughput|paper [JOBS]")

func main() {
	runtime.GOMAXPROCS(1) // passing messages costs least on one thread
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "relay:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) == 0 {
		return errUsage
	}
	if args[0] == "node" {
		return runNode(args[1], args[2:])
	}
	mode, ok := modes[args[0]]
	if len(args) == 2 {
		mode.jobs, _ = strconv.Atoi(args[1])
	}
	if !ok || len(args) > 2 || mode.jobs < 1 {
		return errUsage
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute+time.Duration(mode.jobs)*time.Millisecond)
	defer cancel()
	var t tree
	defer t.stop()
	top, err := t.start(ctx)
	if err != nil {
		return err
	}
	result, err := mode.measure(ctx, top, mode.jobs)
	if err != nil {
		return err
	}
	result["jobs"] = float64(mode.jobs)
	return json.NewEncoder(os.Stdout).Encode(result)
}
