package hostqueue

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

const (
	// fastPeriod is the flusher's period while any queue gathers launches. The kernel adds some 50 µs to it.
	fastPeriod = 15 * time.Microsecond
	// crowdedPeriod stands in for that in a crowd, where a request takes longer anyway, and each round takes cache lines from
	// hundreds of queues.
	crowdedPeriod = 200 * time.Microsecond
	// tick is its period otherwise, and how long a queue must be quiet before it is left to its watchers.
	tick = time.Millisecond
	// An enqueuer whose gaps are shorter than busyGap mostly adds markers and retires for itself, and is slowed by
	// meeting the flusher at the lock. So the flusher comes to its queue only once in busyTicks.
	busyGap, busyTicks = tick / 8, 8
	// lingerTicks is how long the flusher stays with nothing to do, so that a steady caller need not start it again.
	lingerTicks = 20
)

// flusher is why progress needs no flush. It is one goroutine for each busy device, which submits gathered launches
// that nobody added to, sends held ones on, retries streams that were full, and hands queues that have gone quiet to their watchers.
type flusher struct {
	device   *resource.Device
	combiner hal.Combiner // nil unless the device's streams hold operations
	crowd    crowd
	lastHold atomic.Int64 // a reading of the clock

	fast atomic.Bool // its period is fastPeriod
	wake chan struct{}

	mu      sync.Mutex
	added   []*scheduler // the queues that have registered since its last round
	running bool
}

var flushers = struct {
	sync.Mutex
	byDevice map[*resource.Device]*flusher
}{byDevice: map[*resource.Device]*flusher{}}

// flusherLink ties a queue to its device's flusher.
type flusherLink struct {
	*flusher
	registered bool // the flusher will come to this queue
}

func (l *flusherLink) init(d *resource.Device) {
	flushers.Lock()
	defer flushers.Unlock()
	if flushers.byDevice[d] == nil {
		f := &flusher{device: d, wake: make(chan struct{}, 1)}
		f.combiner, _ = d.Native.(hal.Combiner)
		f.crowd.flusher, flushers.byDevice[d] = f, f
	}
	l.flusher = flushers.byDevice[d]
	l.crowd.procs.Store(int32(spinwait.Procs()))
}

// registerWithFlusher makes sure that the flusher comes by, if the queue needs it.
func (s *scheduler) registerWithFlusher() {
	if !s.flusher.registered && s.needsFlusher() {
		s.flusher.registered = true
		s.flusher.add(s)
	}
}

// needsFlusher reports whether any command could be forgotten: one that is not submitted, or not watched.
func (s *scheduler) needsFlusher() bool {
	for _, qs := range s.streams.all() {
		if qs.batch.state != empty || qs.ahead != nil || max(qs.watch.through, qs.timeline.retired) < qs.timeline.placed {
			return true
		}
	}
	return false
}

// add starts the flusher if it is not running.
func (f *flusher) add(queues ...*scheduler) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.added = append(f.added, queues...)
	if !f.running {
		f.running = true
		go f.run()
	}
}

// hurry switches the flusher to its fast period, after a queue has begun to gather.
func (f *flusher) hurry() {
	if !f.fast.Load() {
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

func (f *flusher) isHolding() bool { return f.combiner != nil && f.combiner.Holding() }

// noteHold has the flusher send held operations on, if no more follow soon after the given time.
func (f *flusher) noteHold(now int64) {
	f.lastHold.Store(now)
	if !f.fast.Load() {
		f.add()
		f.hurry()
	}
}

// flushHeld leaves for the flusher's next round what a stream cannot take now.
func (f *flusher) flushHeld() {
	for sent := true; sent && f.isHolding(); {
		_ = f.device.RecordIfLost(f.device.WithMemory(func() (err error) { // any other failure is tried again
			sent, err = f.combiner.Flush()
			return err
		}))
	}
}

func (f *flusher) run() {
	timer := time.NewTimer(tick)
	defer timer.Stop()
	var queues []*scheduler
	var lastTick time.Duration
	for idleRounds, ticks := 0, 0; ; {
		f.mu.Lock()
		queues = append(queues, f.added...)
		clear(f.added)
		f.added = f.added[:0]
		idleRounds++
		if len(queues) > 0 || f.isHolding() {
			idleRounds = 0
		} else if idleRounds > lingerTicks {
			f.running = false
			f.mu.Unlock()
			return
		}
		f.mu.Unlock()

		now, fast := spinwait.Now(), false
		ticked := now-lastTick >= tick
		if ticked {
			lastTick, ticks = now, ticks+1
		}
		oneProcessor := f.crowd.procs.Load() == 1
		if f.isHolding() {
			fast = true
			if f.crowd.isCrowded() {
				f.crowd.expectSubmitter()
			} else if oneProcessor || now-time.Duration(f.lastHold.Load()) > backToBack {
				f.flushHeld()
			}
		}
		queues = slices.DeleteFunc(queues, func(s *scheduler) bool {
			fast = fast || s.gather.gatheredWithin(tick, now)
			due := ticked && (s.gather.quietFor(now) > busyGap || ticks%busyTicks == 0)
			return (due || s.gather.overdue(now)) && s.flushIfDue(now)
		})

		fast = fast && !oneProcessor // a nap would keep the processor from the enqueuer
		switch wasFast := f.fast.Swap(fast); {
		case fast && f.crowd.isCrowded():
			spinwait.Nap(crowdedPeriod)
		case fast:
			spinwait.Nap(fastPeriod)
		case wasFast: // a queue that began to gather during this round saw no need to wake the flusher, so look again
		default:
			timer.Reset(tick)
			select {
			case <-timer.C:
			case <-f.wake:
			}
		}
	}
}

// flushIfDue is the flusher's visit to a queue. It reports whether the queue needs no more visits.
func (s *scheduler) flushIfDue(now time.Duration) (done bool) {
	if !s.mu.TryLock() {
		return false
	}
	defer s.unlock()
	switch {
	case s.gather.isThrottled() && s.streams.first().batch.state != streamFull:
		s.flusher.registered = false // the enqueuer that waits for room registers the queue again
	case s.isTended(): // a call of the driver from here would hold up the borrower, who makes all the others
	case s.gather.quietFor(now) >= tick:
		for _, qs := range s.streams.all() {
			qs.watch.lazilyThrough(qs.timeline.placed)
		}
		s.markAll(tap.Pause)
		s.advance()
		s.flusher.registered = s.needsFlusher()
	case s.gather.overdue(now):
		s.markAll(tap.Pause)
	case !s.gather.isGathering() || s.outOfOrder:
		// An enqueuer that never pauses must not keep its submitted work from retiring.
		for _, qs := range s.streams.all() {
			if qs.batch.state == empty {
				qs.markLast(tap.Pause)
			}
		}
		s.advance()
	}
	return !s.flusher.registered
}
