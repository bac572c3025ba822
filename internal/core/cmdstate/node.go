// Package cmdstate holds the state behind command.Command. Package command fills in what a command does, as an
// [Action], and package hostqueue decides when it runs.
package cmdstate

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/streampool"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// Handle is the underlying type of command.Command.
type Handle struct{ node Node }

// Node returns the state behind the handle.
func (h *Handle) Node() *Node { return &h.node }

// Valid reports whether h came from [New], and so is neither nil nor a user's zero value.
func (h *Handle) Valid() bool { return h != nil && h.node.Event.Owner() != nil }

// New returns a command that is Created. Markers and barriers have no action.
func New(kind Kind, action Action) *Handle {
	h := new(Handle)
	h.node.Kind, h.node.Action = kind, action
	h.node.Event.SetOwner(&h.node)
	return h
}

// Of returns the command whose event e is, or nil.
func Of(e *eventstate.Event) *Node {
	n, _ := e.Owner().(*Node)
	return n
}

// Node is one command. Until it is enqueued it belongs to whoever holds its claim. From then on its queue's lock
// guards every field that changes and is not atomic.
//
// It is a launch's only allocation, so its size decides how often the collector runs. It just fits the size class of 192 bytes.
type Node struct {
	Event   eventstate.Event
	Kind    Kind
	Action  Action // nil for a Marker or a Barrier, and once the command runs on a goroutine or has retired
	Deps    []Dep
	Profile *Profile // set if the command is timed

	Seq        uint64 // its place in the queue, from 1
	Epoch      *Epoch // set once it is enqueued
	Prev, Next *Node  // its neighbours among the queue's unfinished commands

	// Point is the command's value on its stream's timeline. Stream is set once other streams may wait for that.
	Point  uint64
	Stream atomic.Pointer[streampool.Stream]
	// PresetErr is the failure that dependants inherit, if it is known before the event ends: the command is on a
	// stream and is sure to fail, or it is being cancelled.
	PresetErr atomic.Pointer[error]

	claim atomic.Uint64
	// DepsChecked counts the first Deps that need no more waiting. It starts again from 0 when the command reaches a
	// stream, because a dependency that the device waits for must also end before the command retires.
	DepsChecked int32
	Route       Route
	phase       Phase
	StreamIndex uint8 // which of its queue's streams it is on

	WaitsForAllEarlier bool // it waits for every earlier command of its queue, and inherits their failures
	Hidden             bool // it is a Marker command that the queue has made for itself
	SuccessorsMayStart bool // later commands of its queue need not wait for it on the host
	NeedsMarker        bool // somebody looked at it while it was held, so it gets a marker when it reaches a stream
	Joint              bool // it has a Party, so on the route Lends it runs none of the user's code
	UsesSlices         bool // what [UsesSlices] said of the action that its goroutine has taken
	Searched           bool // a search of what some command waits for has passed through it
}

// MoveToGoroutine takes the action from the command, for the goroutine that runs it. Close may end the event early, but the
// buffers must last until the code returns.
func (n *Node) MoveToGoroutine() Action {
	action := n.Action
	n.Action, n.UsesSlices = nil, UsesSlices(action)
	n.SetPhase(OnGoroutine)
	return action
}

// Dep is an entry of a wait list.
type Dep struct {
	Event     *eventstate.Event
	OrderOnly bool               // its failure is not passed on
	Stream    *streampool.Stream // set, and retained, if the device waits for it
}

// Queue is how a command's event reaches the queue that holds it.
type Queue interface {
	Poll(*Node)
	Watch(*Node) []eventstate.Step
	Wait(context.Context, *Node) error
	Cancel(*Node) bool
}

// Queue returns nil for a command that has not been enqueued.
func (n *Node) Queue() Queue {
	if n.Epoch == nil {
		return nil
	}
	return n.Epoch.Queue
}

// Poll implements [eventstate.Owner].
func (n *Node) Poll() { n.Queue().Poll(n) }

// Watch implements [eventstate.Owner].
func (n *Node) Watch() []eventstate.Step { return n.Queue().Watch(n) }

// Wait implements [eventstate.Owner].
func (n *Node) Wait(ctx context.Context) error {
	if n.Event.Status() == eventstate.Created {
		if err := n.Event.ParkWhileCreated(ctx); err != nil {
			return err
		}
	}
	if n.Event.Ended() {
		return nil
	}
	return n.Queue().Wait(ctx, n)
}

// Claim says who has the right to change a command that is not yet in a queue. It stands in for a lock, since Cancel
// may race with the command's setters and with Enqueue.
type Claim uint64

// The claims.
const (
	Unclaimed Claim = iota
	Cancelled
	Enqueued
	Recorded
	Preparing  // a setter, such as After, is changing the command, or a graph is recording it
	FirstQueue // this and each higher value stands for one queue, whose Enqueue is checking the command
)

// Claim returns the current claim.
func (n *Node) Claim() Claim { return Claim(n.claim.Load()) }

// TryClaim takes an unclaimed command.
func (n *Node) TryClaim(c Claim) bool { return n.claim.CompareAndSwap(uint64(Unclaimed), uint64(c)) }

// WhyClaimed returns the error for a command that TryClaim did not get.
func (n *Node) WhyClaimed() error {
	switch n.Claim() {
	case Cancelled:
		return fmt.Errorf("the command is cancelled: %w", context.Canceled)
	case Recorded:
		return hal.Invalid("the command has been recorded into a graph; enqueue the graph's Replay, or make a new one")
	}
	return ErrEnqueued
}

// ErrEnqueued rejects a command that a queue has already.
var ErrEnqueued = hal.Invalid("the command is already enqueued; make a new one")

// SetClaim passes the claim on, or gives it up. Only its holder may call it.
func (n *Node) SetClaim(c Claim) { n.claim.Store(uint64(c)) }
