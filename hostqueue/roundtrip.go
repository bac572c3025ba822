package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// In a round trip the device is idle until it gets the command, and the host is idle afterwards. So the operation and its
// marker are submitted first, and the queue's books are kept while the device is at work.

// reasonToSendFirst returns why n, which has been lowered to ops, is about to be waited for, or noMarker.
func (s *scheduler) reasonToSendFirst(n *cmdstate.Node, qs *queueStream, ops []hal.Op, call *arrival) tap.Reason {
	switch {
	case !qs.timeline.isEmpty() || qs.batch.state != empty || len(ops) != 1 || len(n.Deps) > 0 || n.Profile != nil:
	case ops[0].Verb == hal.VerbReplay || s.info.InProcess || s.crowd.isCrowded():
	case n.Next == nil && call != nil && call.roundTrip:
		return tap.Observed
	case n.Next != nil && n.Next.Route == cmdstate.UserCode && !s.outOfOrder:
		return tap.HostStep
	}
	return noMarker
}

func (s *scheduler) sendThenPlace(n *cmdstate.Node, qs *queueStream, ops []hal.Op, route cmdstate.Route, why tap.Reason) {
	ops = append(ops, hal.Op{})
	ops[1].Verb, ops[1].Point = hal.VerbSignal, qs.timeline.placed+1
	taken, err := qs.native.Submit(ops)
	s.dispatcher.submissions++

	if s.outOfOrder && !ops[0].IsBrief() { // placed sees only what is left in the open batch
		qs.lastLengthy = ops[1].Point
	}
	qs.append(n, ops[min(taken, 1):1])
	if taken == len(ops) {
		qs.markerSent(n.Point, why)
	} else {
		qs.mark(n.Point, why)
	}
	clear(ops)
	s.dispatcher.recycle(ops)
	s.placed(n, qs, route, false)
	if err != nil {
		s.submitFailed(qs, err)
	}
	s.wakeDeviceWaiters(qs)
	if next := n.Next; why == tap.HostStep && next != nil && next.Next != nil {
		// Another core has enqueued the host function and the command behind it, and the device will wait for both.
		qs.touched = cmdstate.Prefetch([]*cmdstate.Node{next, next.Next}, qs.touched)
	}
}

// isSentAlone reports whether n is the queue's only command, and the driver has it and its marker. Nothing is then left to admit or
// to submit.
func (s *scheduler) isSentAlone(n *cmdstate.Node, qs *queueStream) bool {
	return s.pending.head == n && n.Next == nil && qs.timeline.last() == n && qs.timeline.accepted == n.Point && qs.batch.state == empty &&
		!s.gather.isGathering() && !s.flusher.isHolding()
}
