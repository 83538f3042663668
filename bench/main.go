// Command bench measures gridrig against baselines in the same run. It needs
// Linux and a quiet machine, and is run from the root of the checkout:
//
//	go run ./bench                      everything
//	go run ./bench fidelity throughput  only these
package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/base/program"
	"github.com/gridrig/gridrig/internal/daemon/node"
)

type benchmark struct {
	name string
	run  func(*rig)
}

var benchmarks = []benchmark{
	{"fidelity", fidelity}, {"burn", burning}, {"throughput", throughput}, {"roundtrip", roundTrip}, {"grouping", grouping},
	{"twin", twinSpeed}, {"logs", logs}, {"queues", queues}, {"scripts", scripts}, {"backfilling", backfilling}, {"workflows", workflows},
	{"idle", idle}, {"rawio", rawCalls}, {"workers", manyWorkers}, {"packed", packed}, {"growth", growth}, {"batches", batches},
	{"churn", churn}, {"tenfold", tenfold},
}

func main() {
	var names []string
	for _, b := range benchmarks {
		names = append(names, b.name)
	}
	var rounds int
	cmd := &cobra.Command{
		Use:       "bench [" + strings.Join(names, " | ") + "]...",
		Short:     "Measure gridrig against baselines in the same run",
		ValidArgs: names,
		Args:      cobra.OnlyValidArgs,
		RunE: func(cmd *cobra.Command, chosen []string) error {
			return runAll(cmd.Context(), chosen, max(1, rounds))
		},
	}
	cmd.Flags().IntVar(&rounds, "rounds", 3, "how often to repeat a comparison; the median is shown")
	os.Exit(program.Main(cmd, os.Args[1:]))
}

// failure is the panic with which a measurement gives up, as a test does with Fatal. Grids are stopped on its way to runAll.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func runAll(ctx context.Context, chosen []string, rounds int) (err error) {
	defer func() {
		r := recover()
		if f, gaveUp := r.(failure); gaveUp {
			err = f.error
		} else if r != nil {
			panic(r)
		}
	}()
	node.UseThreads(1) // as the relay's client and `gridrig run` do
	r := &rig{ctx: ctx, dir: must(os.MkdirTemp("", "gridrig-bench-")), rounds: rounds}
	defer os.RemoveAll(r.dir) //nolint:errcheck // scratch
	r.execute("go", "build", "-o", r.dir, "./cmd/gridrig", "./bench/relay")
	for _, b := range benchmarks {
		if len(chosen) == 0 || slices.Contains(chosen, b.name) {
			fmt.Printf("%s\n", b.name)
			b.run(r)
		}
	}
	return nil
}
