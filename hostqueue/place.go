package hostqueue

import (
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// place lowers n to operations, and adds them to a stream's open batch. Each of n's dependencies has ended or can be
// waited for on the device. It returns false if n cannot be lowered now, and has to run on a goroutine.
func (s *scheduler) place(n *cmdstate.Node, qs *queueStream, call *arrival) bool {
	ops, route := s.dispatcher.scratch[:0], cmdstate.OnDevice
	if n.Action != nil {
		target := &s.target
		if s.gather.mode == gatherBursts && (call != nil && call.gathers || n.Next != nil || qs.batch.state != empty) {
			target = &s.batchTarget
		}
		ops, route = n.Action.Lower(target, ops, qs.timeline.isEmpty() && !s.followsDeviceWork(n, qs))
		if route == cmdstate.OnHost {
			return false
		}
	}
	if len(ops) == 0 && !s.followsDeviceWork(n, qs) {
		s.endWithoutWork(n, nil)
		return true
	}
	if n.Profile != nil || s.info.InProcess {
		ops = s.instrument(n, ops)
	}

	longCopy := len(ops) > 0 && ops[0].Verb == hal.VerbCopy && ops[0].Copy.IsLong()
	if why := s.reasonToSendFirst(n, qs, ops, call); why != noMarker && !longCopy {
		s.sendThenPlace(n, qs, ops, route, why)
		return true
	}
	switch why := qs.markerBefore(ops, longCopy, call); why {
	case noMarker:
	case tap.Full:
		qs.markLast(why)
		s.submit(qs)
		s.retire(qs)
		if err := inheritedFailure(n); err != nil { // the stream has refused a command that n depends on
			presetFailure(n, err)
			ops = ops[:0]
		}
	default:
		qs.markLast(why)
	}

	s.appendLowered(n, qs, ops, route, longCopy)
	return true
}

func (s *scheduler) appendLowered(n *cmdstate.Node, qs *queueStream, ops []hal.Op, route cmdstate.Route, longCopy bool) {
	qs.append(n, ops)
	s.dispatcher.recycle(ops)
	s.placed(n, qs, route, longCopy)
}

// placed lets those who wait for n know that it is on a stream.
func (s *scheduler) placed(n *cmdstate.Node, qs *queueStream, route cmdstate.Route, longCopy bool) {
	if s.outOfOrder && !qs.batch.isBrief(n.Point) {
		qs.lastLengthy = n.Point
	}
	if n.Route = route; route == cmdstate.ThenHost && qs.reads.add(n) {
		n.Route = cmdstate.OnDevice
	}
	n.Event.Advance(eventstate.Submitted)
	if s.synchronous { // so that the device has one command at a time, and a fault can be traced to it
		n.Route = cmdstate.ThenHost
		s.admission.holdBehind(n)
	}
	if n.Route == cmdstate.OnDevice {
		s.admission.orderedByDevice(n, s.outOfOrder)
	}

	// The listeners are read after the status has changed, because Watch leaves those of a Queued command to this.
	listeners := n.Event.Interest()
	if why := s.markerAfter(n, longCopy, listeners); why != noMarker {
		qs.mark(n.Point, why)
	}
	if listeners&eventstate.OnDevice != 0 {
		qs.waitable.request(n.Point)
	}
	if listeners&eventstate.OnHost != 0 || s.admission.isAwaitedOnHost(n) {
		qs.watch.promptlyThrough(n.Point)
	}
}

// append gives n the stream's next point, and puts its waits for other streams and then ops in the open batch.
// It clears ops, so that they keep nothing alive.
func (qs *queueStream) append(n *cmdstate.Node, ops []hal.Op) {
	qs.take(n)
	if len(n.Deps) > 0 {
		qs.pushWaits(n, n.Point)
	}
	for i := range ops {
		qs.batch.push(&ops[i], n.Point)
		ops[i] = hal.Op{}
	}
}

// take gives n the stream's next point.
func (qs *queueStream) take(n *cmdstate.Node) {
	qs.waitable.countStreak(qs.timeline.placed, qs.stream)
	n.SetPhase(cmdstate.OnStream)
	n.StreamIndex, n.DepsChecked = qs.index, 0
	qs.timeline.append(n)
}

// pushWaits puts n's waits for other streams in the open batch. Point is the one that n has, or is about to get.
func (qs *queueStream) pushWaits(n *cmdstate.Node, point uint64) {
	for i := range n.Deps {
		if dep := &n.Deps[i]; dep.Stream != nil && dep.Stream != qs.stream && !dep.Event.Ended() {
			qs.batch.pushWait(dep.Stream.Native, cmdstate.Of(dep.Event).Point, point)
		}
	}
}

// followsDeviceWork reports whether n comes after work that is still on the device. If so, n needs a point even if
// it has no operations, so that it ends after that work.
func (s *scheduler) followsDeviceWork(n *cmdstate.Node, qs *queueStream) bool {
	return !s.outOfOrder && !qs.timeline.isEmpty() ||
		slices.ContainsFunc(n.Deps, func(d cmdstate.Dep) bool { return !d.Event.Ended() })
}

// instrument asks for the times of a profiled command, and gives each operation of an in-process device the guard
// through which it can fail alone. A command with no operations gets a no-op to carry them.
func (s *scheduler) instrument(n *cmdstate.Node, ops []hal.Op) []hal.Op {
	timed := n.Profile != nil && !n.Hidden
	if len(ops) == 0 && (timed || s.info.InProcess) {
		ops = append(ops, hal.Op{Verb: hal.VerbNop})
	}
	if timed && ops[0].Verb == hal.VerbReplay { // it is many operations to the device, so no-ops around it carry its times
		ops = append(ops[:0], hal.Op{Verb: hal.VerbNop}, ops[0], hal.Op{Verb: hal.VerbNop})
	}
	if timed {
		n.Profile.Submitted = hostclock.Now()
		ops[0].Timing, ops[len(ops)-1].Timing = &n.Profile.First, &n.Profile.Last
	}
	for i := 0; s.info.InProcess && i < len(ops); i++ {
		ops[i].Guard = (*guard)(n)
	}
	return ops
}
