package hostqueue

import (
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// streamWatch is the state of a stream's watcher: the goroutine that retires commands for those who do not poll, such
// as callbacks, sleeping waiters and held commands. It exists only while one of them waits for the stream.
type streamWatch struct {
	through uint64 // the watcher is needed until this point has retired
	start   eventstate.StepRoom

	// The watcher reads these without the queue's lock.
	due   atomic.Uint64 // the marker that it waits for next, or never
	state atomic.Uint32 // a watcherState
}

type watcherState uint32

const (
	absent    watcherState = iota
	requested              // absent too, but somebody is in a hurry, so the next watcher starts as spinning
	sleeping               // it sleeps in the driver
	spinning               // it spins for a moment before each sleep
)

func (w *streamWatch) is(state watcherState) bool { return watcherState(w.state.Load()) == state }

func (w *streamWatch) become(state watcherState) { w.state.Store(uint32(state)) }

func (w *streamWatch) setDue(point uint64) { storeIfChanged(&w.due, point) }

// lazilyThrough asks for the stream to be retired up to point, at the least cost in CPU. A marker covers the point.
func (w *streamWatch) lazilyThrough(point uint64) { w.through = max(w.through, point) }

// promptlyThrough is lazilyThrough for somebody who waits for the result.
func (w *streamWatch) promptlyThrough(point uint64) {
	w.lazilyThrough(point)
	switch {
	case w.is(absent):
		w.become(requested)
	case w.is(sleeping):
		w.become(spinning)
	}
}

func (w *streamWatch) hasWatcher() bool { return watcherState(w.state.Load()) >= sleeping }

func (w *streamWatch) watcherStarted() {
	if w.is(requested) {
		w.become(spinning)
	} else {
		w.become(sleeping)
	}
}

// watchAll is for a command that waits on the host for all of the queue's work on the device.
func (s *scheduler) watchAll() {
	for _, qs := range s.streams.all() {
		qs.markLast(tap.HostStep)
		qs.watch.promptlyThrough(qs.timeline.placed)
		s.hurry(qs, 0)
	}
}

// updateWatch tells spinning waiters and the watcher which marker to look for, and starts the watcher if it is needed.
func (s *scheduler) updateWatch(qs *queueStream) {
	due := qs.timeline.nextMarker()
	if qs.retirer.blocked {
		due = never
	}
	qs.retirer.setDue(due)
	if qs.watch.through <= qs.timeline.retired {
		due = never
	}
	qs.watch.setDue(due)
	if due != never && !qs.watch.hasWatcher() && s.retainStreams() {
		qs.watch.watcherStarted()
		s.steps = qs.watch.start.Append(s.steps, (*watcher)(qs))
	}
}

// watcher is the task that a stream's watcher runs.
type watcher queueStream

func (w *watcher) Step() []eventstate.Step { return eventstate.Start((*newWatcher)(w)) }

// newWatcher is a watcher on a goroutine of its own. It tends to end by waking whoever has started it, through a channel or a
// callback, so it prepares for that while the device works.
type newWatcher watcher

func (w *newWatcher) Step() []eventstate.Step { return (*watcher)(w).Step() }

func (w *newWatcher) Run() eventstate.Task {
	if w.watch.is(spinning) && w.queue.maySpinFreely() {
		spinwait.Rouse()
	}
	return (*watcher)(w)
}

// Run retires the stream marker by marker. It spins for a moment after each, also when nothing more is due, because
// the next request tends to follow at once and waking a goroutine costs more than a launch. Then it sleeps in the
// driver, which is also where a fault of the device comes to light.
func (w *watcher) Run() eventstate.Task {
	qs := (*queueStream)(w)
	s := qs.queue
	budget, slice := s.spinBudget(150 * time.Microsecond)
	reached := func() bool {
		due := qs.watch.due.Load()
		return due != never && qs.native.Reached() >= due
	}
	for {
		if budget > 0 && !s.info.InProcess && !s.crowd.isCrowded() && qs.watch.is(spinning) && spinwait.Spin(budget, slice, reached) {
			s.lock()
		} else {
			s.mu.Lock()
			due := qs.watch.due.Load()
			if due == never {
				return w.leave()
			}
			s.unlock()
			err := w.sleep(due)
			s.mu.Lock()
			if err != nil {
				s.markDeviceLost(qs, err)
			}
		}
		s.advance()
		if qs.watch.due.Load() == never && slices.ContainsFunc(s.steps, eventstate.IsTask) {
			return w.leave()
		}
		s.unlock()
		runtime.Gosched() // the goroutines that were just woken are queued on this processor
	}
}

func (w *watcher) sleep(point uint64) error {
	for w.queue.crowd.isCrowded() {
		if w.stream.Doze(point, nil); w.native.Reached() < point {
			break
		}
		if !(*queueStream)(w).leftToServer(point) {
			return nil
		}
		if point = w.watch.due.Load(); point == never {
			return nil
		}
	}
	return w.stream.Await(point)
}

// leave releases the queue's lock. It returns the callback or host function that the watcher has released, if there
// is one, for this goroutine to run next.
func (w *watcher) leave() eventstate.Task {
	w.watch.become(absent)
	steps := w.queue.unlockWithSteps()
	w.queue.releaseStreams()
	return eventstate.Relay(steps)
}
