package collective

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// action is calls that go to NCCL together. Its Uses hold each call's destination and then its source, where it has them.
type action struct {
	cmdstate.Base
	member *member
	calls  []hal.Collective

	// These spare a command of one call three allocations.
	firstCall [1]hal.Collective
	firstUses [2]cmdstate.Use
	party     [1]cmdstate.Party
}

// spareActions recycles actions. Each run of the collector holds up a loop of collectives for about a millisecond.
var spareActions = sync.Pool{New: func() any { return new(action) }}

func newAction(m *member) *action {
	a := spareActions.Get().(*action)
	a.member, a.party[0] = m, m
	a.calls, *a.Resources() = a.firstCall[:0], cmdstate.Resources{Uses: a.firstUses[:0], Parties: a.party[:]}
	return a
}

func (a *action) add(c *call) {
	r := a.Resources()
	hasDst, hasSrc := sides(&c.Collective, a.member.rank)
	if hasDst {
		r.Uses = append(r.Uses, cmdstate.Use{View: c.dst, Write: true})
	}
	if hasSrc {
		r.Uses = append(r.Uses, cmdstate.Use{View: c.src})
	}
	a.calls = append(a.calls, c.Collective)
}

func (a *action) Clone() cmdstate.Recordable {
	return &action{Base: a.CloneBase(), member: a.member, calls: slices.Clone(a.calls)}
}

func (a *action) ListMemory(list prefetch.List) prefetch.List {
	return prefetch.Add(list, prefetch.One(a))
}

// Note counts the larger buffer of each call.
func (a *action) Note(c *tap.Command) {
	a.eachCall(func(_ *hal.Collective, dst, src *cmdstate.Use) { c.Bytes += max(dst.View.Size, src.View.Size) })
}

var noUse cmdstate.Use

func (a *action) eachCall(visit func(c *hal.Collective, dst, src *cmdstate.Use)) {
	uses := a.Resources().Uses
	next := func(has bool) (use *cmdstate.Use) {
		if use = &noUse; has {
			use, uses = &uses[0], uses[1:]
		}
		return use
	}
	for i := range a.calls {
		hasDst, hasSrc := sides(&a.calls[i], a.member.rank)
		visit(&a.calls[i], next(hasDst), next(hasSrc))
	}
}

func (a *action) Accept(t *cmdstate.Target) (cmdstate.Route, error) {
	if t.Context != a.member.context {
		return 0, hal.Invalid("the group belongs to another context, on %s, and the queue is on %s", a.member.device.ID, t.Device.ID)
	}
	return cmdstate.Lends, nil
}

func (a *action) Call(_ context.Context, native hal.Native) error {
	a.eachCall(func(c *hal.Collective, dst, src *cmdstate.Use) {
		c.Dst, c.Src = dst.Region.Address(), src.Region.Address()
	})
	return a.member.issue(native.Stream, a.calls)
}

// Run is for a command that cannot have its queue's stream. It borrows one from the device's pool, and waits for that.
func (a *action) Run(ctx context.Context, t *cmdstate.Target) error {
	stream, err := t.Device.Streams.Get(hal.StreamOptions{})
	if err != nil {
		return err
	}
	defer t.Device.Streams.Put(stream)
	err = stream.Native.(hal.Interop).WithNative(func(native hal.Native) error { return a.Call(ctx, native) })
	return cmp.Or(stream.Finish(stream.Start()), err)
}

func (a *action) Finish() error {
	a.member.finished.Add(1)
	return a.member.failure()
}

func (a *action) Release(outcome cmdstate.Outcome) {
	if outcome == cmdstate.Succeeded {
		*a = action{}
		spareActions.Put(a)
	}
}
