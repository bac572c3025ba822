package command

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/hal/rectcopy"
	"github.com/gpuq-go/gpuq/platform"
)

// Access says what the host does with a [Mapping].
type Access int

// The kinds of access.
const (
	MapRead       Access = 1 << iota // it only reads
	MapWrite                         // it changes some or all of the contents, and may read them too
	MapInvalidate                    // it overwrites everything, so the contents are not fetched
)

// Mapping is a buffer or an image as a Go slice, for [Map], [Unmap] and [Native]. Where the host can reach the buffer's memory
// the slice is that memory, and otherwise a copy. It can be used again, by one command or Map at a time.
type Mapping[T any] struct{ state mapping }

// AnyMapping is a *[Mapping] of any element type.
type AnyMapping interface{ core() *mapping }

type mapping struct {
	view   resource.View
	box    hal.Rect // of a region of an image, from bytes to the view
	err    error    // why there is no view
	access Access
	bytes  []byte
	direct bool                    // bytes is the buffer's own memory, and not a copy
	open   atomic.Pointer[mapSpan] // set if a Map is enqueued, and its Unmap is not
}

// mapSpan tells an Unmap, and the next Map, how one Map has ended. Several pairs may be pending on a mapping.
type mapSpan struct{ loaded, failed atomic.Bool }

// NewMapping prepares to map b. Nothing moves until a command says so.
func NewMapping[T any](b *platform.Buffer[T], access Access) *Mapping[T] {
	return newMapping[T](viewOf(b), hal.Rect{}, access)
}

func newMapping[T any](view resource.View, box hal.Rect, access Access) *Mapping[T] {
	m := &Mapping[T]{mapping{view: view, box: box, access: access}}
	if s := &m.state; s.view.Valid() {
		size := rectcopy.Bytes(hal.Copy{Dst: hal.Region{Size: view.Size}, Rect: box})
		s.bytes = s.view.Within(s.view.Buffer.Direct())
		if s.bytes != nil && size == view.Size {
			s.direct = true
			s.view.Keep()
		} else {
			s.bytes = resource.Bytes(make([]T, size/resource.SizeOf[T]()))
		}
	}
	return m
}

// Slice holds the buffer's contents from the end of a [Map] until its [Unmap] is enqueued, and while a [Native]
// function runs. It must not be used at other times, nor after the buffer is closed.
func (m *Mapping[T]) Slice() []T { return resource.Values[T](m.state.bytes) }

func (m *Mapping[T]) core() *mapping {
	if m == nil {
		return nil
	}
	return &m.state
}

func checked(m AnyMapping) (*mapping, error) {
	if m != nil && m.core() != nil && m.core().err != nil {
		return nil, m.core().err
	}
	if m == nil || m.core() == nil || !m.core().view.Valid() {
		return nil, hal.Invalid("the mapping or its buffer is nil")
	}
	switch m.core().access {
	case MapRead, MapWrite, MapRead | MapWrite, MapInvalidate, MapWrite | MapInvalidate:
		return m.core(), nil
	}
	return nil, hal.Invalid("the access must be MapRead, MapWrite or MapInvalidate")
}

func (m *mapping) use() cmdstate.Use { return cmdstate.Use{View: m.view, Write: m.access != MapRead} }

func (m *mapping) load(u *cmdstate.Use, t *cmdstate.Target) error {
	if m.direct || len(m.bytes) == 0 || m.access&MapInvalidate != 0 {
		return nil
	}
	back := m.box
	back.Dst, back.Src = back.Src, back.Dst
	return move(end{region: hal.Slice(m.bytes).Region()}, endOf(u, t.Device), back)
}

func (m *mapping) store(u *cmdstate.Use, t *cmdstate.Target) error {
	if m.direct || len(m.bytes) == 0 || m.access == MapRead {
		return nil
	}
	return move(endOf(u, t.Device), end{region: hal.Slice(m.bytes).Region()}, m.box)
}

// Map makes the buffer's contents available in [Mapping.Slice] when it completes. Until the [Unmap], no other
// command may write the buffer, nor read it if the host may write. A Map that has failed needs no Unmap.
func Map(m AnyMapping) *Command { return newMapStep("Map", m, true) }

// Unmap ends a [Map]. When it completes, what the host wrote is in the buffer.
func Unmap(m AnyMapping) *Command { return newMapStep("Unmap", m, false) }

// mapStep is the action of a Map, which opens a span, or of an Unmap.
type mapStep struct {
	cmdstate.Base
	mapping  *mapping
	opens    bool
	span     *mapSpan
	replaced *mapSpan // the span of a failed Map that had no Unmap, to put back if this Map is rejected
}

func newMapStep(kind cmdstate.Kind, m AnyMapping, opens bool) *Command {
	state, err := checked(m)
	if err != nil {
		return invalid(kind, err)
	}
	step := &mapStep{mapping: state, opens: opens}
	step.Resources().Uses = []cmdstate.Use{state.use()}
	return newCommand(kind, step)
}

func (s *mapStep) Accept(*cmdstate.Target) (cmdstate.Route, error) {
	open := &s.mapping.open
	if !s.opens {
		s.span = open.Swap(nil)
		if s.span == nil {
			return 0, hal.Invalid("it is not mapped; enqueue its Map first")
		}
		return cmdstate.OnHost, nil
	}
	s.span, s.replaced = new(mapSpan), open.Load()
	if s.replaced != nil && !s.replaced.failed.Load() || !open.CompareAndSwap(s.replaced, s.span) {
		return 0, hal.Invalid("it is mapped already; enqueue its Unmap first")
	}
	return cmdstate.OnHost, nil
}

func (*mapStep) UsesSlices() bool { return true }

func (s *mapStep) Run(_ context.Context, t *cmdstate.Target) error {
	use := &s.Resources().Uses[0]
	if s.opens {
		return s.mapping.load(use, t)
	}
	if !s.span.loaded.Load() {
		return errors.New("its Map has not completed, so the buffer is left as it was")
	}
	return s.mapping.store(use, t)
}

func (s *mapStep) Release(outcome cmdstate.Outcome) {
	switch {
	case outcome == cmdstate.Rejected && s.opens:
		s.mapping.open.Store(s.replaced)
	case outcome == cmdstate.Rejected:
		s.mapping.open.Store(s.span)
	case s.opens:
		s.span.loaded.Store(outcome == cmdstate.Succeeded)
		s.span.failed.Store(outcome == cmdstate.Failed)
	}
}

// Native is a [HostFunc] that works on buffers: while fn runs, each mapping's [Mapping.Slice] holds its buffer's
// contents, and what fn writes is in the buffers when the command completes. If fn fails, it may or may not be.
func Native(fn func(context.Context) error, mappings ...AnyMapping) *Command {
	const kind = "Native"
	if fn == nil {
		return invalid(kind, errNilFunc)
	}
	states, uses := make([]*mapping, len(mappings)), make([]cmdstate.Use, len(mappings))
	for i, m := range mappings {
		state, err := checked(m)
		if err != nil {
			return invalid(kind, err)
		}
		states[i], uses[i] = state, state.use()
	}
	return newUserCode(kind, uses, func(ctx context.Context, t *cmdstate.Target, uses []cmdstate.Use) error {
		each := func(step func(*mapping, *cmdstate.Use, *cmdstate.Target) error) error {
			for i, state := range states {
				if err := errors.Join(ctx.Err(), step(state, &uses[i], t)); err != nil {
					return err
				}
			}
			return nil
		}
		if err := each((*mapping).load); err != nil {
			return err
		}
		if err := fn(ctx); err != nil {
			return err
		}
		return each((*mapping).store)
	})
}
