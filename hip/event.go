package hip

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/ipc"
)

// Event marks a place in a stream. Each record starts a new generation, and earlier waits keep the old one.
// An event that was never recorded counts as complete.
type Event struct {
	device *device
	flags  EventFlags
	latest atomic.Pointer[generation] // nil once it is destroyed
	shared *ipc.Event                 // set if other processes may have it
}

// generation is one record. It has a marker, or a place in a capture, or neither if the event was never recorded.
type generation struct {
	marker    *event.Event
	callbacks *callbackSet // those that come before the marker
	captured  *capturePoint
}

// hasEnded reports whether a wait for the record would return at once.
func (g *generation) hasEnded() bool {
	status := g.marker.Status()
	return status == event.Complete || status == event.Failed && !g.callbacks.busyAfterFailure()
}

// EventFlags are the options of an event.
type EventFlags uint

// The flags of an event.
const (
	EventDefault       EventFlags = 0
	EventBlockingSync  EventFlags = 1 // has no effect: every long wait sleeps
	EventDisableTiming EventFlags = 2 // makes a record cheaper
	EventInterprocess  EventFlags = 4 // for [IpcGetEventHandle]; it needs EventDisableTiming
)

var errNoEvent = ErrorInvalidHandle.because("the event was destroyed, or never created")

func (e *Event) generation() (*generation, error) {
	if e != nil {
		if g := e.latest.Load(); g != nil {
			return g, nil
		}
	}
	return nil, errNoEvent
}

// awaited returns the record that a wait is for, which another process may have made.
func (e *Event) awaited() (*generation, error) {
	g, err := e.generation()
	if err != nil || e.shared == nil || g.captured != nil {
		return g, err
	}
	marker, err := e.shared.Latest()
	if err != nil {
		return nil, err
	}
	if marker == g.marker {
		return g, nil
	}
	return &generation{marker: marker}, nil
}

// recorded returns what a query or a wait on the host looks at, which is nil if the event was never recorded.
func (e *Event) recorded() (*generation, error) {
	g, err := e.awaited()
	if err != nil {
		return nil, err
	}
	if g.captured != nil {
		return nil, g.captured.refuse()
	}
	if g.marker == nil {
		return nil, nil
	}
	return g, nil
}

// EventCreate returns an event for the current device's streams.
func EventCreate() (*Event, error) { return current().EventCreateWithFlags(EventDefault) }

// EventCreateWithFlags returns an event for the current device's streams.
func EventCreateWithFlags(flags EventFlags) (*Event, error) {
	return current().EventCreateWithFlags(flags)
}

// EventCreateWithFlags is [EventCreateWithFlags] on d.
func (d Device) EventCreateWithFlags(flags EventFlags) (*Event, error) {
	found, err := d.find()
	if err == nil && flags&^(EventBlockingSync|EventDisableTiming|EventInterprocess) != 0 {
		err = unknownFlags(flags)
	}
	e := &Event{device: found, flags: flags}
	if err == nil && flags&EventInterprocess != 0 {
		err = e.export()
	}
	if err != nil {
		return nil, report("EventCreate", err)
	}
	e.latest.Store(new(generation))
	return e, nil
}

// EventDestroy returns at once. Streams that wait for the event go on doing so.
func EventDestroy(e *Event) error {
	if e == nil || e.latest.Swap(nil) == nil {
		return report("EventDestroy", errNoEvent)
	}
	if e.shared != nil {
		return e.shared.Close()
	}
	return nil
}

// EventRecord makes the event stand for the stream's work so far. Both belong to one device.
func EventRecord(e *Event, stream *Stream) error { return report("EventRecord", e.record(stream)) }

func (e *Event) record(stream *Stream) error {
	if _, err := e.generation(); err != nil {
		return err
	}
	s, err := stream.resolve()
	if err != nil {
		return err
	}
	if s.primary.device != e.device {
		return ErrorInvalidHandle.because("the event is for device %d, and the stream for %d", e.device.ordinal, s.primary.device.ordinal)
	}
	g := new(generation)
	g.captured, err = s.capturePoint()
	if g.captured == nil && err == nil {
		g.marker, err = s.submit(e.newMarker())
		g.callbacks = s.callbacks.set.Load()
	}
	if err != nil {
		return err
	}
	return e.setLatest(g)
}

