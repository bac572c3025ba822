package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// A signal costs the device about as much as a small kernel, so commands get none of their own. A marker closes a
// batch only for one of the reasons in this file. It cannot be put between operations that have been submitted, so
// some reasons anticipate a wait that may come later.

const noMarker tap.Reason = 0

// markerBefore returns why the batch should be closed ahead of a command whose operations are next.
func (qs *queueStream) markerBefore(next []hal.Op, longCopy bool, call *arrival) tap.Reason {
	// Commands that each have a marker never fill a batch, so the unsent operations have a bound of their own.
	tooManyUnsent := qs.batch.len() >= 2*maxBatch && qs.batch.state < streamFull
	if tooManyUnsent || batchIsFull(qs.timeline.unmarked(), &qs.batch, next) {
		return tap.Full
	}
	// Without these markers, a later wait for the earlier work would have to wait for the new command too.
	switch afterPause := call.takePause(); {
	case longCopy:
		return tap.LongCopy
	case afterPause:
		return tap.Pause
	}
	return noMarker
}

// markerAfter returns why n, which has just been placed, should close its batch.
func (s *scheduler) markerAfter(n *cmdstate.Node, longCopy bool, listeners eventstate.Interest) tap.Reason {
	switch {
	case longCopy:
		return tap.LongCopy
	case n.Route == cmdstate.ThenHost:
		return tap.HostStep
	case s.info.InProcess:
		return tap.InProcess
	case listeners == eventstate.OnDevice:
		return tap.Dependency
	case listeners != 0 || n.NeedsMarker:
		return tap.Observed
	case s.admission.isAwaitedOnHost(n):
		return tap.HostStep
	}
	return noMarker
}

// markEarly gives the last command of an Enqueue the marker that is likely to be asked for next. In one submission
// with the work, a marker costs less and is reached sooner.
func (s *scheduler) markEarly(n *cmdstate.Node, call arrival) {
	switch qs := s.streams.of(n); {
	case call.roundTrip && (n.Action == nil || n.Action.Resources().Replay == nil): // a graph outlasts the call that asks
		qs.mark(n.Point, tap.Observed)
	case !call.gathers && qs.waitable.isAlternating() && n.Route == cmdstate.OnDevice:
		s.makeWaitable(n)
	}
}

// mark makes sure that a marker covers point. It goes right behind that command if its operations are still in the
// open batch, and otherwise ahead of all that are.
func (qs *queueStream) mark(point uint64, why tap.Reason) {
	previous := qs.timeline.signaled
	if point <= previous {
		return
	}
	qs.timeline.markerAdded(qs.batch.insertMarker(point, qs.timeline.placed, why == tap.Dependency))
	if tap.Wanted()&tap.Batches != 0 {
		qs.reportBatch(previous, why)
	}
}

// markerSent records a marker that the stream has taken without its passing through the open batch.
func (qs *queueStream) markerSent(point uint64, why tap.Reason) {
	previous := qs.timeline.signaled
	qs.timeline.markerAdded(point)
	qs.timeline.markerAccepted(point)
	if tap.Wanted()&tap.Batches != 0 && point > previous {
		qs.reportBatch(previous, why)
	}
}

// markLast makes sure that a marker covers every command of the stream.
func (qs *queueStream) markLast(why tap.Reason) { qs.mark(qs.timeline.placed, why) }

// markAll submits everything, with a marker behind it.
func (s *scheduler) markAll(why tap.Reason) {
	s.catchUp()
	for _, qs := range s.streams.all() {
		qs.markLast(why)
	}
	s.endBurst()
}

// markForObserver submits the work and the markers without which nobody could see n end.
func (s *scheduler) markForObserver(n *cmdstate.Node) {
	if s.catchUp(); n.Phase() != cmdstate.OnStream && n.Phase() != cmdstate.Retired {
		s.stopAhead(n.Seq)
	}
	n.NeedsMarker = true
	switch n.Phase() {
	case cmdstate.OnStream:
		qs := s.streams.of(n)
		if qs.mark(n.Point, tap.Observed); n.Point <= qs.timeline.accepted {
			s.hurry(qs, n.Point)
		}
		s.gather.waitedFor()
		s.endBurst()
	case cmdstate.NotAdmitted:
		s.admit(nil) // a queue's worker may not have got to it yet
		s.markAll(tap.Observed)
	case cmdstate.AwaitingEarlier:
		s.watchAll()
		s.endBurst()
	default:
		s.endBurst()
	}
}
