package eventstate

import (
	"sync"
	"time"
)

// Watchdog has Report called for each wait that lasts for Limit. It is set before any event is made, or never.
var Watchdog struct {
	Limit  time.Duration
	Report func(*Event)
}

// TimeWait starts the watchdog's clock, and returns what stops it.
func (e *Event) TimeWait() (stop func() bool) {
	if Watchdog.Limit == 0 {
		return func() bool { return false }
	}
	return time.AfterFunc(Watchdog.Limit, func() { Watchdog.Report(e) }).Stop
}

var timedChannels sync.Map // the events whose TimedDone has a clock running

// TimedDone is Done for the public API. A receive from a channel cannot be seen, so the watchdog assumes a wait from
// the first call until the event ends.
func (e *Event) TimedDone() <-chan struct{} {
	if Watchdog.Limit != 0 && !e.Ended() {
		if _, running := timedChannels.LoadOrStore(e, nil); !running {
			stop := e.TimeWait()
			e.OnStatus(Complete, atEnd(func() {
				stop()
				timedChannels.Delete(e)
			}))
		}
	}
	return e.Done()
}

type atEnd func()

func (fn atEnd) Call(Status, error) { fn() }
