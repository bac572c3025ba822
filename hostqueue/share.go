package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/hal"
)

// A back end may be able to send several streams' work to the driver in one submission (hal.Sharer). A batch is then held,
// and not submitted, if another stream waits for launches that were being gathered, an out-of-order queue has several
// batches due, or the device is crowded. To the queue a held batch is submitted, but whoever waits for it must
// hurry it. The flusher sends what nobody has.

// holder is one of the methods by which a stream holds operations.
type holder func(hal.Sharer, []hal.Op) hal.Held

// hold offers the open batch through its last marker.
func (s *scheduler) hold(qs *queueStream, how holder) hal.Held {
	if qs.sharer == nil || qs.borrower != nil || qs.batch.state > due || s.synchronous {
		return hal.NotHeld
	}
	count := qs.batch.throughLastMarker()
	result := how(qs.sharer, qs.batch.ops.Items()[:count])
	if result != hal.NotHeld {
		s.dispatcher.submissions++
		qs.noteAccepted(count)
		qs.batch.held(count)
		s.flusher.noteHold(s.gather.lastEnqueue.Load())
		s.wakeDeviceWaiters(qs)
	}
	return result
}

// holdAll is hold for a batch that ends with a marker, and refuses any other.
func (s *scheduler) holdAll(qs *queueStream, how holder) hal.Held {
	if qs.batch.throughLastMarker() < qs.batch.len() {
		return hal.NotHeld
	}
	return s.hold(qs, how)
}

// submitForStream sends a marker that another stream waits for. Launches that the policy would not gather are not held either.
func (s *scheduler) submitForStream(qs *queueStream) {
	s.gather.neededByStream()
	result := hal.NotHeld
	if s.gather.isGathering() || qs.batch.len() == 1 {
		result = s.hold(qs, hal.Sharer.Hold)
	}
	switch result {
	case hal.NotHeld:
		s.submit(qs)
	case hal.HeldFull:
		qs.sharer.Hurry(0)
	case hal.HeldOpen:
	}
}

func (s *scheduler) severalAreDue() bool {
	count := 0
	for _, qs := range s.streams.all() {
		if qs.batch.state == due {
			count++
		}
	}
	return count > 1
}

// hurry sends on what the stream holds, for somebody who waits for point. In a crowd, the submitters do that.
func (s *scheduler) hurry(qs *queueStream, point uint64) {
	switch {
	case !s.flusher.isHolding():
	case s.crowd.isCrowded():
		s.crowd.expectSubmitter()
	default:
		qs.sharer.Hurry(point)
	}
}

func (s *scheduler) hurryHeld() {
	for _, qs := range s.streams.all() {
		s.hurry(qs, 0)
	}
}
