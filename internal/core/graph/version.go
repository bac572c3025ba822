package graph

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// version is a graph between two Updates. It names buffers and programs but holds no reference to them: each replay
// takes its own, and is rejected if one has been closed.
type version struct {
	steps   []step
	serials []*resource.Serial // the graph's own, and those of the graphs within it

	context  *resource.Context // nil if no command needs a particular one
	uses     []cmdstate.Use    // one for each buffer, but for the temporary ones
	useOf    map[*resource.Buffer]int
	programs []*resource.Program
	pointers *cmdstate.Pointers
	parties  []cmdstate.Party
	memory   memoryPlan

	usesSlices bool // any of its steps does

	replays sync.Pool // those that have ended

	mu      sync.Mutex
	plans   []*plan
	retired bool // the graph has been updated or closed, so a plan lasts only as long as its replays
}

// newVersion records commands, in place of old if that is not nil.
func (g *graph) newVersion(commands []*cmdstate.Node, old *version) (*version, error) {
	list, err := stepsOf(g.order, commands)
	if err == nil && old != nil {
		err = difference(list.steps, old.steps)
	}
	if err != nil {
		return nil, err
	}
	v := &version{steps: list.steps, serials: list.serials, useOf: map[*resource.Buffer]int{}}
	if !slices.Contains(v.serials, g.serial) {
		v.serials = append(v.serials, g.serial)
	}
	v.memory = planMemory(v.steps)
	for i := range v.steps {
		if err := v.collect(v.steps[i].action); err != nil {
			return nil, v.steps[i].blame(err)
		}
	}
	if err := v.prepareEarly(old); err != nil {
		v.retire()
		return nil, err
	}
	return v, nil
}

// collect adds what an action needs to what a replay does.
func (v *version) collect(action cmdstate.Action) error {
	if action == nil {
		return nil
	}
	v.usesSlices = v.usesSlices || cmdstate.UsesSlices(action)
	r := action.Resources()
	if p := r.Program; p != nil {
		if err := v.requireContext(p.Context); err != nil {
			return err
		}
		if !slices.Contains(v.programs, p) {
			v.programs = append(v.programs, p)
		}
	}
	for _, p := range r.Parties {
		if !slices.Contains(v.parties, p) {
			v.parties = append(v.parties, p)
		}
	}
	if r.Pointers != nil {
		v.pointers = cmp.Or(v.pointers, new(cmdstate.Pointers))
		v.pointers.Words = append(v.pointers.Words, r.Pointers.Words...)
		v.pointers.Indirect = v.pointers.Indirect || r.Pointers.Indirect
	}
	for _, u := range r.Uses {
		b := u.View.Buffer
		if b.Closed() {
			return b.ClosedError()
		}
		if !u.Foreign {
			if err := v.requireContext(b.Context); err != nil {
				return err
			}
		}
		switch i, known := v.useOf[b]; {
		case v.memory.isTemporary(b):
		case known:
			v.uses[i].Write, v.uses[i].Foreign = v.uses[i].Write || u.Write, v.uses[i].Foreign && u.Foreign
		default:
			v.useOf[b] = len(v.uses)
			v.uses = append(v.uses, cmdstate.Use{View: u.View, Write: u.Write, Foreign: u.Foreign})
		}
	}
	return nil
}

func (v *version) requireContext(c *resource.Context) error {
	if v.context = cmp.Or(v.context, c); v.context != c {
		return hal.Invalid("it belongs to another context, on %s, than the commands before it, on %s; only Copy crosses contexts",
			c.Object.Device, v.context.Object.Device)
	}
	return nil
}

// prepareEarly makes the plan now if only one device can need it. Mistakes are then reported at once, and the first
// replay is as quick as any other.
func (v *version) prepareEarly(old *version) error {
	c := v.context
	if c == nil && len(v.uses) > 0 {
		c = v.uses[0].View.Buffer.Context
	}
	if c == nil || len(c.Devices) > 1 {
		return nil
	}
	for i := range v.uses {
		b := v.uses[i].View.Buffer
		if !b.Acquire() {
			return resource.ErrBufferClosed
		}
		defer b.Release()
	}
	if err := acquireAll(v.programs, resource.ErrProgramClosed); err != nil {
		return err
	}
	defer releaseAll(v.programs)

	target := &cmdstate.Target{Context: c, Device: c.Devices[0]}
	p, err := v.planFor(target)
	if err != nil {
		return err
	}
	defer p.release()
	var like *plan
	if old != nil {
		like = old.existingPlan(target)
	}
	if like != nil {
		defer like.release()
	}
	return p.prepare(context.Background(), like)
}

// existingPlan returns a reference to the plan for a target, or nil.
func (v *version) existingPlan(t *cmdstate.Target) *plan {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.findPlan(t)
}

func (v *version) findPlan(t *cmdstate.Target) *plan {
	for _, p := range v.plans {
		if p.target.Context == t.Context && p.target.Slot == t.Slot && p.refs.Acquire() {
			return p
		}
	}
	return nil
}

// planFor returns a reference to the plan for a target. A new one has been checked, but is not prepared. It never blocks.
func (v *version) planFor(t *cmdstate.Target) (*plan, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if p := v.findPlan(t); p != nil {
		return p, nil
	}
	p, err := newPlan(v, t)
	if err != nil {
		return nil, err
	}
	if v.retired {
		p.Close()
	} else {
		v.plans = append(slices.DeleteFunc(v.plans, func(p *plan) bool { return p.refs.Closed() }), p)
	}
	return p, nil
}

func (v *version) retire() {
	v.mu.Lock()
	plans := v.plans
	v.plans, v.retired = nil, true
	v.mu.Unlock()
	for _, p := range plans {
		p.Close()
	}
}

// describe returns the steps as agents see them.
func (v *version) describe() []tap.Step {
	notes := make([]tap.Step, len(v.steps))
	for i, s := range v.steps {
		notes[i].Kind = string(s.kind)
		if s.note != nil {
			notes[i].Label = s.note.Label
		}
		for _, e := range s.after {
			notes[i].After = append(notes[i].After, e.from)
		}
	}
	return notes
}

type counted interface {
	Acquire() bool
	Release()
}

// acquireAll takes a reference to each of list, or else to none and returns closed.
func acquireAll[T counted](list []T, closed error) error {
	for i, one := range list {
		if !one.Acquire() {
			releaseAll(list[:i])
			return closed
		}
	}
	return nil
}

func releaseAll[T counted](list []T) {
	for _, one := range list {
		one.Release()
	}
}
