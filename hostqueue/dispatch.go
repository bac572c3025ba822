package hostqueue

import (
	"errors"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// dispatcher is the state of handing a queue's operations to its streams.
type dispatcher struct {
	scratch       []hal.Op // the slice that commands are lowered into, kept so that a launch allocates none
	submissions   uint64   // counts them, so that an Enqueue can tell whether it has called the driver
	workerPending bool     // a Worker queue's goroutine has been started, and has yet to take the lock
}

// recycle keeps a cleared slice of operations for the next command, unless it is too large to be worth its memory.
func (d *dispatcher) recycle(ops []hal.Op) {
	if cap(ops) <= maxBatch {
		d.scratch = ops
	}
}

// startEnqueued sets the commands of an Enqueue going. The enqueuing goroutine does that itself, which is direct
// dispatch, unless the queue has a worker.
func (s *scheduler) startEnqueued() {
	if s.worker {
		s.startWorker()
		return
	}
	submissions := s.dispatcher.submissions
	call := s.gather.arrive()
	swept := s.sweeper.isDue(&s.pending)
	if swept {
		s.retireAll()
	}
	s.admit(&call)
	if n := s.pending.tail; n != nil && n.Phase() == cmdstate.OnStream {
		s.markEarly(n, call)
	}
	if submitted := s.dispatcher.submissions != submissions; submitted || swept || !s.onlyGathered() {
		if !submitted {
			s.gather.shunIfLate()
		}
		s.dispatchFor(call)
	}
	if s.dispatcher.submissions != submissions {
		s.gather.skipDelay()
	}
}

// onlyGathered reports whether an Enqueue that has submitted nothing has just added to a batch that goes on
// gathering. Dispatch would then find nothing to do, and most launches of a loop skip it.
func (s *scheduler) onlyGathered() bool {
	if n := s.pending.tail; n == nil || n.Phase() != cmdstate.OnStream || !s.gather.isGathering() || s.admission.gate != nil {
		return false
	}
	for _, qs := range s.streams.all() {
		if qs.batch.state > gathering || !s.gather.belowRamp(qs.batch.len()) {
			return false
		}
	}
	return true
}

func (s *scheduler) startWorker() {
	if s.dispatcher.workerPending {
		return
	}
	s.dispatcher.workerPending = true
	go func() {
		s.mu.Lock()
		defer s.unlock()
		s.dispatcher.workerPending = false
		s.advance()
	}()
}

// endBurst submits what is gathered, because somebody has looked at the queue's progress.
func (s *scheduler) endBurst() {
	s.gather.observed()
	s.dispatch()
	s.hurryHeld()
}

// dispatch submits each open batch that should not wait for more launches. It then makes sure that somebody comes
// back for the rest: a watcher for what is submitted and awaited, and the flusher for everything else.
func (s *scheduler) dispatch() {
	s.gather.shunIfLate()
	s.dispatchFor(arrival{})
}

// dispatchFor is dispatch within an Enqueue, whose launches may be the first to be gathered.
func (s *scheduler) dispatchFor(call arrival) {
	stillGathering, together := false, s.outOfOrder && s.severalAreDue()
	for _, qs := range s.streams.all() {
		switch batch := &qs.batch; {
		case batch.state == empty:
		case batch.state == due && s.crowd.isCrowded():
			s.submitInCrowd(qs)
		case batch.state == due && together && s.holdAll(qs, hal.Sharer.Hold) != hal.NotHeld:
		case batch.state != gathering:
			s.submit(qs)
		case s.gather.shouldGather(batch.len(), call):
			stillGathering = true
		default:
			s.gather.batchSent(batch.len())
			s.submit(qs)
		}
	}
	if together {
		s.hurryHeld()
	}
	if s.target.Device.Lost() != nil {
		s.failPending()
		return
	}
	if gate := s.admission.gateOnStream(); gate != nil && s.admission.holdsBackWork() {
		s.streams.of(gate).watch.promptlyThrough(gate.Point)
	}
	for _, qs := range s.streams.all() {
		s.updateWatch(qs)
	}
	s.registerWithFlusher()
	if s.gather.setGathering(stillGathering) {
		s.flusher.hurry()
	}
}

// submit offers the open batch to the stream, which takes as much as it has room for.
func (s *scheduler) submit(qs *queueStream) {
	s.dispatcher.submissions++
	if a := qs.ahead; a != nil {
		spinwait.Lock(&a.mu)
		defer a.mu.Unlock()
		s.record(qs, a.takeBehind())
	}
	for qs.batch.state != empty && qs.batch.state != awaitingMemory && s.target.Device.Lost() == nil {
		taken, err := qs.native.Submit(qs.batch.ops.Items())
		qs.noteAccepted(taken)
		qs.batch.accepted(taken)
		if err == nil {
			break
		}
		s.submitFailed(qs, err)
	}
	s.wakeDeviceWaiters(qs)
}

// submitFailed deals with the error that the stream has given for the open batch's first operation.
func (s *scheduler) submitFailed(qs *queueStream, err error) {
	switch {
	case errors.Is(err, hal.ErrDeviceLost):
		s.markDeviceLost(qs, err)
	case errors.Is(err, hal.ErrOutOfMemory) && s.reclaimFor(qs):
	case keepsOrder(qs.batch.ops.Items()[0].Verb): // without a wait or a marker, the order cannot be kept
		s.markDeviceLost(qs, err)
	default:
		s.failRefused(qs, err)
	}
}

// noteAccepted records the markers and timings among the open batch's first operations, which the stream has taken.
func (qs *queueStream) noteAccepted(count int) {
	ops, owners := qs.batch.ops.Items(), qs.batch.owners.Items()
	for i := range ops[:count] {
		if op := &ops[i]; op.Verb == hal.VerbSignal {
			qs.timeline.markerAccepted(op.Point)
		} else if op.Timing != nil {
			qs.timings.add(owners[i], op.Timing)
		}
	}
}

// failRefused fails the command whose operation the stream would not take, and those of the open batch that depend on
// it. They keep their points and their waits, so that what follows a Resume still comes after them.
func (s *scheduler) failRefused(qs *queueStream, cause error) {
	refused := qs.owner(qs.batch.owners.Items()[0])
	presetFailure(refused, s.failed(refused.Describe(), cause))
	for point := qs.batch.owners.Items()[0] + 1; point <= qs.timeline.placed; point++ {
		if err := inheritedFailure(qs.timeline.at(point)); err != nil {
			presetFailure(qs.timeline.at(point), err)
		}
	}
	qs.batch.withdraw(func(owner uint64) bool { return qs.owner(owner).PresetErr.Load() != nil })
}

// owner returns the command of an operation in the open batch. A command that has borrowed the stream has no point yet.
func (qs *queueStream) owner(point uint64) *cmdstate.Node {
	if point > qs.timeline.placed {
		return qs.borrower
	}
	return qs.timeline.at(point)
}
