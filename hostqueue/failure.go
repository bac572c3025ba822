package hostqueue

import (
	"context"
	"fmt"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// skippedError is the failure of a command that did not run because a dependency failed. A chain of any length wraps
// the root cause once, so that messages and errors.Is stay short.
type skippedError struct{ cause error }

func (e *skippedError) Error() string {
	return "gpuq: not run, because something that it waited for failed: " + e.cause.Error()
}

func (e *skippedError) Unwrap() error { return e.cause }

func skipped(cause error) error {
	if _, already := cause.(*skippedError); already { //nolint:errorlint // only the outermost layer matters
		return cause
	}
	return &skippedError{cause}
}

// inheritedFailure returns why n must not run, or did not succeed, as far as is known. It reads only what is
// atomic or fixed while n is on a stream, so a guard may call it without the lock.
func inheritedFailure(n *cmdstate.Node) error {
	if preset := n.PresetErr.Load(); preset != nil {
		return *preset
	}
	for i := range n.Deps {
		dep := &n.Deps[i]
		if dep.OrderOnly {
			continue
		}
		err := dep.Event.Err()
		if other := cmdstate.Of(dep.Event); other != nil && other.PresetErr.Load() != nil {
			err = *other.PresetErr.Load()
		}
		if err != nil {
			return skipped(err)
		}
	}
	for epoch := n.Epoch; epoch != nil; epoch = epoch.Outer {
		earlier := &epoch.Barrier
		if n.WaitsForAllEarlier || epoch.Outer != nil { // a Run's commands follow each other on any queue
			earlier = &epoch.First
		}
		if err := earlier.Before(n.Seq); err != nil {
			return skipped(err)
		}
	}
	return nil
}

// presetFailure records that a command on a stream will fail when it retires, so that its dependants do not run.
// Its event cannot end yet, because its own dependencies must end first.
func presetFailure(n *cmdstate.Node, err error) {
	if n.PresetErr.CompareAndSwap(nil, &err) {
		recordFailure(n, err)
	}
}

// recordFailure lets Finish, and the later commands that inherit from n, know of its failure.
func recordFailure(n *cmdstate.Node, err error) {
	n.Epoch.First.Record(n.Seq, err)
	if n.Kind.IsBarrier() {
		n.Epoch.Barrier.Record(n.Seq, err)
	}
}

// abortParties keeps other ranks from waiting for a command that has failed.
func abortParties(n *cmdstate.Node, err error) {
	if !n.Joint || n.Action == nil {
		return
	}
	if preset := n.PresetErr.Load(); preset != nil { // it names a command that was cancelled
		err = *preset
	}
	n.Action.Resources().AbortParties(err)
}

// firstFailure returns the failure of the earliest command of an epoch, up to seq, as that command's event has it.
func firstFailure(epoch *cmdstate.Epoch, seq uint64) error {
	err := epoch.First.Before(seq + 1)
	if _, cancelled := err.(*cmdstate.CancelledError); cancelled { //nolint:errorlint // only the outermost layer matters
		return context.Canceled
	}
	return err
}

// guard is a command as a hal.Guard, through which an in-process device skips it or fails it and goes on working.
// Its methods run on the stream's goroutine, without the queue's lock.
type guard cmdstate.Node

func (g *guard) Begin() bool {
	n := (*cmdstate.Node)(g)
	if err := inheritedFailure(n); err != nil {
		presetFailure(n, err)
		return false
	}
	n.Event.Advance(eventstate.Running)
	return true
}

func (g *guard) Fail(err error) {
	n := (*cmdstate.Node)(g)
	presetFailure(n, schedulerOf(n).failed(n.Describe(), err))
}

// Cancel implements cmdstate.Queue.
func (s *scheduler) Cancel(n *cmdstate.Node) bool {
	s.mu.Lock()
	defer s.unlock()
	defer s.advance()
	return s.cancel(n)
}

func (s *scheduler) cancel(n *cmdstate.Node) bool {
	s.stopAhead(n.Seq)
	if n.Phase() >= cmdstate.OnStream || n.Event.Ended() {
		return false
	}
	recordFailure(n, n.PresetCancelled())
	if s.outOfOrder && n.Kind.IsBarrier() && n.WaitsForAllEarlier {
		// The barrier stays in the queue, because what comes after a Resume must still wait for what came before it.
		dropDeps(n)
		s.endEvent(n, context.Canceled)
		noteEndedEarly(n)
		n.Route = cmdstate.OnHost
		if n.Phase() != cmdstate.NotAdmitted {
			s.tryStart(n, nil)
		}
	} else {
		s.endEarly(n, context.Canceled)
	}
	return true
}

// endEarly ends a command ahead of what it waits for.
func (s *scheduler) endEarly(n *cmdstate.Node, err error) {
	s.end(n, err)
	noteEndedEarly(n)
}

// markDeviceLost records a fault that a stream has reported. The caller's next dispatch fails the pending commands.
func (s *scheduler) markDeviceLost(qs *queueStream, cause error) {
	if s.synchronous && !qs.timeline.isEmpty() {
		cause = fmt.Errorf("in %s: %w", qs.timeline.oldest().Describe(), cause)
	}
	_ = qs.stream.Lose(cause) // failPending reads the first cause from the device
}

// failPending ends every command with the cause of the device's loss, except those that the device had finished.
func (s *scheduler) failPending() {
	if s.lost || s.state == released {
		return
	}
	s.lost = true
	s.stopAhead(0)
	for _, qs := range s.streams.all() {
		s.retire(qs)
		qs.timeline.abandon()
		qs.batch.accepted(qs.batch.len())
		s.updateWatch(qs)
	}
	s.failThroughPhase(cmdstate.OnStream, fmt.Errorf("gpuq: %w", s.target.Device.Lost()))
}

// Abandon implements resource.Queue.
func (s *scheduler) Abandon() {
	s.mu.Lock()
	defer s.unlock()
	s.close()
	s.failThroughPhase(cmdstate.AwaitingEarlier, s.failed("a held command", resource.ErrContextClosed))
	s.markAll(tap.Closing)
}

// Drain implements resource.Queue.
func (s *scheduler) Drain() {
	_ = s.waitThrough(context.Background(), never) // it fails only when its context ends
}

// failThroughPhase fails, oldest first, the commands that are no further than last, and every host function. The
// runtime's own work on a goroutine is left to end by itself, because until then it uses the user's slices.
func (s *scheduler) failThroughPhase(last cmdstate.Phase, err error) {
	s.stopAhead(0)
	s.hostWork.cancel() // first, so that a function which starts after its event has ended finds its context cancelled
	for n := s.pending.head; n != nil; {
		next := n.Next
		if n.Phase() <= last || n.Route.RunsUserCode() {
			s.endEarly(n, err)
		}
		n = next
	}
}
