package hostqueue

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// A device is crowded while more goroutines have lately begun to wait for it than there are processors. Spinning and direct
// dispatch, which give a lone caller the least latency, then only take time from the others. So waiters sleep, a few
// submitters put many queues' requests into each submission, and a shared queue collects requests while the device is busy.
const (
	minCrowd      = 4
	maxSubmitters = 4 // more mostly wait for each other inside the driver

	// Waiters are counted for one or two periods of 2^23 ns, so that those who wait for long work make no crowd.
	periodShift = 23
)

// crowd is the state that a device's queues share for that.
type crowd struct {
	flusher *flusher
	procs   atomic.Int32

	waiters [2]atomic.Uint64 // for even and odd periods: the period's number, and below it the count
	crowded atomic.Bool

	submitters, idleSubmitters atomic.Int32
	wanted                     atomic.Bool // something has been held for an idle submitter
}

func (c *crowd) isCrowded() bool { return c != nil && c.crowded.Load() }

func (c *crowd) hasProcessorsToSpare() bool { return c != nil && c.procs.Load() >= 4 }

// takeTurn is for a waiter that has been woken. Go runs goroutines that wake each other ahead of those that have yielded or were
// preempted, and on few processors they would keep those out for many rounds. So there, all yield.
func (c *crowd) takeTurn() {
	if !c.hasProcessorsToSpare() {
		runtime.Gosched()
	}
}

// enter counts a waiter, until leave is called with its result.
func (c *crowd) enter() (period uint32) {
	if c == nil {
		return 0
	}
	period = uint32(spinwait.Now() >> periodShift)
	var count uint32
	for word := &c.waiters[period%2]; ; {
		old := word.Load()
		if count = countIn(old, period) + 1; word.CompareAndSwap(old, uint64(period)<<32|uint64(count)) {
			break
		}
	}
	count += countIn(c.waiters[(period-1)%2].Load(), period-1)
	limit, was := uint32(max(c.procs.Load(), minCrowd)), c.crowded.Load()
	if is := count > limit || was && count > limit/2; is != was {
		c.crowded.Store(is)
	}
	return period
}

func (c *crowd) leave(period uint32) {
	for c != nil {
		word := &c.waiters[period%2]
		if old := word.Load(); countIn(old, period) == 0 || word.CompareAndSwap(old, old-1) {
			return
		}
	}
}

func countIn(word uint64, period uint32) uint32 {
	if uint32(word>>32) != period {
		return 0
	}
	return uint32(word)
}

// expectSubmitter makes sure that one comes for what is held. Until a submission is full, a second would only make them smaller.
func (c *crowd) expectSubmitter() {
	c.startSubmitter(1)
	if !c.wanted.Load() {
		c.wanted.Store(true)
	}
}

// needSubmitter is expectSubmitter for a full submission. If all are busy, it starts another.
func (c *crowd) needSubmitter() {
	if c.idleSubmitters.Load() == 0 {
		c.startSubmitter(min(max(c.procs.Load()/4, 1), maxSubmitters))
	}
	c.wanted.Store(true)
}

// startSubmitter does nothing if there are so many already. A submitter spins for a moment before it ends, because waking
// a thread takes longer than a submission.
func (c *crowd) startSubmitter(limit int32) {
	const linger = 100 * time.Microsecond
	n := c.submitters.Load()
	if n >= limit || !c.submitters.CompareAndSwap(n, n+1) {
		return
	}
	c.idleSubmitters.Add(1)
	go func() {
		for wanted := true; wanted; {
			c.idleSubmitters.Add(-1)
			c.flusher.flushHeld()
			if c.idleSubmitters.Add(1) > 1 { // one is enough to wait
				break
			}
			wanted = spinwait.Spin(linger, linger, func() bool { return c.wanted.Load() && c.wanted.Swap(false) })
		}
		c.idleSubmitters.Add(-1)
		c.submitters.Add(-1) // the flusher comes for what has been held at the last moment
	}()
}

// submitInCrowd sends a batch that is due, or leaves it to grow while the device has enough of the stream's work.
func (s *scheduler) submitInCrowd(qs *queueStream) {
	const enough = 2 // batches: one that runs, and one that hides the delay until the next is submitted
	inFlight := qs.timeline.markers.Len()
	if (inFlight >= enough || s.requests.moreFollow) && qs.batch.len() < minBatch {
		qs.watch.promptlyThrough(qs.timeline.accepted) // the watcher dispatches after each marker
		return
	}
	qs.batch.mergeMarkers()
	result := hal.NotHeld
	if inFlight == 0 && !s.outOfOrder {
		result = s.holdAll(qs, hal.Sharer.HoldRequest)
	} else if qs.batch.len() >= minBatch/2 {
		result = s.holdAll(qs, hal.Sharer.Hold)
	}
	switch result {
	case hal.NotHeld:
		s.submit(qs)
	case hal.HeldOpen:
		s.crowd.expectSubmitter()
	case hal.HeldFull:
		s.crowd.needSubmitter()
	}
}

// soleMarker returns n's stream, retained, if the next thing that it reaches is n, and nobody else watches it.
func (s *scheduler) soleMarker(n *cmdstate.Node) *queueStream {
	if n.Phase() != cmdstate.OnStream {
		return nil
	}
	if qs := s.streams.of(n); qs.timeline.nextMarker() == n.Point && !qs.watch.hasWatcher() && s.retainStreams() {
		return qs
	}
	return nil
}

// dozeOn waits for a stream from soleMarker, and retires it. That saves the crowd a watcher for each request.
func (s *scheduler) dozeOn(ctx context.Context, qs *queueStream, point uint64) {
	qs.stream.Doze(point, ctx.Done())
	prefetch.ToWrite(prefetch.One(s)) // it has most likely woken on another core
	prefetch.ToWrite(prefetch.One(qs))
	s.releaseStreams()
	s.mu.Lock()
	defer s.unlock()
	prefetch.ToWrite(qs.batch.ops.Room(min(qs.timeline.commands.Len(), prefetchAtOnce) + 1)) // the next request is likely to be as long
	s.advance()
}
