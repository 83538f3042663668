package pace

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gridrig/gridrig/internal/daemon/rawio"
)

// lead is about the least time that a virtual machine takes to wake a sleeping process.
// The timer rings so much early, and Wait spins through whatever is left of it.
const lead = 40 * time.Microsecond

// Alarm wakes one goroutine at a set time. Go's own timers are up to a
// millisecond late in an idle process; a timerfd is good to some microseconds.
type Alarm struct {
	fd   int
	file *os.File
	raw  io.Reader
	read [8]byte
	made time.Time
	due  atomic.Int64 // since made

	mu     sync.Mutex // keeps Set from using fd after Close
	closed bool
}

// NewAlarm returns an alarm that is not set.
func NewAlarm() (*Alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("creating a timer: %w", err)
	}
	a := &Alarm{fd: fd, file: os.NewFile(uintptr(fd), "timerfd"), made: time.Now()}
	a.raw = rawio.Reader(a.file)
	return a, nil
}

// Set replaces the time. After Close it does nothing.
func (a *Alarm) Set(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		return
	}
	a.due.Store(int64(at.Sub(a.made)))
	spec := unix.ItimerSpec{Value: unix.NsecToTimespec(max(1, int64(a.left()-lead)))} // 0 would disarm it
	if err := unix.TimerfdSettime(a.fd, 0, &spec, nil); err != nil {
		panic(err) // the descriptor is open and the time is valid
	}
}

// Wait blocks until the time set, and reports false once the alarm is closed.
func (a *Alarm) Wait() bool {
	_, err := a.raw.Read(a.read[:])
	for left := a.left(); err == nil && left > 0 && left <= lead; { // with more left, it has been set again
		left = a.left()
	}
	return err == nil
}

func (a *Alarm) left() time.Duration {
	return max(0, time.Duration(a.due.Load())) - time.Since(a.made)
}

// Close ends Wait.
func (a *Alarm) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closed = true
	_ = a.file.Close()
}
