package pace

import (
	"context"
	"time"
)

// Sleeper lets one goroutine sleep to absolute deadlines until a context ends.
type Sleeper struct {
	ctx   context.Context
	alarm *Alarm
}

// NewSleeper returns a Sleeper, which frees its timer when ctx ends.
func NewSleeper(ctx context.Context) (*Sleeper, error) {
	alarm, err := NewAlarm()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, alarm.Close)
	return &Sleeper{ctx: ctx, alarm: alarm}, nil
}

// Until returns true at the given time, or false as soon as the context ends.
func (s *Sleeper) Until(at time.Time) bool {
	for time.Until(at) > 0 {
		s.alarm.Set(at)
		if !s.alarm.Wait() {
			return false
		}
	}
	return s.ctx.Err() == nil
}
