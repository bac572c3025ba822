package cmdstate

import (
	"context"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// Target is where a queue runs its commands.
type Target struct {
	Context *resource.Context
	Device  *resource.Device
	Slot    int // the device's index in the context
	Queue   resource.QueueID
	InOrder bool // the queue is
	InBatch bool // for Lower: the command is likely to share its submission with launches

	Recording Recording // set, in place of a queue, for a command of a graph
}

// Route is the way that a command takes.
type Route uint8

// The routes.
const (
	// OnDevice commands become operations of a stream.
	OnDevice Route = iota
	// ThenHost commands become operations too, and then have a host step, such as copying out of staging memory.
	// Their dependants wait on the host, because the work is not done until Finish.
	ThenHost
	// OnHost commands run on a goroutine, once all that they depend on has ended.
	OnHost
	// UserCode commands run the user's code on a goroutine. That may take for ever, or call the runtime, so nothing
	// in the runtime may block on it.
	UserCode
	// Lends commands are a [Library]. Their code runs as that of a UserCode command does, but as soon as all that they
	// depend on is on the stream. Once it has returned they are OnDevice.
	Lends
)

// OnGoroutine returns the route that a command takes in place of r if it cannot go on a stream.
func (r Route) OnGoroutine() Route {
	if r.RunsUserCode() {
		return UserCode
	}
	return OnHost
}

// RunsUserCode reports whether a command on this route has yet to return from the user's code.
func (r Route) RunsUserCode() bool { return r >= UserCode }

// Outcome is why an action is released.
type Outcome uint8

// The outcomes.
const (
	Rejected  Outcome = iota // another command of its Enqueue was rejected; it may be enqueued again
	Failed                   // it must not be recycled, because a lost device may still be reading its operations
	Succeeded                // the event completes next
	Spent                    // the same, but the action must not be recycled until a Release with Succeeded follows; see Epoch.Spent
)

// Action is what a command does. Accept, Lower, Finish and Release must not block, since they run under the queue's
// lock. A caller of Run also calls them without that lock: for a [PlainLaunch] or a [PlainTransfer], and Release after the
// outcome [Spent].
type Action interface {
	// Subject is what a message names besides the kind, or "".
	Subject() string
	// Note adds to an accepted command's record what agents should know of its work.
	Note(*tap.Command)
	// Resources is acquired before Accept, bound before Lower and Run, and released between Finish and Release.
	Resources() *Resources
	// ListMemory returns the list with what the other methods touch. It is only a hint.
	ListMemory(prefetch.List) prefetch.List
	// Accept checks the command against a queue's target. If it succeeds, Release follows.
	Accept(*Target) (Route, error)
	// Lower appends the operations of an OnDevice command, whose dependencies have ended or are on the device.
	// If it cannot do so without blocking, it appends none and returns OnHost. Idle says that the stream has no
	// earlier work.
	Lower(t *Target, ops []hal.Op, idle bool) ([]hal.Op, Route)
	// Run does all of the work of a command that takes the host's route, and returns when that has ended.
	Run(context.Context, *Target) error
	// Finish is called for every command that has not failed so far. It does the host's part of a ThenHost command.
	// An error, such as a fault that a kernel has recorded, fails the command.
	Finish() error
	// Release gives back what the action took. Its buffers may be freed already.
	Release(Outcome)
}

// PlainLaunch is an action that is one launch and no more. It needs no Finish, and no queue's lock for Accept and Lower.
type PlainLaunch interface {
	Action
	// Operation is Lower. It returns nil for a launch of no threads.
	Operation() *hal.Launch
}

// PlainTransfer is a transfer that needs no queue's lock for Accept.
type PlainTransfer interface {
	Action
	HostUser
	StagedRead
	// IsPlain reports, after Accept, whether it holds no host memory, and is lowered to one brief copy if to any.
	IsPlain() bool
}

// Base is an action that does nothing but make its buffers resident. Other actions embed it.
type Base struct{ resources Resources }

// Using returns the Base of an action with these uses.
func Using(uses []Use) Base { return Base{Resources{Uses: uses}} }

// CloneBase returns a copy with Uses of its own, for [Recordable.Clone].
func (b *Base) CloneBase() Base {
	clone := *b
	clone.resources.Uses = slices.Clone(b.resources.Uses)
	return clone
}

// Subject implements [Action].
func (*Base) Subject() string { return "" }

// Note implements [Action].
func (*Base) Note(*tap.Command) {}

// Resources implements [Action].
func (b *Base) Resources() *Resources { return &b.resources }

// Accept implements [Action].
func (*Base) Accept(*Target) (Route, error) { return OnDevice, nil }

// Lower implements [Action].
func (*Base) Lower(_ *Target, ops []hal.Op, _ bool) ([]hal.Op, Route) { return ops, OnDevice }

// Run implements [Action].
func (*Base) Run(context.Context, *Target) error { return nil }

// Finish implements [Action].
func (*Base) Finish() error { return nil }

// Release implements [Action].
func (*Base) Release(Outcome) {}

// RunLowered is Run for an action whose Lower always succeeds.
func RunLowered(a Action, t *Target) error {
	ops, _ := a.Lower(t, nil, false)
	return t.Device.Streams.Run(ops...)
}

// Invalid is the action of a command whose constructor found a mistake.
type Invalid struct {
	Base
	About string
	Err   error
}

// Subject implements [Action].
func (i *Invalid) Subject() string { return i.About }

// Accept implements [Action].
func (i *Invalid) Accept(*Target) (Route, error) { return OnDevice, i.Err }
