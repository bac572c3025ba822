package hostqueue

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// Run enqueues cmds and waits for them, as one request on a queue that many goroutines share. Under load, calls are served in
// the order of their arrival. The commands run in the order given, on either kind of queue, and Run returns the first failure among
// them. That failure is the caller's alone: it fails no later command of the queue, and [Queue.Finish] does not report it.
// They do inherit the failures of commands from [Queue.Enqueue], as any command does.
//
// If ctx ends first, also while the queue has no room, the commands that have not been submitted are cancelled, and Run
// returns ctx.Err(). Commands that have been submitted go on. Once Run has returned, gpuq no longer touches the call's host
// slices, so it first waits for any transfer that is under way in one, and for the replay of a graph that has such a transfer.
//
// If a command is rejected, all are still Created, as after Enqueue.
func (q *Queue) Run(ctx context.Context, cmds ...*command.Command) error {
	if !q.valid() {
		return errNilQueue
	}
	s := &q.s
	if err := s.runChecks(cmds); err != nil {
		return err
	}
	r := &request{ctx: ctx, cmds: slices.Clone(cmds), epoch: new(cmdstate.Epoch)}
	if s.enqueueInTurn(r); r.err != nil {
		if r.err == ctx.Err() { //nolint:errorlint // only the context's own error says that nothing was rejected
			cancelUnqueued(cmds)
		}
		return r.err
	}
	for _, c := range slices.Backward(cmds) { // the last ends last, unless somebody cancels it
		if n := nodeOf(c); !n.Event.Ended() {
			if err := s.Wait(ctx, n); err != nil {
				s.dropRequest(cmds)
				return err
			}
		}
	}
	tap.AfterWait()
	return firstFailure(r.epoch, never-1)
}

// request is a call of Run.
type request struct {
	ctx   context.Context
	cmds  []*command.Command
	epoch *cmdstate.Epoch // its commands' own, within the queue's
	err   error           // why they were not enqueued

	// These are for a request in line.
	claimed atomic.Bool       // by the server, or by a caller whose context has ended
	spent   []cmdstate.Action // see cmdstate.Epoch.Spent
	ready   []readyAction     // one for each command; those that have replaced no action are zero
	touched prefetch.List     // what enqueuing it reads and writes
	wake    chan struct{}     // closed when it is rejected, or its last command has ended
}

func cancelUnqueued(cmds []*command.Command) {
	for _, c := range cmds {
		if isCommand(c) && nodeOf(c).Claim() == cmdstate.Unclaimed {
			c.Cancel()
		}
	}
}

// roomFor may release the lock.
func (s *scheduler) roomFor(r *request) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	if err := s.makeRoom(r.ctx, len(r.cmds)); err != nil {
		return cmp.Or(r.ctx.Err(), s.failed("Run", err))
	}
	return nil
}

// commitRequest commits commands that have been accepted.
func (s *scheduler) commitRequest(r *request) {
	r.epoch.Queue, r.epoch.Outer = s, s.pending.epoch
	for i, c := range r.cmds {
		n := nodeOf(c)
		n.Epoch, n.NeedsMarker = r.epoch, i == len(r.cmds)-1
		s.commit(n)
	}
}

// chainRequest keeps a request's commands in order on an out-of-order queue, from the first that is not admitted yet.
func (s *scheduler) chainRequest(r *request, admitted int) {
	for i := max(admitted, 1); s.outOfOrder && i < len(r.cmds); i++ {
		n := nodeOf(r.cmds[i])
		n.Deps = append(n.Deps, cmdstate.Dep{Event: &nodeOf(r.cmds[i-1]).Event})
	}
}

// dropRequest cancels what it can of a request, and waits until the rest cannot touch the caller's slices.
func (s *scheduler) dropRequest(cmds []*command.Command) {
	var busy []*cmdstate.Node
	s.mu.Lock()
	for _, c := range slices.Backward(cmds) {
		if n := nodeOf(c); !n.Event.Ended() && !s.cancel(n) && !letsGoOfSlices(n) {
			busy = append(busy, n)
		}
	}
	s.advance()
	s.unlock()
	for _, n := range busy {
		_ = s.waitFor(context.Background(), n) // it fails only when its context ends
	}
}

// letsGoOfSlices has a submitted command leave the user's slices alone, and reports whether it does.
func letsGoOfSlices(n *cmdstate.Node) bool {
	if n.Phase() == cmdstate.OnGoroutine {
		return !n.UsesSlices
	}
	if read, ok := n.Action.(cmdstate.StagedRead); ok {
		return read.Detach()
	}
	return !cmdstate.UsesSlices(n.Action)
}
