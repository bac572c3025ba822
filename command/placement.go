package command

import (
	"context"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/platform"
)

// Migrate brings the buffers' contents to the queue's device ahead of their use. Commands do so by themselves;
// this lets the move overlap other work.
func Migrate(buffers ...platform.AnyBuffer) *Command { return resident("Migrate", buffers) }

// Allocate gives buffers made with platform.Deferred their storage, in queue order. On an in-order queue that may be
// the memory of an earlier [Free], with no wait for it. Failing that and the pool, it first waits for earlier commands.
func Allocate(buffers ...platform.AnyBuffer) *Command { return resident(cmdstate.Allocate, buffers) }

// Free closes the buffers as it is enqueued, and returns their memory to the pool when its turn comes. On an in-order
// queue, a later [Allocate] or hostqueue.Alloc may take the memory over before that. A buffer with a platform.Ptr is
// also kept until the earlier commands of every queue of its context have ended.
func Free(buffers ...platform.AnyBuffer) *Command {
	c := resident(cmdstate.Free, buffers)
	resources := c.node().Action.Resources()
	for i, u := range resources.Uses {
		if !u.View.Owner {
			return invalid(cmdstate.Free, hal.Invalid("buffer %d is a view; pass what Alloc returned", i+1))
		}
	}
	resources.Frees = true
	return c
}

func resident(kind cmdstate.Kind, buffers []platform.AnyBuffer) *Command {
	uses, err := appendUses(nil, buffers, false)
	if err != nil {
		return invalid(kind, err)
	}
	return newCommand(kind, &residency{cmdstate.Using(uses)})
}

// residency is an action that only names buffers. Its queue gives them storage, or frees it.
type residency struct{ cmdstate.Base }

func (r *residency) Clone() cmdstate.Recordable { return &residency{r.CloneBase()} }

// Prefetch moves the pages of a managed buffer to the queue's device. It changes speed, not results.
func Prefetch[T any](b *platform.Buffer[T]) *Command { return newPrefetch("Prefetch", b, false) }

// PrefetchToHost moves the pages of a managed buffer to the host. It changes speed, not results.
func PrefetchToHost[T any](b *platform.Buffer[T]) *Command {
	return newPrefetch("PrefetchToHost", b, true)
}

type managedPrefetch struct {
	cmdstate.Base
	op hal.Placement
}

func newPrefetch[T any](kind cmdstate.Kind, b *platform.Buffer[T], toHost bool) *Command {
	view := viewOf(b)
	if !view.Valid() {
		return invalid(kind, errNilBuffer)
	}
	if view.Buffer.Kind != hal.ManagedMemory {
		return invalid(kind, hal.Invalid("the buffer was not made with platform.Managed; for others there is Migrate"))
	}
	p := &managedPrefetch{op: hal.Placement{ToHost: toHost}}
	p.Resources().Uses = []cmdstate.Use{{View: view}}
	return newCommand(kind, p)
}

func (p *managedPrefetch) Clone() cmdstate.Recordable { return &managedPrefetch{p.CloneBase(), p.op} }

func (p *managedPrefetch) Lower(t *cmdstate.Target, ops []hal.Op, _ bool) ([]hal.Op, cmdstate.Route) {
	p.op.Region = p.Resources().Uses[0].Region
	if p.op.Region.Size > 0 && t.Device.Info.Features.Has(hal.Prefetch) {
		ops = append(ops, hal.Op{Verb: hal.VerbPrefetch, Prefetch: &p.op})
	}
	return ops, cmdstate.OnDevice
}

func (p *managedPrefetch) Run(_ context.Context, t *cmdstate.Target) error {
	return cmdstate.RunLowered(p, t)
}
