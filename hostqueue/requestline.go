package hostqueue

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// requestLine is the Runs that wait for their turn on a crowded queue. Handing the queue's lock from one sleeping goroutine to
// the next would cost several times the work of a request. So one goroutine, the server, enqueues for all in the order of
// their arrival (lineserver.go), and each caller sleeps once, until its request has ended.
type requestLine struct {
	_ cpu.CacheLinePad

	mu      sync.Mutex
	waiting []*request
	served  bool // there is a server

	_ cpu.CacheLinePad // keeps what callers write apart from what the server does

	moreFollow bool // under the queue's lock: the server is about to add another request, so a short batch should wait
	share      int  // likewise: while it starts a request, one stream's part of the commands that are pending or in line
}

// enqueueInTurn returns when r has been enqueued, or has its err. If r has to wait in line, it returns only when r or its
// context has ended.
func (s *scheduler) enqueueInTurn(r *request) {
	// A host function must not sleep where the search for deadlocks cannot see it.
	if !s.crowd.isCrowded() || len(r.cmds) == 0 || hostCaller(r.ctx) != nil {
		s.lock()
	} else if !s.lockIfIdle() {
		s.waitInRequestLine(r)
		return
	}
	defer s.unlock()
	if r.err = s.roomFor(r); r.err == nil {
		r.err = s.acceptAll(r.cmds)
	}
	if r.err == nil {
		s.commitRequest(r)
		s.chainRequest(r, 0)
		s.startEnqueued()
	}
}

func (s *scheduler) lockIfIdle() bool {
	if s.requests.isServed() || !s.mu.TryLock() {
		return false
	}
	if !s.pending.isEmpty() {
		s.unlock()
		return false
	}
	return true
}

func (l *requestLine) isServed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.served
}

func (s *scheduler) waitInRequestLine(r *request) {
	defer s.crowd.leave(s.crowd.enter())
	defer s.crowd.takeTurn()
	if last := r.cmds[len(r.cmds)-1]; isCommand(last) {
		defer nodeOf(last).Event.TimeWait()()
	}
	r.prepare(s)
	defer r.withdrawIfRejected()
	l := &s.requests
	l.mu.Lock()
	l.waiting = append(l.waiting, r)
	if !l.served {
		l.served = true
		go s.serveRequests()
	}
	l.mu.Unlock()
	select {
	case <-r.wake:
		if r.err == nil && r.lastSucceeded() {
			r.releaseSpent()
			return
		}
	case <-r.ctx.Done():
		if r.claimed.CompareAndSwap(false, true) {
			r.err = r.ctx.Err()
			return
		}
	}
	s.mu.Lock() // the server has finished with it once it lets go of the lock
	r.epoch.Spent = nil
	s.unlock()
	r.releaseSpent()
}

// prepare does what the caller can to spare the server, whose time limits the queue's rate: it makes the commands ready, allocates
// for the server, and lists the memory that the server will need from this core's cache.
func (r *request) prepare(s *scheduler) {
	r.wake, r.spent, r.ready = make(chan struct{}), make([]cmdstate.Action, 0, len(r.cmds)), make([]readyAction, len(r.cmds))
	r.touched = make(prefetch.List, 0, 3*len(r.cmds)+6) // enough for ready commands
	r.touched = prefetch.Add(prefetch.Add(r.touched, r.cmds), prefetch.One(r.epoch))
	r.touched = prefetch.Add(r.touched, r.spent[:cap(r.spent)])
	for i, c := range r.cmds {
		if !isCommand(c) || !nodeOf(c).TryClaim(cmdstate.Preparing) {
			return // the server will reject it
		}
		n := nodeOf(c)
		r.ready[i].replace(n, &s.target)
		if i == len(r.cmds)-1 {
			r.touched = n.Event.ExpectWaiter(r.touched)
		}
		r.touched = n.ListMemory(r.touched)
		n.SetClaim(cmdstate.Unclaimed)
	}
}

func (r *request) withdrawIfRejected() {
	for i := 0; r.err != nil && i < len(r.ready); i++ {
		if l := &r.ready[i]; l.Action != nil {
			l.withdraw(nodeOf(r.cmds[i]))
		}
	}
}

func (r *request) lastSucceeded() bool { return nodeOf(r.cmds[len(r.cmds)-1]).Event.Err() == nil }

func (r *request) releaseSpent() {
	for _, action := range r.spent {
		action.Release(cmdstate.Succeeded)
	}
}

// moveTo appends the requests that wait to the server's own list, and reports whether that has any.
func (l *requestLine) moveTo(taken *fifo.List[*request]) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, r := range l.waiting {
		taken.Push(r)
	}
	clear(l.waiting)
	l.waiting = l.waiting[:0]
	return taken.Len() > 0
}

// retire ends the server's turn, unless somebody waits.
func (l *requestLine) retire() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.served = len(l.waiting) > 0
	return !l.served
}

// Step wakes the request's caller.
func (r *request) Step() []eventstate.Step {
	close(r.wake)
	return nil
}
