package hostqueue

import (
	"context"
	"math"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// SetWaiting changes the policy that [Waiting] has set, for the waits that begin from now on.
func (q *Queue) SetWaiting(p WaitPolicy) error {
	if !q.valid() {
		return errNilQueue
	}
	err := p.check()
	if err == nil {
		q.s.policy.Store(int32(p))
	}
	return q.s.failed("SetWaiting", err)
}

func (s *scheduler) waitPolicy() WaitPolicy { return WaitPolicy(s.policy.Load()) }

// spinBudget returns how long a goroutine spins before it sleeps, and how often it yields meanwhile. Adaptive is the
// budget for a GPU. A device that runs in this process gets less, because it needs the processor for the work itself.
func (s *scheduler) spinBudget(adaptive time.Duration) (budget, slice time.Duration) {
	budget, slice = adaptive, 40*time.Microsecond
	if s.info.InProcess {
		budget, slice = adaptive/10, 2*time.Microsecond
	} else if s.crowd.hasProcessorsToSpare() { // after a yield it may go on with another processor's cold caches
		slice = 250 * time.Microsecond
	}
	if s.waitPolicy() == Block {
		budget = 0
	}
	return budget, slice
}

// maySpinFreely reports whether a thread that spins takes nothing from other work, and the user allows it.
func (s *scheduler) maySpinFreely() bool {
	return s.crowd.hasProcessorsToSpare() && !s.crowd.isCrowded() && s.waitPolicy() != Block
}

// Poll implements cmdstate.Queue. It never waits for the lock: whoever holds it is advancing the queue already.
func (s *scheduler) Poll(n *cmdstate.Node) {
	if s.mu.TryLock() {
		defer s.unlock()
		if s.dispatcher.workerPending && n.Phase() == cmdstate.NotAdmitted {
			return
		}
		s.markForObserver(n)
		s.advance()
	}
}

// Watch implements cmdstate.Queue.
func (s *scheduler) Watch(n *cmdstate.Node) []eventstate.Step {
	if n.Event.Interest()&eventstate.OnHost != 0 && isHeld(n) {
		return nil // place will see the listener, as it sees one that came before Enqueue
	}
	s.mu.Lock()
	if qs := s.streams.first(); s.isSentAlone(n, qs) {
		s.gather.waitedFor()
		qs.watch.promptlyThrough(n.Point)
		s.retire(qs)
		s.updateWatch(qs)
	} else {
		s.markForObserver(n)
		s.watch(n)
	}
	return s.unlockWithSteps()
}

func (s *scheduler) watch(n *cmdstate.Node) {
	if n.Phase() == cmdstate.OnStream {
		s.streams.of(n).watch.promptlyThrough(n.Point)
	} else if gate := s.admission.gateOnStream(); gate != nil && n.Phase() == cmdstate.NotAdmitted {
		s.streams.of(gate).watch.promptlyThrough(gate.Point)
	}
	s.advance()
}

// isHeld reports whether a command of the user's has yet to reach a stream or a goroutine. It needs no lock.
func isHeld(n *cmdstate.Node) bool { return !n.Hidden && n.Event.Status() == eventstate.Queued }

func (s *scheduler) waitFor(ctx context.Context, n *cmdstate.Node) error {
	// Sleep without taking the queue's lock if the event is watched already, or if it is still held and too many
	// goroutines are spinning.
	if s.waitPolicy() != Spin && (n.Event.HasChannel() || isHeld(n) && spinwait.Crowded()) {
		return n.Event.Park(ctx)
	}
	defer s.crowd.leave(s.crowd.enter())
	s.lock()
	s.markForObserver(n)
	if !s.crowd.isCrowded() || s.waitPolicy() == Spin {
		s.unlock()
		return s.await(ctx, n)
	}
	defer s.crowd.takeTurn()
	qs, point := s.soleMarker(n), n.Point
	if qs == nil && n.Phase() == cmdstate.OnStream { // this saves Park from taking the lock again
		n.Event.DoneUnwatched()
		s.watch(n)
	}
	s.unlock()
	if qs != nil {
		s.dozeOn(ctx, qs, point)
	}
	if n.Event.Ended() {
		return nil
	}
	return n.Event.Park(ctx)
}

// await waits for a command whose marker has been asked for. For a while it spins and retires the queue's batches
// itself, which is quicker than being woken by a watcher. Then it sleeps.
func (s *scheduler) await(ctx context.Context, n *cmdstate.Node) error {
	budget, slice := s.spinBudget(500 * time.Microsecond)
	s.spinFor(ctx, n, budget, slice)
	if s.waitPolicy() == Spin && !n.Event.Ended() {
		eventstate.Run(n.Event.Watch()) // a fault comes to light only where a watcher sleeps in the driver
		s.spinFor(ctx, n, math.MaxInt64, slice)
	}
	if n.Event.Ended() {
		return nil
	}
	return n.Event.Park(ctx)
}

func (s *scheduler) spinFor(ctx context.Context, n *cmdstate.Node, budget, slice time.Duration) {
	if budget == 0 || !s.retainStreams() {
		return
	}
	cancelled := ctx.Done()
	spinwait.Spin(budget, slice, func() bool {
		if s.canRetire() && s.mu.TryLock() {
			s.advance()
			s.unlock()
		}
		return n.Event.Ended() || spinwait.IsClosed(cancelled)
	})
	s.releaseStreams()
}

// canRetire reports whether any stream has reached its next marker. It needs no lock.
func (s *scheduler) canRetire() bool {
	for _, qs := range s.streams.all() {
		if due := qs.retirer.due.Load(); due != never && qs.native.Reached() >= due {
			return true
		}
	}
	return false
}

// waitThrough waits for every command up to seq. It starts with the newest, because that usually ends last and so
// one wait is enough.
func (s *scheduler) waitThrough(ctx context.Context, seq uint64) error {
	for first := true; ; first = false {
		s.mu.Lock()
		if s.pending.isEmptyThrough(seq) {
			s.unlock()
			return nil
		}
		n := s.pending.head
		if first && s.pending.tail.Seq <= seq {
			n = s.pending.tail
		}
		s.markAll(tap.Observed)
		s.unlock()
		if err := s.waitFor(ctx, n); err != nil {
			return err
		}
	}
}
