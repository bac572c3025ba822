package hostqueue

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// Wait implements cmdstate.Queue. It is waitFor for a caller that may be a host function.
func (s *scheduler) Wait(ctx context.Context, n *cmdstate.Node) error {
	caller := hostCaller(ctx)
	switch {
	case caller == nil:
		return s.waitFor(ctx, n)
	case caller.Queue() == n.Queue() && !s.outOfOrder && n.Seq >= caller.Seq && !n.Event.Ended():
		return ErrDeadlock
	}
	w := &functionWait{function: caller, queue: s, through: n.Seq, only: n}
	return w.run(ctx, func() error { return s.waitFor(ctx, n) })
}

// waitThroughAs is waitThrough for a caller that may be a host function.
func (s *scheduler) waitThroughAs(ctx context.Context, caller *cmdstate.Node, seq uint64) error {
	if caller == nil {
		return s.waitThrough(ctx, seq)
	}
	w := &functionWait{function: caller, queue: s, through: seq}
	return w.run(ctx, func() error { return s.waitThrough(ctx, seq) })
}

// functionWait is a host function's wait for the commands of a queue up to a Seq, or for only the last of them.
type functionWait struct {
	function  *cmdstate.Node
	queue     *scheduler
	through   uint64
	only      *cmdstate.Node
	abandoned <-chan struct{} // closed when the wait's context ends
}

// run calls wait, unless an awaited command waits for the function, directly or through the waits of other host
// functions. The wait is recorded before the search, so that of two functions that close a cycle at once, at least one
// sees it. A wait with a deadline ends by itself, so it is not recorded.
func (w *functionWait) run(ctx context.Context, wait func() error) error {
	if _, endsByItself := ctx.Deadline(); !endsByItself {
		w.abandoned = ctx.Done()
		functionWaits.add(w)
		defer functionWaits.remove(w)
	}
	isFunction := func(e *eventstate.Event) bool { return e == &w.function.Event }
	if mayWaitFor(w.queue, w.through, w.function) && newWaitSearch(isFunction, w.commands()...).find() != nil {
		return ErrDeadlock
	}
	return wait()
}

// commands returns the awaited commands that may wait for the host. The caller holds no lock.
func (w *functionWait) commands() (commands []*cmdstate.Node) {
	if w.only != nil {
		return []*cmdstate.Node{w.only}
	}
	w.queue.mu.Lock()
	defer w.queue.mu.Unlock()
	for n := w.queue.pending.head; n != nil && n.Seq <= w.through; n = n.Next {
		if n.Phase() != cmdstate.OnStream {
			commands = append(commands, n)
		}
	}
	return commands
}

// functionWaits records what running host functions wait for. One function may have several waits, on goroutines that
// it has started.
var functionWaits = waitTable{byFunction: map[*eventstate.Event][]*functionWait{}, byQueue: map[*scheduler]map[*scheduler]int{}}

type waitTable struct {
	mu         sync.Mutex
	byFunction map[*eventstate.Event][]*functionWait
	byQueue    map[*scheduler]map[*scheduler]int // counts the waits by the function's queue, and the awaited one
}

func (t *waitTable) add(w *functionWait) {
	t.mu.Lock()
	defer t.mu.Unlock()
	function, from := &w.function.Event, schedulerOf(w.function)
	t.byFunction[function] = append(t.byFunction[function], w)
	if t.byQueue[from] == nil {
		t.byQueue[from] = map[*scheduler]int{}
	}
	t.byQueue[from][w.queue]++
}

func (t *waitTable) remove(w *functionWait) {
	t.mu.Lock()
	defer t.mu.Unlock()
	function, from := &w.function.Event, schedulerOf(w.function)
	t.byFunction[function] = slices.DeleteFunc(t.byFunction[function], func(other *functionWait) bool { return other == w })
	if len(t.byFunction[function]) == 0 {
		delete(t.byFunction, function)
	}
	t.byQueue[from][w.queue]--
	if t.byQueue[from][w.queue] == 0 {
		delete(t.byQueue[from], w.queue)
	}
	if len(t.byQueue[from]) == 0 {
		delete(t.byQueue, from)
	}
}

// of returns the events that a function waits for. The caller holds no lock.
func (t *waitTable) of(function *eventstate.Event) (events []*eventstate.Event) {
	t.mu.Lock()
	waits := slices.Clone(t.byFunction[function])
	t.mu.Unlock()
	for _, w := range waits {
		if spinwait.IsClosed(w.abandoned) {
			continue
		}
		for _, n := range w.commands() {
			events = append(events, &n.Event)
		}
	}
	return events
}

// queuesAwaitedBy returns the queues that the running host functions of s wait for.
func (t *waitTable) queuesAwaitedBy(s *scheduler) []*scheduler {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Keys(t.byQueue[s]))
}
