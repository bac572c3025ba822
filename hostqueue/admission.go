package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
)

// admission decides which commands may start. They are admitted in the order of their Enqueues. An admitted command
// that later ones must follow becomes the gate, and stops admission until it is on a stream, where the device keeps
// the order, or has ended. In order every command is the gate in its turn; out of order only barriers are.
type admission struct {
	next    *cmdstate.Node // the first command that is not admitted yet
	gate    *cmdstate.Node
	barrier *cmdstate.Node // out of order: the last barrier that is on a stream, which later commands wait for there

	// hostOrdered counts the admitted commands that a successor could only wait for on the host: those that have
	// not reached a stream, and those with a host step.
	hostOrdered int
	// lastAwaitingEarlier is the Seq of the last command that has had to wait for all earlier ones on the host.
	lastAwaitingEarlier uint64
}

func (a *admission) enqueued(n *cmdstate.Node) {
	if a.next == nil {
		a.next = n
	}
}

// admitNext returns the command that it has admitted, or nil if there is none or the gate is shut.
func (a *admission) admitNext(outOfOrder bool) *cmdstate.Node {
	n := a.next
	if n == nil || a.gate != nil {
		return nil
	}
	a.next = n.Next
	a.hostOrdered++
	n.SetPhase(cmdstate.AwaitingDeps)
	if !outOfOrder || n.Kind.IsBarrier() {
		a.gate = n
	}
	return n
}

// isNextAndFree reports whether n will be admitted next, and follows no barrier.
func (a *admission) isNextAndFree(n *cmdstate.Node) bool {
	return a.next == n && a.gate == nil && a.barrier == nil
}

// holdBehind stops admission until n has ended, unless another command is the gate already.
func (a *admission) holdBehind(n *cmdstate.Node) {
	if a.gate == nil {
		a.gate = n
	}
}

// awaitEarlier has n wait until it is the oldest command.
func (a *admission) awaitEarlier(n *cmdstate.Node) {
	if n.Phase() != cmdstate.AwaitingEarlier {
		n.SetPhase(cmdstate.AwaitingEarlier)
	}
	a.lastAwaitingEarlier = max(a.lastAwaitingEarlier, n.Seq)
}

// isAwaitedOnHost reports whether a later command of the queue waits on the host for n to end.
func (a *admission) isAwaitedOnHost(n *cmdstate.Node) bool { return n.Seq < a.lastAwaitingEarlier }

// orderedByDevice records that n is on a stream and has no host step.
func (a *admission) orderedByDevice(n *cmdstate.Node, outOfOrder bool) {
	a.startSuccessors(n)
	if outOfOrder && n.Kind.IsBarrier() {
		a.barrier = n
	}
}

func (a *admission) startSuccessors(n *cmdstate.Node) {
	if n.SuccessorsMayStart || n.Phase() == cmdstate.NotAdmitted {
		return
	}
	n.SuccessorsMayStart = true
	a.hostOrdered--
	if a.gate == n {
		a.gate = nil
	}
}

// ended forgets a command that is about to leave the pending list.
func (a *admission) ended(n *cmdstate.Node) {
	a.startSuccessors(n)
	if a.barrier == n {
		a.barrier = nil
	}
	if a.next == n {
		a.next = n.Next
	}
}

// gateOnStream returns the gate if it is on a stream, and so holds admission back only for its host step.
func (a *admission) gateOnStream() *cmdstate.Node {
	if a.gate != nil && a.gate.Phase() == cmdstate.OnStream {
		return a.gate
	}
	return nil
}

// holdsBackWork reports whether anything behind the gate is worth hurrying for. A hidden Marker command alone is
// not, unless somebody listens to it.
func (a *admission) holdsBackWork() bool {
	n := a.next
	return n != nil && (!n.Hidden || n.Next != nil || n.Event.Interest() != 0)
}

// admit starts every command that may start. Call is the Enqueue in progress, or nil.
func (s *scheduler) admit(call *arrival) {
	if s.target.Device.Lost() != nil {
		s.failPending()
		return
	}
	for {
		if n := s.admission.admitNext(s.outOfOrder); n != nil {
			if s.outOfOrder {
				s.addQueueOrderDeps(n)
			}
			s.tryStart(n, call)
		} else if oldest := s.pending.head; oldest != nil && oldest.Phase() == cmdstate.AwaitingEarlier {
			s.tryStart(oldest, call)
		} else {
			return
		}
	}
}

