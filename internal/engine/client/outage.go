package client

import (
	"errors"
	"time"

	"github.com/gridrig/gridrig/internal/core/grid"
	"github.com/gridrig/gridrig/internal/daemon/pace"
	"github.com/gridrig/gridrig/internal/daemon/stream"
)

// outage is a time in which a client could not reach its LGM, on the client's clock.
type outage struct {
	From float64 // when the stream broke or, if it fell Silent, when the LGM was last heard
	To   float64 // when the LGM answered again; not yet known while it lasts

	Silent    bool // it was frozen or cut off, or its host is gone; otherwise its process ended
	Restarted bool // it came back as a new process
}

// newOutage describes the outage that has just ended a stream with err.
func newOutage(clock *pace.Clock, err error, lastHeard time.Time) outage {
	if errors.Is(err, stream.ErrSilent) {
		return outage{From: clock.At(lastHeard), Silent: true}
	}
	return outage{From: clock.Now()}
}

func (o outage) began(lgm string) grid.Event {
	e := grid.Event{Time: o.From, Node: lgm, Kind: grid.Unreachable}
	if o.Silent {
		e.Detail = grid.Silent
	}
	return e
}

func (o outage) ended(lgm string) grid.Event {
	e := grid.Event{Time: o.To, Node: lgm, Kind: grid.Reachable}
	if o.Restarted {
		e.Detail = grid.Restarted
	}
	return e
}
