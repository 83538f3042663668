//go:build !linux

package pace

import (
	"math"
	"time"
)

// Alarm wakes one goroutine at a set time.
type Alarm struct {
	timer  *time.Timer
	closed chan struct{}
}

// NewAlarm returns an alarm that is not set.
func NewAlarm() (*Alarm, error) {
	return &Alarm{time.NewTimer(math.MaxInt64), make(chan struct{})}, nil
}

// Set replaces the time. It is harmless after Close.
func (a *Alarm) Set(at time.Time) { a.timer.Reset(time.Until(at)) }

// Wait blocks until the time set, and reports false once the alarm is closed.
func (a *Alarm) Wait() bool {
	select {
	case <-a.timer.C:
		return true
	case <-a.closed:
		return false
	}
}

// Close ends Wait.
func (a *Alarm) Close() { close(a.closed) }