// addQueueOrderDeps adds to the wait list of a command of an out-of-order queue what the queue's order implies: the
// last barrier, and for a command that waits for all earlier ones, the last command of each stream.
func (s *scheduler) addQueueOrderDeps(n *cmdstate.Node) {
	// A cancelled barrier has ended, but stays queued to keep the order. It gets no dependencies: events drop
	// waiters that have ended, so it might never be woken. It leaves once it is the oldest.
	if n.Event.Ended() {
		return
	}
	if b := s.admission.barrier; b != nil {
		n.Deps = append(n.Deps, cmdstate.Dep{Event: &b.Event, OrderOnly: b.Epoch != n.Epoch && b.Epoch != n.Epoch.Outer})
	}
	if !n.WaitsForAllEarlier {
		return
	}
	if s.admission.hostOrdered > 1 { // a command besides n is not on a stream, so the device cannot wait for it
		n.Route = n.Route.OnGoroutine()
		return
	}
	for _, qs := range s.streams.all() {
		if last := qs.timeline.last(); last != nil {
			n.Deps = append(n.Deps, cmdstate.Dep{Event: &last.Event, OrderOnly: true})
		}
	}
}

// tryStart starts an admitted command, or arranges to be called again when what holds it has changed.
func (s *scheduler) tryStart(n *cmdstate.Node, call *arrival) {
	if s.target.Context.Closed() {
		s.endEarly(n, s.failed(n.Describe(), resource.ErrContextClosed))
		return
	}
	if n.Route == cmdstate.OnDevice || n.Route == cmdstate.Lends {
		if s.tryDeviceRoute(n, call) {
			return
		}
		n.Route, n.DepsChecked = n.Route.OnGoroutine(), 0
	}

	// Even a command that is sure to fail waits here, because dependencies must end before their dependants.
	for ; int(n.DepsChecked) < len(n.Deps); n.DepsChecked++ {
		if s.retryAfter(n, n.Deps[n.DepsChecked].Event, eventstate.OnHost) {
			return
		}
	}
	if n.WaitsForAllEarlier && n != s.pending.head {
		s.admission.awaitEarlier(n)
		s.watchAll()
		return
	}
	if err := inheritedFailure(n); err != nil || n.Action == nil {
		s.endWithoutWork(n, err)
	} else {
		s.startOnHost(n)
	}
}

// tryDeviceRoute puts n on a stream, or holds it for a dependency. It returns false if n must take the host's route
// after all: a dependency has failed, a buffer must be allocated or moved, or the action cannot be lowered now.
func (s *scheduler) tryDeviceRoute(n *cmdstate.Node, call *arrival) bool {
	// A dependency that changes while it is being looked at matches no case, and is looked at again.
	for int(n.DepsChecked) < len(n.Deps) {
		dep := &n.Deps[n.DepsChecked]
		switch other := cmdstate.Of(dep.Event); {
		case dep.Event.Ended():
			if dep.Event.Err() != nil && !dep.OrderOnly {
				return false
			}
			n.DepsChecked++
		case other == nil || schedulerOf(other).target.Device != s.target.Device:
			if s.retryAfter(n, dep.Event, eventstate.OnHost) {
				return true
			}
		case schedulerOf(other) == s && other.SuccessorsMayStart, waitOnDevice(dep, other), s.askAndWaitOnDevice(dep, other):
			n.DepsChecked++
		case s.retryWhenWaitable(n, other):
			return true
		}
	}
	qs := s.streams.first()
	if s.outOfOrder && !s.synchronous {
		if qs = s.chooseStream(n); qs == nil {
			return false
		}
	}
	if s.outOfOrder && !s.waitForSiblingStreams(n, qs) {
		return true
	}
	if inheritedFailure(n) != nil {
		return false
	}
	if n.Action != nil {
		if !qs.reads.isEmpty() {
			if read := qs.reads.obstacle(&qs.timeline, n.Action); read != nil && s.retryAfter(n, &read.Event, eventstate.OnHost) {
				return true
			}
		}
		resources := n.Action.Resources()
		if !s.frees.isEmpty() {
			s.inheritAtFirstUse(resources)
		}
		if !resources.Bind() {
			return false
		}
	}
	if n.Route == cmdstate.Lends {
		return s.lend(n, qs)
	}
	return s.place(n, qs, call)
}

// retryAfter has n looked at again when e ends or, for kind OnDevice, becomes waitable on the device. It returns
// false if e has ended already.
func (s *scheduler) retryAfter(n *cmdstate.Node, e *eventstate.Event, kind eventstate.Interest) bool {
	if e.Ended() || !e.AddWaiter(kind, (*retry)(n)) {
		return false
	}
	if kind == eventstate.OnHost {
		s.steps = append(s.steps, e.WatchStep())
	}
	return true
}

// retry is the step that wakes a command whose dependency has changed: to start it or, if it is on a stream already,
// to retire it.
type retry cmdstate.Node

// Obsolete lets an event drop the waiter of a command that was cancelled.
func (r *retry) Obsolete() bool { return r.Event.Ended() }

func (r *retry) Step() []eventstate.Step {
	n := (*cmdstate.Node)(r)
	s := schedulerOf(n)
	s.mu.Lock()
	switch {
	case s.target.Device.Lost() != nil: // advance fails the command
	case n.Phase() == cmdstate.AwaitingDeps:
		s.tryStart(n, nil)
	case n.Phase() == cmdstate.OnStream:
		s.streams.of(n).retirer.setBlocked(false)
	}
	s.advance()
	return s.unlockWithSteps()
}
