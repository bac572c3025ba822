package event

import (
	"context"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
)

// Event is the status of one command, or of a [User] event. It is safe for concurrent use, needs no closing, and
// stays valid after its queue and context are closed.
type Event eventstate.Event

func (e *Event) core() *eventstate.Event { return (*eventstate.Event)(e) }

// Status returns the current status, without blocking.
func (e *Event) Status() Status { return Status(e.core().Poll()) }

// Kind returns the name of the constructor that made the event's command, such as "Launch" or "Read". It is "Marker" for
// the event of an Enqueue of several commands, and "User" for a [User] event.
func (e *Event) Kind() string {
	if owner := e.core().Owner(); owner != nil {
		return owner.KindName()
	}
	return "User"
}

// Err returns why the event failed, or nil if it has not.
func (e *Event) Err() error {
	e.core().Poll()
	return e.core().Err()
}

// Done returns a channel that is closed when the event is Complete or Failed.
func (e *Event) Done() <-chan struct{} { return e.core().TimedDone() }

// Wait blocks until the event ends, and returns [Event.Err]. If ctx ends first it returns ctx.Err(), and the work
// goes on. Given the context of a host function that the event depends on, it returns hostqueue.ErrDeadlock.
func (e *Event) Wait(ctx context.Context) error { return e.core().Wait(ctx) }

// OnStatus has fn called exactly once, even if it is registered late: with (s, nil) if s is reached, and
// otherwise with (Failed, err). Registering for Failed is the same as for Complete.
//
// One event's callbacks run one after another, lowest status first among those that are due. They run on a
// goroutine of their own with no lock held, so they may block and use any part of gpuq. Nothing waits for them.
// A panic in one ends the program. OnStatus panics if fn is nil or s is not a status.
func (e *Event) OnStatus(s Status, fn func(Status, error)) {
	if fn == nil {
		panic("gpuq: OnStatus with a nil callback")
	}
	if s < Created || s > Failed {
		panic("gpuq: OnStatus with " + s.String())
	}
	e.core().OnStatus(eventstate.Status(s), callback(fn))
}

type callback func(Status, error)

func (fn callback) Call(reached eventstate.Status, err error) { fn(Status(reached), err) }
