package hostqueue

import (
	"runtime"
	"slices"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/streampool"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// A command.InStream borrows one of the queue's streams in three steps. Its waits, and all that is ahead of it, are
// submitted. The user's function runs on a goroutine, with no lock held, and puts a library's work on the stream. Then
// the command takes the stream's next point, as if it had been lowered to that work, and its dependants follow it on the
// device. Meanwhile no other command is placed on the stream, but markers for earlier ones still go out.

// loan is a command whose function has a stream.
type loan struct {
	hostTask
	stream  *queueStream
	library cmdstate.Library // the command's, until it has that back
	// waitsForPeers says that a marker behind the work would wait for other ranks, who may be waiting for what it covers.
	waitsForPeers bool
	ahead         *lookahead // nil if nothing may be lowered ahead
	recorded      bool       // a leg has put the command on the stream
	ready         bool       // the stream has taken all that precedes the function's work
	earlierLegs   int32      // those of the series that its goroutine has just ended; see afterLoans
	// waitedFor keeps open the streams that the device waits for. The command's own references would go if it ended early.
	waitedFor []*streampool.Stream
}

func (s *scheduler) newLoan(n *cmdstate.Node, qs *queueStream) *loan {
	l := spareLoans.Get().(*loan)
	l.Context, l.node, l.stream, l.library = s.hostWork.ctx, n, qs, n.Action.(cmdstate.Library)
	l.waitsForPeers = slices.ContainsFunc(n.Action.Resources().Parties, cmdstate.Party.HasPeers)
	return l
}

// lend starts the function of n, each of whose dependencies has ended or can be waited for on the device. It returns
// false if the stream cannot be lent.
func (s *scheduler) lend(n *cmdstate.Node, qs *queueStream) bool {
	if s.synchronous || !s.retainStreams() {
		return false
	}
	l := s.newLoan(n, qs)
	if l.waitsForPeers {
		qs.markLast(tap.Observed)
	}
	point := qs.timeline.placed + 1
	qs.pushWaits(n, point)
	for _, dep := range n.Deps {
		if dep.Stream != nil && dep.Stream.Retain() {
			l.waitedFor = append(l.waitedFor, dep.Stream)
		}
	}
	if n.Profile != nil {
		n.Profile.Submitted = hostclock.Now()
		qs.batch.push(&hal.Op{Verb: hal.VerbNop, Timing: &n.Profile.First}, point)
	}
	qs.borrower = n
	n.MoveToGoroutine()
	n.Event.Advance(eventstate.Submitted)
	s.submit(qs)
	l.ready = qs.batch.state == empty && inheritedFailure(n) == nil && s.target.Device.Lost() == nil
	if l.ready {
		s.beginLookahead(l)
	}
	s.steps = append(s.steps, l)
	return true
}

func (l *loan) Step() []eventstate.Step {
	if l.stream.queue.standby.handOver(l) {
		return nil
	}
	return eventstate.Start(l)
}

func (l *loan) Run() eventstate.Task {
	runtime.LockOSThread() // through the standby too, or each run of the collector may move a loop to another thread
	defer runtime.UnlockOSThread()
	b := &borrower{first: l, last: l, legs: l.earlierLegs}
	released := l.supervise(func() error {
		if !l.ready && !l.awaitStream() {
			return nil
		}
		runningFunctions.enter(&l.hostTask)
		defer runningFunctions.leave(&l.hostTask)
		return b.run(l.stream.native.(hal.Lender))
	}, func(err error) []eventstate.Step {
		defer func() {
			for _, stream := range l.waitedFor {
				stream.Release()
			}
			l.stream.queue.releaseStreams()
		}()
		return b.last.end(err)
	})
	return l.stream.queue.afterLoans(b.legs, released)
}

// awaitStream waits until a stream that was full has taken all that precedes the loan. It reports false if the function
// must not run after all.
func (l *loan) awaitStream() bool {
	s := l.stream.queue
	for {
		s.lock()
		s.dispatch()
		s.submit(l.stream)
		proceed := l.node.Phase() != cmdstate.Retired && inheritedFailure(l.node) == nil
		done := !proceed || l.stream.batch.state == empty
		s.unlock()
		if done {
			return proceed
		}
		spinwait.Nap(20 * time.Microsecond)
	}
}

// Submit implements cmdstate.Submitter.
func (l *loan) Submit(ops []hal.Op) error {
	s := l.stream.queue
	for len(ops) > 0 {
		err := s.target.Device.WithMemory(func() error {
			s.lock()
			defer s.unlock()
			n, err := l.stream.native.Submit(ops)
			ops = ops[n:]
			return err
		})
		if err != nil {
			return s.target.Device.RecordIfLost(err)
		}
		if len(ops) > 0 {
			spinwait.Nap(20 * time.Microsecond)
		}
	}
	return nil
}

// end puts the command on the stream, behind whatever its function has left there, even if that failed.
func (l *loan) end(err error) []eventstate.Step {
	n, qs, s := l.node, l.stream, l.stream.queue
	s.lockAsBorrower(&s.mu)
	if qs.ahead == l.ahead {
		s.stopAhead(0)
		qs.ahead = nil
	}
	if l.recorded {
		s.advance()
		return s.unlockWithSteps()
	}
	action := l.library
	qs.borrower, l.library = nil, nil  // the function may keep its context, which must not keep the buffers alive
	if n.Phase() == cmdstate.Retired { // the context is closed or the device lost, and nothing will follow on the stream
		s.unlock()
		qs.stream.Discard()
		qs.native.(hal.Lender).Drain()
		releaseAction(action, cmdstate.Failed)
		return nil
	}
	n.Action = action
	if err != nil {
		presetFailure(n, s.failed(n.Describe(), err))
	} else if inherited := inheritedFailure(n); inherited != nil {
		presetFailure(n, inherited)
	}
	if failure := n.PresetErr.Load(); failure != nil {
		abortParties(n, *failure)
	}
	op := hal.Op{Verb: hal.VerbLibrary}
	if n.Profile != nil {
		op.Timing = &n.Profile.Last
	}
	qs.take(n)
	qs.batch.push(&op, n.Point)
	s.placed(n, qs, cmdstate.OnDevice, false)
	if qs.timeline.unmarked() >= minBatch {
		qs.markLast(tap.Full)
		s.retire(qs)
	}
	s.admit(nil)
	s.dispatch()
	return s.unlockWithSteps()
}

// tendLoans is how an enqueuer that lacks room waits for a series of loans: it naps, and then records and retires what has run.
// Waiting for one of the commands would cut the series there. It releases the lock meanwhile, and reports false if nothing has
// moved on.
func (s *scheduler) tendLoans() bool {
	qs := s.streams.first()
	a, oldest, placed := qs.ahead, s.pending.head, qs.timeline.placed
	if a == nil || s.pending.users < maxBatch {
		return false
	}
	nap := tendEvery
	if a.tending.Load() { // a second thread that is often awake might share the borrower's core
		nap = tick
	}
	s.unlock()
	spinwait.Nap(nap)
	s.mu.Lock()
	a.lowerMore()
	s.advance()
	return s.pending.head != oldest || qs.timeline.placed != placed
}

// pastCollectives returns the command that an enqueuer who lacks room should wait for, in place of the oldest. Collectives
// reach the stream one at a time, so a wait for each oldest command would put a marker behind every one of them. The result
// is up to a batch further on, with nothing before it that waits for the user's code.
func (s *scheduler) pastCollectives(n *cmdstate.Node) *cmdstate.Node {
	if gate := s.admission.gate; s.outOfOrder || gate == nil || !gate.Joint || s.pending.users < maxBatch {
		return n
	}
	for range minBatch {
		next := n.Next
		if next == nil || len(next.Deps) > 0 || endsOnlyByUser(&next.Event) {
			break
		}
		n = next
	}
	return n
}
