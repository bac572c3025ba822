package hostqueue

import (
	"runtime"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// readyLaunch stands in for the action of a launch that a caller in the request line has acquired, accepted and lowered. Callers
// do that side by side, and the server, whose time bounds the queue's rate, then has only the operation to pass on.
type readyLaunch struct {
	cmdstate.Action
	op    *hal.Launch
	queue resource.QueueID
}

// noResources is only read.
var noResources cmdstate.Resources

// replace puts l in the place of n's action, if that is a launch whose operation cannot depend on other commands. The caller holds
// n's claim. A launch with a mistake is left for the queue to reject.
func (l *readyLaunch) replace(n *cmdstate.Node, t *cmdstate.Target) {
	launch, ok := n.Action.(cmdstate.PlainLaunch)
	if !ok || !launch.Resources().AreFixed() || launch.Resources().Acquire(t, &n.Event) != nil {
		return
	}
	if _, err := launch.Accept(t); err != nil {
		launch.Resources().Release()
		return
	}
	launch.Resources().Bind()
	*l = readyLaunch{launch, launch.Operation(), t.Queue}
	n.Action = l
}

// withdraw undoes replace for a request that was not enqueued.
func (l *readyLaunch) withdraw(n *cmdstate.Node) {
	for !n.TryClaim(cmdstate.Preparing) {
		switch n.Claim() {
		case cmdstate.Enqueued: // by another call, so the queue releases it
			return
		case cmdstate.Cancelled:
			releaseAction(l.Action, cmdstate.Failed)
			return
		default:
			runtime.Gosched() // somebody is about to take or reject it
		}
	}
	releaseAction(l.Action, cmdstate.Rejected)
	n.Action = l.Action
	n.SetClaim(cmdstate.Unclaimed)
}

func (*readyLaunch) Resources() *cmdstate.Resources { return &noResources }

func (*readyLaunch) HostMemory() ([]byte, bool) { return nil, true }

func (*readyLaunch) Finish() error { return nil }

func (l *readyLaunch) ListMemory(list prefetch.List) prefetch.List {
	if l.op != nil {
		list = prefetch.Add(list, prefetch.One(l.op))
	}
	return prefetch.Add(list, prefetch.One(l))
}

func (l *readyLaunch) Accept(t *cmdstate.Target) (cmdstate.Route, error) {
	if t.Queue != l.queue {
		return 0, cmdstate.ErrEnqueued
	}
	return cmdstate.OnDevice, nil
}

func (l *readyLaunch) Lower(_ *cmdstate.Target, ops []hal.Op, _ bool) ([]hal.Op, cmdstate.Route) {
	return hal.AppendLaunch(ops, l.op), cmdstate.OnDevice
}

// Release does nothing for a rejected launch or a spent one. The caller of Run then calls withdraw, or Release again.
func (l *readyLaunch) Release(outcome cmdstate.Outcome) {
	if outcome != cmdstate.Rejected && outcome != cmdstate.Spent {
		releaseAction(l.Action, outcome)
	}
}
