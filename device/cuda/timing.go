package cuda

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
)

// timers are the events around a stream's timed operations.
type timers struct {
	running fifo.List[timer] // of the operations that Resolve has yet to be called for, oldest first
	spare   []timer
}

type timer struct {
	start, end uintptr   // CUevents
	line       *progress // holds the stamps that stand in for them, if it is set
	instant    bool      // only start is recorded
	submitted  time.Time
}

func (t *timers) destroy() {
	for _, timer := range append(t.spare, t.running.Items()...) {
		if timer.line == nil {
			cu.eventDestroy.Call(timer.start)
			cu.eventDestroy.Call(timer.end)
		}
	}
}

func (s *stream) newTimer() (t timer, err error) {
	if last := len(s.timers.spare) - 1; last >= 0 {
		t, s.timers.spare = s.timers.spare[last], s.timers.spare[:last]
		return t, nil
	}
	if t.start, err = getInContext[uintptr](s.device, cu.eventCreate, 0); err != nil {
		return t, err
	}
	if t.end, err = getInContext[uintptr](s.device, cu.eventCreate, 0); err != nil {
		_ = s.device.callInContext(cu.eventDestroy, t.start) // the first failure is the one to report
	}
	return t, err
}

// timed executes op between two events, for its times.
func (s *stream) timed(op *hal.Op) error {
	t, err := s.newTimer()
	if err != nil {
		return err
	}
	t.submitted, t.instant = hostclock.Now(), op.Verb == hal.VerbNop
	if err = s.call(cu.eventRecord, t.start, s.handle); err == nil {
		err = s.execute(op)
	}
	if err != nil {
		s.timers.spare = append(s.timers.spare, t)
		return err
	}
	s.timers.running.Push(t)
	if !t.instant {
		_ = s.call(cu.eventRecord, t.end, s.handle) // the operation has been accepted; Resolve reports this
	}
	return nil
}

func (s *stream) Resolve(timing *hal.Timing) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.timers.running.Items()[0]
	s.timers.running.Drop(1)
	if t.line != nil {
		defer s.device.progress.put(t.line)
		return s.device.clock.resolve(&t, timing)
	}
	defer func() { s.timers.spare = append(s.timers.spare, t) }()
	return s.device.inContext(func() error { return s.device.clock.resolve(&t, timing) })
}

// clock turns events into the host's time. The driver gives only the time between two events, so the clock keeps
// one, the anchor, whose time on the host it knows.
type clock struct {
	mu     sync.Mutex
	anchor uintptr
	at     time.Time // when the anchor was reached

	// These serve stamps.go.
	reading  uint64       // of the GPU's timer at the anchor
	pairedAt atomic.Int64 // when that was last measured
	pairing  atomic.Bool  // a goroutine is measuring it
}

// calibrate records the anchor and notes when it is reached. The context is current. It makes a stream for the
// purpose, because the null stream would wait for other libraries' work, and spoil a capture of theirs.
func (c *clock) calibrate() error {
	stream, err := get[uintptr](cu.streamCreateWithPriority, streamNonBlocking, 0)
	if err != nil {
		return err
	}
	defer cu.streamDestroy.Call(stream)
	if c.anchor == 0 { // an Open that failed may have left one
		if c.anchor, err = get[uintptr](cu.eventCreate, 0); err != nil {
			return err
		}
	}
	for range 3 { // the first round trips are slow
		if err := check(cu.eventRecord.Call(c.anchor, stream)); err != nil {
			return err
		}
		if err := check(cu.eventSynchronize.Call(c.anchor)); err != nil {
			return err
		}
		c.at = hostclock.Now()
	}
	return nil
}

func elapsed(from, to uintptr) (time.Duration, error) {
	milliseconds, err := get[float32](cu.eventElapsedTime, from, to)
	return time.Duration(float64(milliseconds) * float64(time.Millisecond)), err
}

// measure returns how long after the anchor a timer started, and for how long it ran.
func (c *clock) measure(t *timer) (sinceAnchor, duration time.Duration, err error) {
	if t.line != nil {
		start, duration := t.line.stamps()
		return time.Duration(start - c.reading), duration, nil
	}
	if sinceAnchor, err = elapsed(c.anchor, t.start); err == nil && !t.instant {
		duration, err = elapsed(t.start, t.end)
	}
	return sinceAnchor, duration, err
}

func (c *clock) resolve(t *timer, timing *hal.Timing) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sinceAnchor, duration, err := c.measure(t)
	if err != nil {
		return err
	}
	// The clocks drift. An operation began after it was submitted and has ended by now, which corrects them
	// without another round trip.
	start := c.at.Add(sinceAnchor)
	if latest := hostclock.Now().Add(-duration); start.After(latest) {
		start = latest
	}
	if start.Before(t.submitted) {
		start = t.submitted
	}
	c.at = start.Add(-sinceAnchor)
	if t.line == nil && sinceAnchor > 100*time.Millisecond {
		// The driver's float32 loses precision with distance, so the timer's first event becomes the anchor.
		c.anchor, t.start, c.at, c.reading = t.start, c.anchor, start, c.reading+uint64(sinceAnchor)
	}
	timing.Start, timing.End = start, start.Add(duration)
	return nil
}
