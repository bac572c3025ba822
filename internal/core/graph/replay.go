package graph

import (
	"context"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// replay is the action of Graph.Replay.
type replay struct {
	cmdstate.Base
	version *version
	extra   cmdstate.ReplayResources
	plan    *plan  // set, with a reference, from Accept until Release
	lowered []part // those that have gone on the queue's stream
}

func (v *version) newReplay() *replay {
	if r, ok := v.replays.Get().(*replay); ok {
		return r
	}
	r := &replay{version: v, extra: cmdstate.ReplayResources{Serials: v.serials}}
	r.extra.Freed.Uses = v.memory.freed
	*r.Resources() = cmdstate.Resources{Uses: append([]cmdstate.Use(nil), v.uses...), Pointers: v.pointers, Replay: &r.extra, Parties: v.parties}
	return r
}

func (r *replay) Note(c *tap.Command) { c.Steps = r.plan.notes }

func (r *replay) UsesSlices() bool { return r.version.usesSlices }

func (r *replay) Accept(t *cmdstate.Target) (route cmdstate.Route, err error) {
	v := r.version
	if v.context != nil && v.context != t.Context {
		return 0, hal.Invalid("the graph belongs to another context, on %s, and the queue is on %s", v.context.Object.Device, t.Device.ID)
	}
	if err := v.memory.check(); err != nil {
		return 0, err
	}
	if err := acquireAll(v.programs, resource.ErrProgramClosed); err != nil {
		return 0, err
	}
	p, err := v.planFor(t)
	if err == nil {
		if err = acquireAll(p.slices.pins, errUnpinned); err != nil {
			p.release()
		}
	}
	if err != nil {
		releaseAll(v.programs)
		return 0, err
	}
	r.plan = p
	return p.route(), nil
}

// route returns what Accept does. A plan that is not prepared yet may well be by the time that the replay starts.
func (p *plan) route() cmdstate.Route {
	switch s := p.schedule.Load(); {
	case s == nil && (p.hasUserCode || p.hasLibrary):
		return cmdstate.UserCode
	case s != nil && s.route == cmdstate.Lends && p.slices.pinnedSince(p.target.Device):
		return cmdstate.UserCode
	case s != nil && s.route > cmdstate.ThenHost:
		return s.route
	case p.slices.pinnedSince(p.target.Device):
		return cmdstate.OnHost
	}
	return cmdstate.OnDevice
}

func (r *replay) Lower(_ *cmdstate.Target, ops []hal.Op, _ bool) ([]hal.Op, cmdstate.Route) {
	s := r.plan.schedule.Load()
	if s == nil || s.route > cmdstate.ThenHost {
		return ops, cmdstate.OnHost
	}
	if len(s.parts) > 0 {
		r.lowered = s.parts
		s.parts[0].begin()
		ops = append(ops, s.parts[0].ops...)
	}
	return ops, s.route
}

func (r *replay) Run(ctx context.Context, t *cmdstate.Target) error {
	if err := r.plan.prepare(ctx, nil); err != nil {
		return err
	}
	return newRun(ctx.(cmdstate.Spawner), r, t).all()
}

// Call puts a chain of parts on the queue's stream.
func (r *replay) Call(ctx context.Context, native hal.Native) error {
	r.lowered = r.plan.schedule.Load().parts
	for i := range r.lowered {
		pt := &r.lowered[i]
		if !pt.onHost {
			if err := ctx.(cmdstate.Submitter).Submit(slices.Clone(pt.ops)); err != nil {
				return err
			}
			continue
		}
		err := r.bind(pt.actions[0])
		if err == nil {
			err = pt.actions[0].(cmdstate.Library).Call(ctx, native)
		}
		if err != nil {
			return r.version.steps[pt.steps[0]].blame(err)
		}
	}
	return nil
}

// bind gives a step that was not lowered the storage of this replay.
func (r *replay) bind(action cmdstate.Action) error {
	uses := action.Resources().Uses
	for i := range uses {
		if own, ok := r.version.useOf[uses[i].View.Buffer]; ok {
			uses[i].Slot = r.Resources().Uses[own].Slot
		}
	}
	return action.Resources().BindWaiting()
}

func (r *replay) Finish() error {
	for i := range r.lowered {
		if err := r.lowered[i].finish(r.plan); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) Release(outcome cmdstate.Outcome) {
	releaseAll(r.plan.slices.pins)
	releaseAll(r.version.programs)
	r.plan.release()
	r.plan, r.lowered = nil, nil
	if outcome == cmdstate.Succeeded {
		r.version.replays.Put(r)
	}
}

func (pt *part) begin() {
	for _, fn := range pt.before {
		fn()
	}
}

// finish stops at the first step that fails, so that no later one fills a slice with what followed from the failure.
func (pt *part) finish(p *plan) error {
	for i, action := range pt.actions {
		if err := action.Finish(); err != nil {
			return p.version.steps[pt.stepOfAction(p, i)].blame(err)
		}
	}
	return nil
}

func (pt *part) stepOfAction(p *plan, i int) int {
	return pt.steps[slices.IndexFunc(pt.steps, func(index int) bool { return p.steps[index].action == pt.actions[i] })]
}
