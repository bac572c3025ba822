package command

import (
	"slices"

	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/platform"
)

// Command is one piece of work, with its wait list and its event. One goroutine prepares and enqueues it;
// [Command.Event] and [Command.Cancel] may be called from any.
type Command cmdstate.Handle

func (c *Command) node() *cmdstate.Node { return (*cmdstate.Handle)(c).Node() }

func newCommand(kind cmdstate.Kind, action cmdstate.Action) *Command {
	return (*Command)(cmdstate.New(kind, action))
}

func invalid(kind cmdstate.Kind, err error) *Command {
	return newCommand(kind, &cmdstate.Invalid{Err: err})
}

var errNilBuffer = hal.Invalid("the buffer is nil")

func viewOf[T any](b *platform.Buffer[T]) resource.View { return (*resource.Typed[T])(b).View() }

// appendUses appends a use of each buffer.
func appendUses(uses []cmdstate.Use, buffers []platform.AnyBuffer, write bool) ([]cmdstate.Use, error) {
	uses = slices.Grow(uses, len(buffers))
	for i, b := range buffers {
		view := resource.ViewOfAny(b)
		if !view.Valid() {
			return nil, hal.Invalid("buffer %d is nil, or not a *platform.Buffer", i+1)
		}
		uses = append(uses, cmdstate.Use{View: view, Write: write && !view.Buffer.ReadOnly})
	}
	return uses, nil
}

// Event returns the command's event, which can be used before the command is enqueued.
func (c *Command) Event() *event.Event { return (*event.Event)(&c.node().Event) }

// After adds events to the wait list: the command runs once they are Complete, and fails if one of them does.
// They are user events, or those of commands that are enqueued before this one, on any queue of any context.
// It panics after Enqueue.
func (c *Command) After(events ...*event.Event) *Command { return c.follow("After", events, false) }

// AfterEnd is [Command.After], except that the command runs however the events end.
// In an in-order queue it still fails after an earlier command of that queue has.
func (c *Command) AfterEnd(events ...*event.Event) *Command {
	return c.follow("AfterEnd", events, true)
}

func (c *Command) follow(method string, events []*event.Event, orderOnly bool) *Command {
	return c.prepare(method, func(n *cmdstate.Node) {
		for _, e := range events {
			n.Deps = append(n.Deps, cmdstate.Dep{Event: (*eventstate.Event)(e), OrderOnly: orderOnly})
		}
	})
}

// Timed records the command's event.Profile even on a queue without profiling. It panics after Enqueue.
func (c *Command) Timed() *Command {
	return c.prepare("Timed", func(n *cmdstate.Node) { n.Profile = new(cmdstate.Profile) })
}

// Label names the command in errors, traces and logs. It panics after Enqueue.
func (c *Command) Label(label string) *Command {
	return c.prepare("Label", func(n *cmdstate.Node) { n.Event.NeedNote().Label = label })
}

// prepare changes a command that is not yet enqueued, unless it is cancelled.
func (c *Command) prepare(method string, change func(*cmdstate.Node)) *Command {
	switch n := c.node(); {
	case n.TryClaim(cmdstate.Preparing):
		change(n)
		n.SetClaim(cmdstate.Unclaimed)
	case n.Claim() == cmdstate.Recorded:
		panic("gpuq: " + method + " on a command that is already recorded")
	case n.Claim() != cmdstate.Cancelled:
		panic("gpuq: " + method + " on a command that is already enqueued")
	}
	return c
}

// Cancel fails a command that is Created or Queued with context.Canceled, and reports whether it did.
// What depends on the command fails too, as after any failure.
func (c *Command) Cancel() bool { return c.node().Cancel() }

// Marker does nothing. Without a wait list it ends after everything earlier in its queue, and inherits any
// failure since the last Resume.
func Marker() *Command { return newCommand(cmdstate.Marker, nil) }

// Barrier is a [Marker] that also holds back everything later in an out-of-order queue.
func Barrier() *Command { return newCommand(cmdstate.Barrier, nil) }
