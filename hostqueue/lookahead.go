package hostqueue

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// In a loop of launches and library calls, one goroutine must make all the calls of the driver, and the queue's work between
// them would take as long again. So that work is done before and afterwards, on another goroutine. Plain commands behind a loan
// are lowered ahead, in legs that each lead to the next loan. The borrower's goroutine runs leg after leg without the queue's
// lock, and catchUp later records what it has done, as if each command had been admitted in its turn.
//
// Until then the queue sees those commands as held behind the earlier loan. So whatever would cancel one, or needs a marker
// behind it, first calls stopAhead.
const (
	legsAtOnce = 16  // are lowered when a loan begins, and later handed to the borrower together
	maxLegs    = 192 // are lowered ahead
	fewLegs    = 96  // with so few left, more are asked for. They outlast the waking of a thread
	legsToTend = 4   // must have run before that, or a short series would start a goroutine for each

	tendEvery = 200 * time.Microsecond // fewLegs outlast it
)

// lookahead belongs to one goroutine's series of loans on an in-order queue.
type lookahead struct {
	first *loan

	// mu is held for each Submit, so that the lists always say what the stream has. It is taken after the queue's lock.
	mu      sync.Mutex
	running *loan // the one whose function has the stream, or has just returned; nil after a leg was cut short
	ahead   fifo.List[*leg]
	behind  []*leg // they have run, and are not recorded yet
	spare   []*leg // takes turns with behind. An allocation could make the borrower wait for the collector

	point, marked uint64      // the one that the running loan will get, and that of the last marker
	tending       atomic.Bool // a goroutine will come to record and lower legs
}

func (a *lookahead) queue() *scheduler { return a.first.stream.queue }

// beginLookahead is called when l has been given its stream.
func (s *scheduler) beginLookahead(l *loan) {
	qs := l.stream
	if !s.outOfOrder && qs.timings.unresolved.Len() == 0 && l.node.Profile == nil {
		l.ahead = &lookahead{first: l, running: l, point: qs.timeline.placed + 1, marked: qs.timeline.signaled}
		qs.ahead = l.ahead
		s.lowerAhead(qs)
	}
}

func isObserved(n *cmdstate.Node) bool { return n.NeedsMarker || n.Event.Interest() != 0 }

// lowerAhead lowers up to legsAtOnce legs, and reports whether more may follow.
func (s *scheduler) lowerAhead(qs *queueStream) bool {
	a := qs.ahead
	spinwait.Lock(&a.mu)
	last, count := a.running, a.ahead.Len()
	if count > 0 && last != nil {
		last = a.ahead.Items()[count-1].to
	}
	a.mu.Unlock()
	var room [legsAtOnce]*leg
	legs := room[:0]
	for last != nil && len(legs) < legsAtOnce && s.frees.isEmpty() && !s.lost && !s.target.Context.Closed() && !isObserved(last.node) {
		next := s.lowerLeg(last)
		if next == nil {
			break
		}
		legs, last = append(legs, next), next.to
	}
	spinwait.Lock(&a.mu)
	defer a.mu.Unlock()
	for _, next := range legs {
		a.ahead.Push(next)
	}
	return len(legs) == legsAtOnce && a.ahead.Len() < maxLegs
}

// Other cores have written the legs, and the borrower would wait for each cache miss in turn. So it loads the next ones while
// the driver is at work. A core has only some sixteen loads in flight, so that is done in two parts.

func (a *lookahead) warmNext() {
	if legs := a.ahead.Items(); len(legs) > 0 {
		legs[0].touched.Fetch()
	}
}

func (a *lookahead) warmSecond() {
	if legs := a.ahead.Items(); len(legs) > 1 {
		prefetch.ToRead(prefetch.One(legs[1]))
	}
}

