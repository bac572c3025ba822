package eventstate

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// listeners is everybody who waits for an event. Most events have none, so it is made on demand.
//
// A listener adds itself and then reads the status. A change of status writes it and then looks for listeners. So at
// least one of the two sees the other, and an event with no listeners changes without a lock.
type listeners struct {
	interest atomic.Uint32

	mu            sync.Mutex
	begun         chan struct{} // set while somebody waits for the status to leave Created
	done          chan struct{}
	hostWaiters   []Step // run when the event ends
	deviceWaiters []Step // run when the device can wait for the event, or when it ends
	callbacks     callbackList
	calling       bool // a goroutine is calling the callbacks, or is about to
	atEnd         StepRoom
}

// Interest says what kinds of listener an event has had.
type Interest uint32

// The kinds of listener.
const (
	OnHost   Interest = 1 << iota // it wants to hear of the end
	OnDevice                      // it is a command that can wait on the device instead, once there is a point to wait for
)

// Interest returns what kinds of listener the event has had.
func (e *Event) Interest() Interest {
	if l := e.listeners.Load(); l != nil {
		return Interest(l.interest.Load())
	}
	return 0
}

// listen returns the event's listeners, locked.
func (e *Event) listen(kind Interest) *listeners {
	l := e.listeners.Load()
	if l == nil {
		e.listeners.CompareAndSwap(nil, new(listeners))
		l = e.listeners.Load()
	}
	l.interest.Or(uint32(kind))
	l.mu.Lock()
	return l
}

// Watch asks the owner to notice the end promptly, and returns what must run next.
func (e *Event) Watch() []Step {
	if !e.underway() {
		return nil
	}
	return e.owner.Watch()
}

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done returns a channel that is closed when the event has ended.
func (e *Event) Done() <-chan struct{} {
	if e.Ended() {
		return closedChannel
	}
	done, first := e.DoneUnwatched()
	if first {
		Run(e.Watch())
	}
	return done
}

// DoneUnwatched is Done for the event's owner, which must watch it. It also reports whether the channel is new.
func (e *Event) DoneUnwatched() (done <-chan struct{}, first bool) {
	l := e.listen(OnHost)
	defer l.mu.Unlock()
	if first = l.done == nil; first {
		l.done = closedChannel
		if !e.Ended() {
			l.done = make(chan struct{})
		}
	}
	return l.done, first
}

// HasChannel reports whether Done has been called. If so, the owner has been asked to watch the event already.
func (e *Event) HasChannel() bool {
	l := e.listeners.Load()
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.done != nil
}

// begun returns a channel that is closed when the status has left Created.
func (e *Event) begun() <-chan struct{} {
	l := e.listen(OnHost)
	defer l.mu.Unlock()
	if e.Status() != Created {
		return closedChannel
	}
	if l.begun == nil {
		l.begun = make(chan struct{})
	}
	return l.begun
}

// begin wakes those who wait for the status to leave Created. It needs l.mu.
func (l *listeners) begin() {
	if l.begun != nil {
		close(l.begun)
		l.begun = nil
	}
}

// ExpectWaiter allocates what AddWaiter would, and returns list with that memory.
func (e *Event) ExpectWaiter(list prefetch.List) prefetch.List {
	l := e.listen(0)
	defer l.mu.Unlock()
	l.hostWaiters = slices.Grow(l.hostWaiters, 1)
	return prefetch.Add(prefetch.Add(list, prefetch.One(l)), l.hostWaiters[:cap(l.hostWaiters)])
}

// AddWaiter has step run when the event ends. A waiter OnDevice runs at [Event.TakeDeviceWaiters] instead, if that
// comes first. AddWaiter returns false, and keeps nothing, if the event has ended. It does not tell the event's owner,
// whose lock the caller may hold.
func (e *Event) AddWaiter(kind Interest, step Step) bool {
	l := e.listen(kind)
	defer l.mu.Unlock()
	if e.Ended() {
		return false
	}
	list := &l.hostWaiters
	if kind == OnDevice {
		list = &l.deviceWaiters
	}
	if n := len(*list); n >= 64 && n == cap(*list) {
		// Cancelled commands would otherwise pile up behind an event that never ends.
		live := slices.DeleteFunc(*list, isObsolete)
		*list = slices.Grow(live, len(live))
	}
	*list = append(*list, step)
	return true
}

// TakeDeviceWaiters moves the waiters OnDevice to steps.
func (e *Event) TakeDeviceWaiters(steps []Step) []Step {
	l := e.listeners.Load()
	if l == nil {
		return steps
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	steps, l.deviceWaiters = append(steps, l.deviceWaiters...), nil
	return steps
}

func (l *listeners) end(e *Event, steps []Step) []Step {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begin()
	if l.done != nil && l.done != closedChannel {
		close(l.done)
	}
	steps = append(append(steps, l.deviceWaiters...), l.hostWaiters...)
	l.deviceWaiters, l.hostWaiters = nil, nil
	if l.needsCaller(e) {
		steps = l.atEnd.Append(steps, (*caller)(e))
	}
	return steps
}
