package hostqueue

import (
	"cmp"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
)

// retirer is the state of ending one stream's commands.
type retirer struct {
	// blocked says that the device has passed the oldest command, but a dependency of it on another stream has not
	// been retired yet. That dependency's end unblocks it.
	blocked bool
	// due is the point at which there will be something to retire, or never. Waiters spin on it without the lock.
	due atomic.Uint64
}

func (r *retirer) setBlocked(blocked bool) { r.blocked = blocked }

func (r *retirer) setDue(point uint64) { storeIfChanged(&r.due, point) }

// storeIfChanged leaves the cache line shared with the goroutines that spin on it, when it can.
func storeIfChanged(word *atomic.Uint64, value uint64) {
	if word.Load() != value {
		word.Store(value)
	}
}

const (
	retireEvery    = 64
	prefetchAtOnce = 32 // commands
)

// sweeper has an enqueuer that never waits retire its own finished commands now and then, while they are still in its
// processor's cache.
type sweeper struct{ lastSeq uint64 }

func (w *sweeper) isDue(pending *pendingList) bool {
	if pending.lastSeq-w.lastSeq < retireEvery || pending.users < retireEvery {
		return false
	}
	w.lastSeq = pending.lastSeq
	return true
}

func (s *scheduler) retireAll() {
	for _, qs := range s.streams.all() {
		s.retire(qs)
	}
}

// retire ends the commands that the stream has passed.
func (s *scheduler) retire(qs *queueStream) { s.retireThrough(qs, qs.timeline.accepted) }

func (s *scheduler) retireThrough(qs *queueStream, point uint64) {
	t := &qs.timeline
	if t.nextMarker() == never || qs.retirer.blocked {
		return
	}
	crowded, fetched := s.crowd.isCrowded(), t.retired // in a crowd, another core is likely to have enqueued the commands
	for done := t.doneThrough(point, qs.native); t.retired < done; {
		if crowded && t.retired >= fetched {
			fetched = min(done, t.retired+prefetchAtOnce)
			qs.touched = cmdstate.Prefetch(t.commands.Items()[:fetched-t.retired], qs.touched)
		}
		n := t.oldest()
		if len(n.Deps) > 0 && s.hasUnretiredDep(qs, n) {
			return
		}
		t.retireOldest()
		err := inheritedFailure(n)
		if n.Profile != nil {
			err = cmp.Or(err, s.resolveTimes(qs, n))
		}
		s.end(n, err)
	}
}

// hasUnretiredDep reports whether n must stay unfinished because a dependency that the device has waited for is still
// unfinished on the host. It retires that dependency itself if the other queue's lock is free.
func (s *scheduler) hasUnretiredDep(qs *queueStream, n *cmdstate.Node) bool {
	for ; int(n.DepsChecked) < len(n.Deps); n.DepsChecked++ {
		dep := &n.Deps[n.DepsChecked]
		if dep.Stream != nil && !dep.Event.Ended() {
			other := cmdstate.Of(dep.Event)
			owner := schedulerOf(other)
			busy := owner != s && !s.tryOnOther(owner, func() { owner.retireThrough(owner.streams.of(other), other.Point) })
			// If nobody sleeps on n, the next attempt to retire will do. Waiting for a busy queue's command would have
			// this goroutine and that queue's enqueuer contend for both locks at every command.
			if busy && qs.watch.through < n.Point {
				return true
			}
		}
		if s.retryAfter(n, dep.Event, eventstate.OnHost) {
			qs.retirer.setBlocked(true)
			return true
		}
	}
	return false
}

// endWithoutWork ends a command that has inherited a failure, or that has nothing to do and nothing to wait for.
func (s *scheduler) endWithoutWork(n *cmdstate.Node, err error) {
	if n.Profile != nil {
		n.Profile.TookNoTime()
	}
	s.end(n, err)
}

// end takes n out of the queue and releases all that it holds. Its event ends last, so that a waiter who goes on
// finds the buffers released.
func (s *scheduler) end(n *cmdstate.Node, err error) {
	if !s.frees.isEmpty() {
		s.frees.ended(n)
	}
	if err == nil && n.Action != nil {
		if err = n.Action.Finish(); err != nil {
			err = s.failed(n.Describe(), err)
		}
	}
	switch {
	case err != nil:
		recordFailure(n, err)
		abortParties(n, err)
		releaseAction(n.Action, cmdstate.Failed)
	case n.Epoch.Spent != nil && isRecycled(n):
		releaseAction(n.Action, cmdstate.Spent)
		*n.Epoch.Spent = append(*n.Epoch.Spent, n.Action)
	default:
		releaseAction(n.Action, cmdstate.Succeeded)
	}
	dropDeps(n)
	s.admission.ended(n)
	s.backpressure.ended(n)
	s.pending.remove(n)
	if !s.releases.isEmpty() {
		s.releases.runDue(&s.pending)
	}
	n.Action = nil
	n.SetPhase(cmdstate.Retired)
	if !n.Event.Ended() { // the event of a cancelled barrier has ended already
		s.endEvent(n, err)
	}
}

// isRecycled reports whether n's action knows the outcome Spent, as a ready one and a transfer do.
func isRecycled(n *cmdstate.Node) bool {
	_, ok := n.Action.(cmdstate.StagedRead)
	return ok
}

func (s *scheduler) endEvent(n *cmdstate.Node, err error) {
	s.pending.eventEnded(n)
	s.steps = n.Event.End(err, s.steps)
}

func releaseAction(a cmdstate.Action, outcome cmdstate.Outcome) {
	if a == nil {
		return
	}
	a.Resources().Release()
	a.Release(outcome)
}

// dropDeps keeps a finished command's event from holding its whole history alive.
func dropDeps(n *cmdstate.Node) {
	if n.Deps == nil {
		return
	}
	for _, dep := range n.Deps {
		if dep.Stream != nil {
			dep.Stream.Release()
		}
	}
	n.Deps, n.DepsChecked = nil, 0
}
