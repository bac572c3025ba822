package hostqueue

import (
	"runtime"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// readyAction stands in for the action of a launch or a transfer that a caller in the request line has acquired, accepted and
// bound. Callers do that side by side, and the server, whose time bounds the queue's rate, then has one operation to pass on.
type readyAction struct {
	cmdstate.Action
	queue resource.QueueID

	// One of these is set. A transfer is lowered only in its turn, since an earlier command may fill its slice.
	launch   *hal.Launch
	transfer cmdstate.PlainTransfer
	lowered  bool // the launch is in a batch, so retiring need not prefetch it
}

// noResources is only read.
var noResources cmdstate.Resources

// replace puts a in the place of n's action, if that comes to one operation whose memory cannot depend on other commands. The
// caller holds n's claim. A command with a mistake is left for the queue to reject.
func (a *readyAction) replace(n *cmdstate.Node, t *cmdstate.Target) {
	action := n.Action
	launch, isLaunch := action.(cmdstate.PlainLaunch)
	transfer, isTransfer := action.(cmdstate.PlainTransfer)
	if !isLaunch && !isTransfer || !action.Resources().AreFixed() || action.Resources().Acquire(t, &n.Event) != nil {
		return
	}
	if _, err := action.Accept(t); err != nil {
		action.Resources().Release()
		return
	}
	action.Resources().Bind()
	var op *hal.Launch
	if isLaunch {
		op = launch.Operation()
	}
	if op == nil && (!isTransfer || !transfer.IsPlain()) {
		releaseAction(action, cmdstate.Rejected)
		return
	}
	*a = readyAction{Action: action, queue: t.Queue, launch: op, transfer: transfer}
	n.Action = a
}

// withdraw undoes replace for a request that was not enqueued.
func (a *readyAction) withdraw(n *cmdstate.Node) {
	for !n.TryClaim(cmdstate.Preparing) {
		switch n.Claim() {
		case cmdstate.Enqueued: // by another call, so the queue releases it
			return
		case cmdstate.Cancelled:
			releaseAction(a.Action, cmdstate.Failed)
			return
		default:
			runtime.Gosched() // somebody is about to take or reject it
		}
	}
	releaseAction(a.Action, cmdstate.Rejected)
	n.Action = a.Action
	n.SetClaim(cmdstate.Unclaimed)
}

func (*readyAction) Resources() *cmdstate.Resources { return &noResources }

func (a *readyAction) HostMemory() ([]byte, bool) {
	if a.transfer == nil {
		return nil, true
	}
	return a.transfer.HostMemory()
}

func (a *readyAction) UsesSlices() bool { return a.transfer != nil }

func (a *readyAction) Destination() ([]byte, uint64) { return a.transfer.Destination() }

func (a *readyAction) Detach() bool { return a.transfer == nil || a.transfer.Detach() }

func (a *readyAction) Finish() error {
	if a.transfer == nil {
		return nil
	}
	return a.transfer.Finish()
}

func (a *readyAction) ListMemory(list prefetch.List) prefetch.List {
	list = prefetch.Add(list, prefetch.One(a))
	switch {
	case a.transfer != nil:
		return a.transfer.ListMemory(list)
	case !a.lowered:
		return prefetch.Add(list, prefetch.One(a.launch))
	}
	return list
}

func (a *readyAction) Accept(t *cmdstate.Target) (cmdstate.Route, error) {
	if t.Queue != a.queue {
		return 0, cmdstate.ErrEnqueued
	}
	return cmdstate.OnDevice, nil
}

func (a *readyAction) Lower(t *cmdstate.Target, ops []hal.Op, idle bool) ([]hal.Op, cmdstate.Route) {
	if a.transfer == nil {
		a.lowered = true
		return hal.AppendLaunch(ops, a.launch), cmdstate.OnDevice
	}
	return a.transfer.Lower(t, ops, idle)
}

// Release leaves what the caller of Run has acquired to that caller, unless the command has failed or nobody waits for it. The
// caller then calls withdraw, or Release again.
func (a *readyAction) Release(outcome cmdstate.Outcome) {
	switch {
	case outcome == cmdstate.Spent && a.transfer != nil:
		a.transfer.Release(outcome) // its staging memory must not outlast the command
	case outcome != cmdstate.Rejected && outcome != cmdstate.Spent:
		releaseAction(a.Action, outcome)
	}
}

// placeReady admits and places the first commands of a request that has just been committed, for as long as they are ready and
// nothing holds them back. It returns their count. They all go on one stream, so what admit would ask for each is asked once.
func (s *scheduler) placeReady(r *request) int {
	qs := s.streamForReady(r)
	if qs == nil {
		return 0
	}
	for i, c := range r.cmds {
		n, a := nodeOf(c), &r.ready[i]
		if n.Action != a || len(n.Deps) > 0 || n.Profile != nil || qs.reads.obstacle(&qs.timeline, a) != nil {
			return i
		}
		ops, route := a.Lower(&s.batchTarget, s.dispatcher.scratch[:0], false)
		if route == cmdstate.OnHost {
			return i
		}
		s.admission.admitNext(s.outOfOrder)
		s.appendLowered(n, qs, ops, route, false)
	}
	return len(r.cmds)
}

// streamForReady returns nil if anything in the queue might bear on the request's commands, or on the markers before them.
func (s *scheduler) streamForReady(r *request) *queueStream {
	first := nodeOf(r.cmds[0])
	if s.gather.mode != gatherBursts || len(r.cmds) >= minBatch || !s.admission.isNextAndFree(first) || len(first.Deps) > 0 ||
		!s.frees.isEmpty() || s.usable() != nil || inheritedFailure(first) != nil {
		return nil
	}
	qs := s.streams.first()
	if s.outOfOrder {
		qs = s.chooseStream(first)
	}
	if qs == nil || qs.timeline.unmarked() > 0 || qs.batch.len() >= 2*maxBatch {
		return nil
	}
	return qs
}