// newMarker returns the command that stands for a record.
func (e *Event) newMarker() *command.Command {
	if e.flags&EventDisableTiming != 0 {
		return command.Marker()
	}
	return command.Marker().Timed()
}

// setLatest fails if the event has been destroyed.
func (e *Event) setLatest(g *generation) error {
	old, err := e.generation()
	if err == nil {
		err = e.publish(g)
	}
	for err == nil && !e.latest.CompareAndSwap(old, g) {
		old, err = e.generation()
	}
	return err
}

// EventQuery returns nil if the event is complete, and [ErrorNotReady] if it is not.
func EventQuery(e *Event) error {
	g, err := e.recorded()
	if g != nil {
		if !g.hasEnded() {
			return ErrorNotReady
		}
		e.publishEnd(g)
		err = workFailure(g.marker.Err())
	}
	return report("EventQuery", err)
}

// EventSynchronize waits for the event's latest record.
func EventSynchronize(e *Event) error {
	g, err := e.recorded()
	if g != nil {
		if err = waitForEvent(g.marker); err != nil {
			g.callbacks.waitAfterFailure()
		}
		e.publishEnd(g)
	}
	return report("EventSynchronize", err)
}

// EventElapsedTime returns the milliseconds from start to stop. It returns [ErrorInvalidHandle] unless both were
// recorded with timing on one device, and [ErrorNotReady] unless both are complete.
func EventElapsedTime(start, stop *Event) (float32, error) {
	const call = "EventElapsedTime"
	var records [2]*generation
	for i, e := range []*Event{start, stop} {
		var err error
		switch records[i], err = e.recorded(); {
		case err != nil:
			return 0, report(call, err)
		case records[i] == nil:
			return 0, report(call, ErrorInvalidHandle.because("an event was never recorded"))
		case e.flags&EventDisableTiming != 0:
			return 0, report(call, ErrorInvalidHandle.because("an event has EventDisableTiming"))
		case e.device != start.device:
			return 0, report(call, ErrorInvalidHandle.because("the events belong to different devices"))
		}
	}
	var times [2]time.Time
	for i, g := range records {
		if !g.hasEnded() {
			return 0, ErrorNotReady
		}
		profile, err := g.marker.Profile()
		if err != nil {
			return 0, report(call, workFailure(err))
		}
		times[i] = profile.End
	}
	return float32(times[1].Sub(times[0]).Seconds() * 1000), nil
}

// StreamWaitEvent makes the stream's later work wait for the event's latest record, which may be on any device.
// flags must be 0.
func StreamWaitEvent(stream *Stream, e *Event, flags uint) error {
	return report("StreamWaitEvent", streamWaitEvent(stream, e, flags))
}

func streamWaitEvent(stream *Stream, e *Event, flags uint) error {
	s, err := stream.resolve()
	if err != nil {
		return err
	}
	g, err := e.awaited()
	switch {
	case err != nil:
	case flags != 0:
		err = unknownFlags(flags)
	case g.captured != nil:
		err = s.joinCapture(g.captured)
	case g.marker == nil:
	case s.capture.Load() != nil:
		err = s.invalidateCapture(ErrorStreamCaptureIsolation.because("the event was recorded outside the capture"))
	default:
		s.callbacks.include(g.callbacks)
		_, err = s.submit(command.Marker().After(g.marker))
	}
	return err
}

// Event returns the latest record as gpuq's own event, for wait lists, Done and OnStatus. A later record does
// not change the result. For an event that was never recorded it is complete.
func (e *Event) Event() (*event.Event, error) {
	switch g, err := e.recorded(); {
	case err != nil:
		return nil, report("Event", err)
	case g == nil:
		return completed(), nil
	default:
		return g.marker, nil
	}
}

var completed = sync.OnceValue(func() *event.Event {
	user := event.NewUser()
	_ = user.Complete() // only a second time fails
	return user.Event
})
