package hostqueue

import (
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

const (
	// backToBack is the longest gap between two Enqueues of a burst: a few launches' worth.
	backToBack = 20 * time.Microsecond
	// maxGatherTime bounds how long a gathered launch waits while the burst goes on.
	maxGatherTime = 400 * time.Microsecond

	// A burst's first submissions have firstRamp launches, twice that, and so on up to lastRamp, so that the device
	// has work while the rest are gathered.
	firstRamp, lastRamp = 8, 32
	// A burst of up to wholeBurst Enqueues whose end was needed is expected to come again, and is then gathered whole.
	wholeBurst = 64
	// A batch is full at maxBatch commands. From minBatch on it is cut where its first operation comes round again, so
	// that a loop's batches all have one shape, which a back end can cache.
	minBatch, maxBatch = 96, 256

	// clockEvery is how many Enqueues share one reading of the clock while launches are gathered. A reading for each
	// is a measurable part of a launch's cost.
	clockEvery = 4
)

// gatherPolicy decides whether launches are submitted now, or wait for more. One submission of many launches costs
// far less than many of one, but a lone launch must not wait for others that never come. So the first launch of a
// burst goes out at once, unless the last burst was a long one, and those that follow it back to back are gathered.
//
// The policy sees only times and counts.
type gatherPolicy struct {
	mode  gatherMode
	clock func() time.Duration

	oneProcessor bool // the flusher cannot run while the enqueuer does
	shun         shun

	state    burstState
	enqueues int // in this burst so far
	neededAt int // the count of those when the host or another stream last waited for one
	rampSize int // while ramping: the launches that the next submission waits for

	// The flusher reads these without the queue's lock. The first three are readings of clock.
	lastEnqueue    atomic.Int64
	gatheringSince atomic.Int64 // 0 while nothing is gathered
	lastGathering  atomic.Int64 // the last value of gatheringSince that was not 0
	throttled      atomic.Int32 // enqueuers that wait for room, and will add to the open batch afterwards
}

// gatherMode is fixed when a queue is made.
type gatherMode uint8

const (
	// neverGather submits each Enqueue's work at once. Bursts are still tracked, for the placing of markers.
	neverGather gatherMode = iota
	gatherBursts
	// signalEach is for a device that runs in this process, where signals are free, so nothing is gathered. Enqueue
	// reads the clock only so that the flusher can tell when the queue is idle.
	signalEach
)

func gatherModeFor(device *hal.Info, c *config) gatherMode {
	switch {
	case device.InProcess:
		return signalEach
	case device.Batches && !c.synchronous && !c.worker:
		return gatherBursts
	}
	return neverGather
}

// burstState moves from idle through ramping to steady. An observation leads back to idle, and a pause starts the
// ramp again.
type burstState uint8

const (
	idle    burstState = iota // no burst is under way
	awaited                   // the same, and the last burst ended with a wait for one of its commands
	ramping                   // submissions are small, and double in size
	steady                    // launches are gathered until their batch is full
)

// arrival is what the policy makes of one Enqueue. It is passed down for the length of that call.
type arrival struct {
	gathers    bool // its launches may wait for more
	afterPause bool // it came after a gap, and has put no command on a stream yet
	roundTrip  bool // the last Enqueue was alone in its burst and was awaited, so this one is likely to be too
}

// takePause reports true once, for the first command that an Enqueue after a pause puts on a stream.
func (a *arrival) takePause() bool {
	if a == nil || !a.afterPause {
		return false
	}
	a.afterPause = false
	return true
}

func (g *gatherPolicy) init(mode gatherMode, clock func() time.Duration) {
	g.mode, g.clock, g.oneProcessor = mode, clock, spinwait.Procs() == 1
}

func (g *gatherPolicy) inBurst() bool { return g.state >= ramping }

func (g *gatherPolicy) isGathering() bool { return g.gatheringSince.Load() != 0 }

// arrive classifies an Enqueue, and starts a new burst if it does not continue one.
func (g *gatherPolicy) arrive() arrival {
	g.enqueues++
	if g.mode == signalEach {
		if g.enqueues%clockEvery == 0 {
			g.lastEnqueue.Store(int64(g.clock()))
		}
		return arrival{}
	}
	gathering := g.isGathering()
	if gathering && g.enqueues%clockEvery != 0 {
		return arrival{gathers: true}
	}
	now := g.clock()
	prompt := gathering || g.quietFor(now) < backToBack
	g.lastEnqueue.Store(int64(now))
	call := arrival{gathers: g.mode == gatherBursts, afterPause: !prompt}
	if !g.inBurst() || !prompt {
		lastLength := g.enqueues - 1
		whole := lastLength > 1 && lastLength <= wholeBurst && g.neededAt == lastLength
		call.gathers = call.gathers && (whole || lastLength >= firstRamp)
		call.roundTrip = g.state == awaited && lastLength == 1
		g.state, g.enqueues, g.neededAt, g.rampSize = ramping, 1, 0, firstRamp
		if whole {
			g.rampSize = max(2*lastLength, firstRamp)
		}
		g.shun.burstBegan()
	}
	call.gathers = call.gathers && !g.shun.isOn()
	return call
}

// skipDelay restarts the burst's clocks after the enqueuer was delayed by the driver or by back-pressure. That time
// would otherwise look like a pause of the caller's.
func (g *gatherPolicy) skipDelay() {
	if g.mode == signalEach {
		return
	}
	now := int64(g.clock())
	g.lastEnqueue.Store(now)
	if g.isGathering() {
		g.gatheringSince.Store(now)
	}
}

// belowRamp reports whether so many launches are fewer than the ramp waits for. After the ramp, any number is.
func (g *gatherPolicy) belowRamp(launches int) bool {
	return g.state != ramping || launches < g.rampSize
}

// shouldGather reports whether so many unsent launches should wait for more.
func (g *gatherPolicy) shouldGather(launches int, call arrival) bool {
	return g.inBurst() && g.belowRamp(launches) && (call.gathers || g.isGathering())
}

// batchSent takes the ramp's next step, if a submission of so many launches has completed this one.
func (g *gatherPolicy) batchSent(launches int) {
	if g.belowRamp(launches) {
		return
	}
	g.rampSize *= 2
	if g.rampSize > lastRamp {
		g.state = steady
	}
}

// setGathering records whether any launch is left waiting for more, and reports whether that has just begun.
func (g *gatherPolicy) setGathering(gathering bool) (began bool) {
	switch was := g.isGathering(); {
	case gathering && !was:
		now := g.lastEnqueue.Load()
		g.gatheringSince.Store(now)
		g.lastGathering.Store(now)
		return true
	case was && !gathering:
		g.gatheringSince.Store(0)
	}
	return false
}

// shunIfLate stops the gathering of the next bursts, if gathered launches have waited while the only processor was
// busy. Call it before the driver, whose time would count too.
func (g *gatherPolicy) shunIfLate() {
	if g.oneProcessor && g.isGathering() && !g.isThrottled() && g.quietFor(g.clock()) > tick {
		g.shun.begin()
	}
}

// observed ends the burst, because somebody has looked at the queue's progress.
func (g *gatherPolicy) observed() {
	if g.inBurst() {
		g.state = idle
	}
}

// waitedFor ends the burst, because somebody wants the end of a command that is on a stream.
func (g *gatherPolicy) waitedFor() { g.state, g.neededAt = awaited, g.enqueues }

// neededByStream notes that another stream waits for a command of the burst, which may well go on.
func (g *gatherPolicy) neededByStream() { g.neededAt = g.enqueues }

// beginThrottle keeps the flusher from cutting the open batch while its enqueuer waits for room.
func (g *gatherPolicy) beginThrottle() { g.throttled.Add(1) }

func (g *gatherPolicy) endThrottle() {
	g.skipDelay()
	g.throttled.Add(-1)
}

func (g *gatherPolicy) isThrottled() bool { return g.throttled.Load() > 0 }

// quietFor returns the time since the last Enqueue.
func (g *gatherPolicy) quietFor(now time.Duration) time.Duration {
	return now - time.Duration(g.lastEnqueue.Load())
}

// gatheredWithin reports whether launches are gathered now, or began to be within span.
func (g *gatherPolicy) gatheredWithin(span, now time.Duration) bool {
	return !g.isThrottled() && g.isGathering() || now-time.Duration(g.lastGathering.Load()) < span
}

// overdue reports whether gathered launches should go out without waiting for more.
func (g *gatherPolicy) overdue(now time.Duration) bool {
	since := time.Duration(g.gatheringSince.Load())
	return since != 0 && !g.isThrottled() && (g.oneProcessor || g.quietFor(now) > backToBack || now-since > maxGatherTime)
}

// batchIsFull reports whether a batch of so many commands should be closed before the operations in next join it.
func batchIsFull(commands uint64, unsent *openBatch, next []hal.Op) bool {
	return commands >= minBatch && (commands >= maxBatch || comesRound(unsent, next))
}

// comesRound reports whether the next operation is like the first that is unsent.
func comesRound(unsent *openBatch, next []hal.Op) bool {
	if len(next) == 0 || unsent.len() == 0 {
		return false
	}
	first, again := &unsent.ops.Items()[0], &next[0]
	return first.Verb == again.Verb && (first.Launch == nil || first.Launch.Kernel == again.Launch.Kernel && first.Launch.Groups == again.Launch.Groups)
}
