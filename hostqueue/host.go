package hostqueue

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/goroutine"
	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
)

// hostWork is the context of a queue's commands on goroutines. It is cancelled when the queue's context is closed or
// its device is lost.
type hostWork struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func (w *hostWork) init() { w.ctx, w.cancel = context.WithCancel(context.Background()) }

// hostTask runs a command on a goroutine. It is also the context that a host function is given, so that a wait with
// that context can tell which host function is waiting.
type hostTask struct {
	context.Context
	node   *cmdstate.Node
	action cmdstate.Action

	goroutine goroutine.ID // set once, before it enters runningFunctions
	successor *hostTask    // the one that its goroutine has gone on to, in a series of loans; only that goroutine uses it
}

type callerKey struct{}

func (t *hostTask) Value(key any) any {
	if key == (callerKey{}) {
		return t.node
	}
	return t.Context.Value(key)
}

// hostCaller returns the unfinished host function that ctx descends from, if any.
func hostCaller(ctx context.Context) *cmdstate.Node {
	if n, ok := ctx.Value(callerKey{}).(*cmdstate.Node); ok && !n.Event.Ended() {
		return n
	}
	return nil
}

// startOnHost runs a command, all of whose dependencies have ended, on a goroutine.
func (s *scheduler) startOnHost(n *cmdstate.Node) {
	action := n.MoveToGoroutine()
	dropDeps(n)
	if n.Profile != nil {
		n.Profile.Submitted = hostclock.Now()
	}
	n.Event.Advance(eventstate.Submitted)
	s.steps = append(s.steps, &hostTask{Context: s.hostWork.ctx, node: n, action: action})
}

var errGoexit = errors.New("the function called runtime.Goexit")

func (t *hostTask) Step() []eventstate.Step { return eventstate.Start(t) }

func (t *hostTask) Run() eventstate.Task {
	s, n, action := schedulerOf(t.node), t.node, t.action
	var start time.Time
	return t.supervise(func() error {
		if err := action.Resources().BindWaiting(); err != nil {
			return err
		}
		if n.Profile != nil {
			start = hostclock.Now()
		}
		n.Event.Advance(eventstate.Running)
		if n.Route == cmdstate.UserCode {
			runningFunctions.enter(t)
			defer runningFunctions.leave(t)
		}
		return action.Run(t, &s.target)
	}, func(err error) []eventstate.Step { return s.endOnHost(n, action, start, err) })
}

// supervise calls work, and then end with its error, panic or Goexit. It returns the task for this goroutine to do next.
func (t *hostTask) supervise(work func() error, end func(error) []eventstate.Step) (next eventstate.Task) {
	t.action = nil // the function may keep its context, which must not keep the buffers alive
	var err error
	returned := false
	defer func() {
		if value := recover(); value != nil {
			err = panicError(value)
		} else if !returned {
			eventstate.Run(end(errGoexit))
			return
		}
		next = eventstate.Relay(end(err))
	}()
	err = work()
	returned = true
	return nil
}

// Go implements cmdstate.Spawner.
func (t *hostTask) Go(fn func(context.Context) error, done func(error)) {
	child := &hostTask{Context: t.Context, node: t.node}
	go child.supervise(func() error {
		runningFunctions.enter(child)
		defer runningFunctions.leave(child)
		return fn(child)
	}, func(err error) []eventstate.Step {
		done(err)
		return nil
	})
}

func panicError(value any) error {
	cause, ok := value.(error)
	if !ok {
		cause = fmt.Errorf("%v", value)
	}
	return fmt.Errorf("panic: %w\n\n%s", cause, debug.Stack())
}

func (s *scheduler) endOnHost(n *cmdstate.Node, action cmdstate.Action, start time.Time, err error) []eventstate.Step {
	s.lock()
	if n.Phase() == cmdstate.Retired {
		releaseAction(action, cmdstate.Failed)
		return s.unlockWithSteps()
	}
	if n.Profile != nil {
		n.Profile.Start, n.Profile.End = start, hostclock.Now()
	}
	n.Action = action
	if err != nil {
		err = s.failed(n.Describe(), err)
	}
	s.end(n, err)
	s.advance()
	return s.unlockWithSteps()
}
