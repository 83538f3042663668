package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridrig/gridrig/internal/base/exit"
	"github.com/gridrig/gridrig/internal/daemon/web"
	"github.com/gridrig/gridrig/internal/engine/cluster"
	"github.com/gridrig/gridrig/internal/engine/supervisor"
	"github.com/gridrig/gridrig/internal/input/scenario"
	"github.com/gridrig/gridrig/internal/input/workload"
	"github.com/gridrig/gridrig/internal/study/experiment"
)

// watch keeps the paper grid up under its load, and records it, until the command is interrupted.
func (f *runFlags) watch(cmd *cobra.Command, address string) error {
	engine, err := f.maker()
	if err != nil {
		return err
	}
	sc, err := f.paper(nil)
	if err != nil {
		return err
	}
	sc, w, err := experiment.Prepare(cmd.Context(), sc)
	if err != nil {
		return err
	}
	load, err := steadyLoad(sc, w)
	if err != nil {
		return exit.Input(err)
	}
	f.Dir = cmp.Or(f.Dir, defaultResultDir(sc.Name))
	if err := supervisor.PrepareDir(f.Dir); err != nil {
		return err
	}
	options := cluster.Options{Dir: f.Dir, HTTP: address, Warn: func(line string) { fmt.Fprintln(cmd.ErrOrStderr(), line) }}
	if entries, _ := os.ReadDir(f.Dir); len(entries) > 0 { // an earlier grid's folder, whose results must stay
		f.Dir = supervisor.RecordingDir(f.Dir, time.Now())
	}
	ctx, stop := context.WithCancel(cmd.Context())
	defer stop()
	return supervisor.Serve(ctx, experiment.Layout(sc, w), engine, options, recordForPage, func(c *cluster.Cluster) error {
		nodes := c.Nodes()
		page := "http://" + nodes[slices.IndexFunc(nodes, func(n cluster.Node) bool { return n.Role == cluster.LGM })].HTTP + "/"
		var loadErr error
		err := f.record(ctx, cmd, c.LGMs, experiment.RecordOptions{Started: func() {
			if loadErr = startLoad(ctx, page, load); loadErr != nil {
				stop()
				return
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The grid is up, with %.6g jobs arriving a second. Watch it at\n\n  %s\n\nCtrl-C stops it, and writes a report to %s.\n", load.Rate, page, f.Dir)
		}})
		return errors.Join(loadErr, err)
	})
}

func steadyLoad(sc *scenario.Scenario, w *workload.Workload) (web.LoadRequest, error) {
	if users := sc.Workload.Users; w.Poisson && len(users) == 1 && len(sc.Faults) == 0 && sc.Churn == nil {
		u := users[0]
		sized := slices.ContainsFunc([]scenario.Dist{u.Input, u.Output, u.Memory}, func(d scenario.Dist) bool { return d.Mean > 0 || len(d.Values) > 0 })
		if law := string(u.Length.Law); (law == web.Exponential || law == web.Constant) && !sized {
			return web.LoadRequest{Rate: w.Rate, MeanMI: w.MeanMI, Dist: law}, nil
		}
	}
	return web.LoadRequest{}, errors.New("--web offers one user's Poisson arrivals, of exponential or constant length, with no sizes or faults; for anything else use 'gridrig up' and 'gridrig run --lgm'")
}

func startLoad(ctx context.Context, page string, load web.LoadRequest) error {
	body, err := json.Marshal(load)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, page+"api/v1/load", bytes.NewReader(body))
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(response.Body) // the status says enough without it
		return fmt.Errorf("the LGM refused the load: %s %s", response.Status, bytes.TrimSpace(cause))
	}
	return nil
}
