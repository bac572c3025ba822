package hostqueue

import (
	"context"
	"fmt"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/fairlock"
)

// window is how many commands a caller may run ahead of the device: enough to hide the wake-up of one that slept.
const window = 2048

// backpressure makes Enqueue wait while the queue is a window ahead of the device, which bounds its memory.
type backpressure struct {
	// line is held by the one enqueuer that waits for room, and the others wait for it in turn. Otherwise those that
	// need little room would keep out one that needs much.
	line    fairlock.Lock
	waiting int // the enqueuers in line, the first included
	blocker userBlocker
}

// userBlocker caches the host function or unset user event that the oldest command depends on. While there is one,
// Enqueue must not wait for room: its caller may be the code that has to end it.
type userBlocker struct {
	oldest *cmdstate.Node
	root   *eventstate.Event
	search *waitSearch // it found root, and goes on from there once root has ended
}

// roomState is what an Enqueue may do about the queue's length.
type roomState uint8

const (
	hasRoom       roomState = iota
	mustWait                // for the oldest command, which the runtime and the device will end by themselves
	blockedByUser           // waiting might never end, so commands are taken up to MaxPending
)

// ended forgets a blocker whose command leaves the queue.
func (b *backpressure) ended(n *cmdstate.Node) {
	if b.blocker.oldest == n {
		b.blocker = userBlocker{}
	}
}

// isKnownBlocked reports whether the cached blocker still holds oldest back.
func (b *backpressure) isKnownBlocked(oldest *cmdstate.Node) bool {
	if b.blocker.oldest == oldest && b.blocker.search.isStale() {
		b.blocker = userBlocker{}
	}
	return b.blocker.oldest == oldest && !b.blocker.root.Ended()
}

// takeSearch returns the search for what blocks oldest. It leaves the cache, so that no two enqueuers share it.
func (b *backpressure) takeSearch(oldest *cmdstate.Node) *waitSearch {
	cached := b.blocker
	b.blocker = userBlocker{}
	if cached.oldest == oldest {
		return cached.search
	}
	return newWaitSearch(endsOnlyByUser, oldest)
}

// endsOnlyByUser reports whether an unfinished event is a user event or a host function.
func endsOnlyByUser(e *eventstate.Event) bool {
	n := cmdstate.Of(e)
	return e.Owner() == nil || n != nil && (n.Route == cmdstate.UserCode || n.Route == cmdstate.Lends && !n.Joint)
}

// makeRoom waits until count more commands fit, if it is safe to wait. It may release the lock meanwhile.
func (s *scheduler) makeRoom(ctx context.Context, count int) error {
	if err := s.usable(); err != nil {
		return err
	}
	limit := min(window, s.maxPending) - count
	if s.pending.users <= limit && s.backpressure.waiting == 0 {
		return nil
	}
	if count > s.maxPending {
		return fmt.Errorf("%w: %d commands can never fit MaxPending(%d)", ErrFull, count, s.maxPending)
	}
	if err := s.waitInLine(ctx, max(limit, 0)); err != nil {
		return err
	}
	if s.usable() == nil && s.pending.users+count > s.maxPending {
		return fmt.Errorf("%w: %d commands are held behind a host function or a user event", ErrFull, s.pending.users)
	}
	return s.usable()
}

// waitInLine waits until no more than limit commands are pending. The first in line leaves whenever the user blocks
// the queue, so nobody behind it waits for the user's code either.
func (s *scheduler) waitInLine(ctx context.Context, limit int) error {
	b := &s.backpressure
	b.waiting++
	defer func() { b.waiting-- }()
	if !b.line.TryLock() {
		s.unlock()
		err := b.line.Lock(ctx)
		if s.mu.Lock(); err != nil {
			return err
		}
	}
	defer b.line.Unlock()
	return s.waitUnlessUserBlocks(ctx, func() bool { return s.pending.users <= limit })
}

// waitUnlessUserBlocks waits for one oldest command after another until enough reports true. It releases the lock
// meanwhile, and fails only when ctx ends.
func (s *scheduler) waitUnlessUserBlocks(ctx context.Context, enough func() bool) (err error) {
	for err == nil && s.roomState(enough) == mustWait {
		err = s.waitForOldest(ctx)
	}
	return err
}

// roomState may release the lock, to search for what the oldest command waits for.
func (s *scheduler) roomState(enough func() bool) roomState {
	for !enough() && s.state == open {
		oldest := s.pending.head
		if s.backpressure.isKnownBlocked(oldest) {
			return blockedByUser
		}
		// A command on a stream needs no search: the device is never given work that waits for the host.
		if (oldest.Phase() == cmdstate.OnStream || !s.findUserBlocker(oldest)) && s.pending.head == oldest {
			return mustWait
		}
	}
	return hasRoom
}

// findUserBlocker releases the lock while it searches, because the search takes other queues' locks.
func (s *scheduler) findUserBlocker(oldest *cmdstate.Node) (found bool) {
	search := s.backpressure.takeSearch(oldest)
	s.unlock()
	root := search.find()
	s.mu.Lock()
	if root != nil && s.pending.head == oldest {
		s.backpressure.blocker = userBlocker{oldest, root, search}
	}
	return root != nil
}

// waitForOldest releases the lock while it waits. In order, the open batch stays open if the device has other batches
// to work on, because cutting it here would give it a shape that the back end's cache never sees again.
func (s *scheduler) waitForOldest(ctx context.Context) error {
	if s.tendLoans() {
		return ctx.Err()
	}
	oldest := s.pastCollectives(s.pending.head)
	keepOpen := !s.outOfOrder && oldest.Phase() == cmdstate.OnStream && oldest.Point <= s.streams.of(oldest).timeline.accepted
	if keepOpen {
		s.gather.beginThrottle()
		if s.pending.users < maxBatch { // with more, the oldest has long been sent on
			s.hurry(s.streams.of(oldest), oldest.Point)
		}
	} else {
		s.markForObserver(oldest)
	}
	s.unlock()
	err := s.await(ctx, oldest)
	s.mu.Lock()
	if keepOpen {
		s.gather.endThrottle()
		s.dispatch()
		if s.gather.isGathering() {
			s.flusher.hurry()
		}
	}
	return err
}