// runLeg is called when the running loan's function has succeeded. It returns the loan whose function is next, or nil.
func (a *lookahead) runLeg(lender hal.Lender) *loan {
	if !a.mu.TryLock() {
		a.queue().lockAsBorrower(&a.mu)
	}
	defer a.mu.Unlock()
	if a.ahead.Len() == 0 {
		return nil
	}
	next := a.ahead.Items()[0]
	if next.from != a.running || next.hasListeners() || inheritedFailure(next.to.node) != nil {
		return nil
	}
	a.ahead.Pop()
	// A marker is one more call of the driver, and nobody waits for these commands, so batches are as long as they may be.
	if a.point += uint64(len(next.ops)); next.to.waitsForPeers || a.point-a.marked > maxBatch {
		a.marked = a.point - 1
		next.ops = append(next.ops, hal.Op{Verb: hal.VerbSignal, Point: a.marked})
	}
	a.warmSecond()
	next.taken, _ = lender.Relend(next.ops) // the queue offers the rest again, and deals with any error
	a.behind = append(a.behind, next)
	if next.taken < len(next.ops) {
		a.running = nil
		return nil
	}
	a.running = next.to
	for _, n := range next.nodes {
		n.Event.Advance(eventstate.Submitted)
	}
	// A listener who has come since the first look, and found its command still Queued, counts on being noticed.
	if (a.ahead.Len() < fewLegs && len(a.behind) >= legsToTend || next.hasListeners()) && !a.tending.Load() && !a.tending.Swap(true) {
		go a.tend()
		spinwait.Rouse()
	}
	a.warmNext()
	return next.to
}

// tend comes back for as long as legs are being run, because starting a goroutine would take the borrower the time of two legs.
func (a *lookahead) tend() {
	s := a.queue()
	for last := uint64(0); ; spinwait.Nap(tendEvery) {
		s.mu.Lock()
		a.lowerMore()
		placed := s.streams.first().timeline.placed
		goesOn := s.streams.first().ahead == a && placed != last && s.crowd.hasProcessorsToSpare()
		if last = placed; !goesOn {
			a.tending.Store(false) // before advance catches up, so that no request is lost
		}
		s.advance()
		if s.unlock(); !goesOn {
			return
		}
	}
}

// isTended reports whether a series of loans is making progress, and so sends its own markers and is being retired.
func (s *scheduler) isTended() bool {
	a := s.streams.first().ahead
	return a != nil && a.tending.Load()
}

// lowerMore records the legs that have run, and replaces them.
func (a *lookahead) lowerMore() {
	s := a.queue()
	s.catchUp()
	qs := s.streams.first()
	for range maxLegs / legsAtOnce { // a bound, since the borrower may take legs as fast as they come
		if qs.ahead != a || !s.lowerAhead(qs) {
			break
		}
	}
}

// catchUp records the legs that have run.
func (s *scheduler) catchUp() { s.stopAhead(never) }

// stopAhead is catchUp, after dropping the legs that would start the command at seq or any later one.
func (s *scheduler) stopAhead(seq uint64) {
	qs := s.streams.first()
	a := qs.ahead
	if a == nil {
		return
	}
	spinwait.Lock(&a.mu)
	for a.ahead.Len() > 0 && a.ahead.Items()[a.ahead.Len()-1].to.node.Seq >= seq {
		a.ahead.Truncate(a.ahead.Len() - 1)
	}
	legs := a.takeBehind()
	a.mu.Unlock()
	s.record(qs, legs)
}

// takeBehind needs a.mu. Its result is valid until the next call.
func (a *lookahead) takeBehind() (legs []*leg) {
	if len(a.behind) > 0 {
		legs, a.behind, a.spare = a.behind, a.spare[:0], a.behind
	}
	return legs
}

// record does for legs that have run what the loans' ends and admission would have.
func (s *scheduler) record(qs *queueStream, legs []*leg) {
	for _, l := range legs {
		qs.borrower, l.from.node.Action, l.from.recorded = nil, l.from.library, true
		for i, n := 0, l.from.node; n != l.to.node; i++ {
			if qs.take(n); i >= l.taken {
				qs.batch.push(&l.ops[i], n.Point)
			}
			s.placed(n, qs, cmdstate.OnDevice, false)
			if n = l.nodes[i]; n != l.to.node || l.taken == len(l.ops) {
				s.admission.admitNext(false)
			}
		}
		l.from.library = nil
		if l.taken < len(l.ops) {
			qs.ahead = nil
			break
		}
		if marker := &l.ops[len(l.ops)-1]; marker.Verb == hal.VerbSignal {
			qs.batch.accepted(qs.batch.len()) // during a loan it has only markers, which must not lower the timeline
			qs.markerSent(marker.Point, tap.Full)
		}
		qs.borrower = l.to.node
		l.to.node.MoveToGoroutine()
		l.recycle()
	}
	if len(legs) > 0 {
		clear(legs)
		s.wakeDeviceWaiters(qs)
	}
}
