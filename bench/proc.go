package main

import (
	"time"

	"github.com/prometheus/procfs"

	"github.com/gridrig/gridrig/internal/engine/cluster"
)

// cpuOf is the kernel's count of the CPU that the nodes' threads have used.
func cpuOf(nodes ...cluster.Node) (sum time.Duration) {
	for _, n := range nodes {
		for _, thread := range must(procfs.AllThreads(n.PID)) {
			sum += time.Duration(must(thread.Schedstat()).RunningNanoseconds)
		}
	}
	return sum
}

// coresUsed is the mean number of cores that the nodes keep busy during a call.
func coresUsed(during func(), nodes ...cluster.Node) float64 {
	before, began := cpuOf(nodes...), time.Now()
	during()
	took := time.Since(began)
	return float64(cpuOf(nodes...)-before) / float64(took)
}

// pssMiB is a node's memory, with shared pages divided among those that share them.
func pssMiB(n cluster.Node) float64 {
	process := must(procfs.NewProc(n.PID))
	return float64(must(process.ProcSMapsRollup()).Pss) / (1 << 20)
}

// peakMiB follows a process's memory until it ends. The figure in its rusage will
// not do: that starts from the peak of the process that started it.
func peakMiB(pid int, ended <-chan error) (peak float64, err error) {
	process, _ := procfs.NewProc(pid) // it may have gone already
	for tick := time.Tick(100 * time.Millisecond); ; {
		select {
		case err = <-ended:
			return peak, err
		case <-tick:
			status, _ := process.NewStatus() // 0 once it has gone
			peak = max(peak, float64(status.VmHWM)/(1<<20))
		}
	}
}
