package cuda

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// progress is one cache line of pinned memory, in which the GPU reports how far a stream has come.
type progress struct {
	timeline atomic.Uint64 // the point of the last Signal that was a write
	calls    atomic.Uint64 // a value of stream.calls that the GPU has passed
	_        [48]byte
}

// progressPool hands out the lines. It never frees them: cuMemFreeHost waits for the whole device, and a thousand
// streams take 64 KiB.
type progressPool struct {
	mu   sync.Mutex
	free []*progress
}

func (p *progressPool) get(d *device) (*progress, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.free) == 0 {
		const count = 1024
		p.mu.Unlock() // pinning may wait for running kernels, and a queue that adds a stream needs the lock
		slab, err := d.Alloc(hal.PinnedMemory, count*uint64(unsafe.Sizeof(progress{})))
		p.mu.Lock()
		if err != nil {
			return nil, err
		}
		lines := (*[count]progress)(unsafe.Pointer(&slab.Bytes()[0]))
		for i := range lines {
			p.free = append(p.free, &lines[i])
		}
	}
	w := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	w.timeline.Store(0)
	w.calls.Store(0)
	return w, nil
}

func (p *progressPool) put(w *progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.free = append(p.free, w)
}

// pipelineSignals is how many Signals after a long copy are events. A write to the timeline word between such a copy
// and a kernel keeps them from overlapping other streams' work, and an event does not.
const pipelineSignals = 4

// signal raises the timeline to point. For a point that the host polls, one cuStreamWriteValue64 is the quickest way:
// cuStreamBatchMemOp is slower, and so is polling an event or the stream. It also stands in if an event fails.
func (s *stream) signal(point uint64, forStreams bool) error {
	if s.output.pending {
		if err := s.flushOutputAt(point); err != nil {
			return err
		}
	}
	asEvent := forStreams || s.eventsDue > 0
	s.eventsDue = max(s.eventsDue-1, 0)
	if !asEvent || s.signalByEvent(point) != nil {
		if err := s.call(cu.streamWriteValue64, s.handle, addressOf(&s.progress.timeline), uintptr(point), 0); err != nil {
			return err
		}
	}
	s.noteSignaled(point)
	return nil
}

// noteSignaled is called when the stream has taken a Signal.
func (s *stream) noteSignaled(point uint64) {
	s.endsWith, s.signaled = point, point
	s.endPollingAt(point)
}

func (s *stream) waitFor(other *stream, point uint64) error {
	if other.progress.timeline.Load() >= point {
		return nil
	}
	if done, err := s.waitForEvent(&other.eventSignals, point); done {
		return err
	}
	return s.call(cu.streamWaitValue64, s.handle, addressOf(&other.progress.timeline), uintptr(point), waitAtLeast)
}

// executed returns the last point that the GPU has reached. Unlike Reached, it does not wait for printf's output.
func (s *stream) executed() uint64 {
	return s.eventSignals.reached(s.device, s.progress.timeline.Load())
}

// knownReached is a lower bound on executed that takes no call of the driver.
func (s *stream) knownReached() uint64 {
	return max(s.progress.timeline.Load(), s.eventSignals.lastReached.Load())
}

func (s *stream) Reached() uint64 {
	point := s.output.limit(s.executed())
	afterGPU()
	return point
}

// An interrupt takes up to a quarter of a millisecond to wake a waiter, so Wait polls for the first pollFor. It naps
// between polls for 1/napShare of the time that it has waited, which bounds its lateness by the same share.
const (
	pollFor  = 32 * time.Millisecond
	napShare = 256
)

// Wait polls, and asks the driver for a fault every millisecond. A long wait sleeps in the driver if it can.
func (s *stream) Wait(point uint64) error {
	var outage hal.Outage
	s.Hurry(point)
	start := spinwait.Now()
	for checked := start; s.Reached() < point; {
		now := spinwait.Now()
		if now-start >= pollFor && s.executed() < point && s.sleepIfLast(point) {
			continue
		}
		if now-checked >= time.Millisecond {
			if err := outage.Filter(s.obstacle(point)); err != nil {
				return err
			}
			checked = now
		}
		spinwait.Nap(min((now-start)/napShare+time.Microsecond, 2*time.Millisecond))
	}
	return nil
}

// obstacle returns what keeps the stream from reaching point, or nil if it is only busy.
func (s *stream) obstacle(point uint64) error {
	if err := s.settle(point); err != nil {
		return err
	}
	running := s
	if last := s.carried.Load(); last != nil && s.knownReached() < last.point {
		running = last.carrier
	}
	switch err := s.device.callInContext(cu.streamQuery, running.handle); {
	case errors.Is(err, notReady):
		return nil
	case err == nil && running == s && s.executed() < point:
		return errors.New("a stream has ended its work, but the driver does not report its last event")
	default:
		return err
	}
}

// sleepIfLast sleeps until the GPU's interrupt, and reports whether it did. That takes an event, which can only be
// recorded at the end of the stream, so it is possible only if nothing follows the Signal of point. If a call fails,
// polling does as well, and finds out whether there is a fault.
func (s *stream) sleepIfLast(point uint64) bool {
	s.mu.Lock()
	if s.endsWith != point || s.lent || s.group.Load() != nil {
		s.mu.Unlock()
		return false
	}
	var err error
	if s.wakeEvent == 0 {
		s.wakeEvent, err = getInContext[uintptr](s.device, cu.eventCreate, eventBlockingSync|eventDisableTiming)
	}
	if err == nil {
		err = s.device.inContext(func() error { return s.call(cu.eventRecord, s.wakeEvent, s.handle) })
	}
	event := s.wakeEvent
	s.mu.Unlock()
	return err == nil && s.device.callInContext(cu.eventSynchronize, event) == nil
}
