package hostqueue

import (
	"time"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// serveRequests is the server of the request line. It ends once nobody has come for a moment.
func (s *scheduler) serveRequests() {
	const linger = 50 * time.Microsecond // waking a thread takes about as long
	const maxDeferred = 256              // requests, for which a stream that gets none of them may have to wait
	const recountEvery = 8               // requests; a stream's share depends on the length of the line
	var taken fifo.List[*request]
	for count := 1; ; count++ {
		switch {
		case taken.Len() > prefetchDepth && count%recountEvery != 0:
		case taken.Len() > 0:
			s.requests.moveTo(&taken)
		case spinwait.Spin(linger, linger, func() bool { return s.requests.moveTo(&taken) || s.retireForLine() }):
			prefetchBehind(taken.Items())
		case s.requests.retire():
			return
		}
		if taken.Len() == 0 {
			continue
		}
		r := taken.Pop()
		prefetchBehind(taken.Items())
		s.mu.Lock()
		s.requests.moreFollow = false // it may have to wait for room
		committed := s.serve(r)
		s.requests.moreFollow = taken.Len() > 0 && count%maxDeferred != 0
		s.requests.share = (s.pending.users + taken.Len()*len(r.cmds)) / maxDeviceStreams
		if committed {
			s.chainRequest(r, s.placeReady(r))
		}
		s.startEnqueued()
		s.requests.share = 0
		s.unlockAsServer()
	}
}

// serve reports whether it has committed r.
func (s *scheduler) serve(r *request) bool {
	err := s.roomFor(r)
	if !r.claimed.CompareAndSwap(false, true) {
		return false
	}
	if err == nil {
		err = s.acceptAll(r.cmds)
	}
	if r.err = err; err != nil {
		close(r.wake)
		return false
	}
	nodeOf(r.cmds[len(r.cmds)-1]).Event.AddWaiter(eventstate.OnHost, r) // it is Created, and so has not ended
	s.commitRequest(r)
	r.epoch.Spent = &r.spent
	return true
}

// prefetchDepth is how many requests prefetchBehind looks at.
const prefetchDepth = 3

// prefetchBehind loads what the requests behind the one in hand will need. Each step follows the pointers that an earlier
// call has loaded.
func prefetchBehind(next []*request) {
	if len(next) > 2 {
		prefetch.ToWrite(prefetch.One(next[2]))
	}
	if len(next) > 1 {
		prefetch.ToRead(next[1].touched)
	}
	if len(next) > 0 {
		next[0].touched.Fetch()
	}
}

// streamToFill returns the stream of an out-of-order queue that the request in hand should join, or nil. Full batches on few
// streams cost the host far less than short ones on many. So a stream whose work is all brief takes requests until it has its
// share, which is what it would get anyway if the device were the slower side. If that share is a batch or more, the stream
// may exceed it to fill the batch that it has begun.
func (s *scheduler) streamToFill() (first *queueStream) {
	share := s.requests.share
	if share == 0 {
		return nil
	}
	for _, qs := range s.streams.all() {
		switch {
		case qs.borrower != nil || qs.lastLengthy > qs.timeline.retired:
		case qs.batch.state == due && share >= minBatch:
			return qs
		case first == nil && qs.timeline.commands.Len() < share:
			first = qs
		}
	}
	return first
}

// retireForLine has an idle server do the watcher's work, and reports whether there was any.
func (s *scheduler) retireForLine() bool {
	if !s.retainStreams() {
		return false
	}
	defer s.releaseStreams()
	if !s.canRetire() || !s.mu.TryLock() {
		return false
	}
	s.advance()
	s.unlockAsServer()
	return true
}

func (s *scheduler) unlockAsServer() {
	if steps := s.unlockWithSteps(); steps != nil {
		go eventstate.Run(steps) // waking their callers takes the time of several requests
	}
}

// leftToServer is for a watcher whose marker has been reached. If the queue has a server, it gives that a moment to retire the
// marker, and reports whether it did. The two would otherwise take the lock, and all that it guards, from each other's cores.
func (qs *queueStream) leftToServer(marker uint64) bool {
	if !qs.queue.requests.isServed() {
		return false
	}
	spinwait.Nap(100 * time.Microsecond)
	return qs.watch.due.Load() != marker
}
