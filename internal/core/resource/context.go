package resource

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// ErrContextClosed is the error of whatever needs a context that is closed.
var ErrContextClosed = fmt.Errorf("the context is %w", hal.ErrClosed)

// Queue is what a context needs of its queues.
type Queue interface {
	// Refresh puts a marker behind all work, retires what has ended, and notices if the device is lost.
	Refresh()
	// Abandon closes the queue, and fails the commands that it holds on the host.
	Abandon()
	// Drain waits for the commands that are left.
	Drain()
	// AfterPending calls release, which does not block, once the commands that the queue has now have ended.
	AfterPending(release func())
	// Progress returns two rising counts: of the commands that it has put on d's streams, and of those that d has ended.
	// Both are 0 once it is released.
	Progress(d *Device) (sent, done uint64)
}

// Dependant is something that holds a context's memory or a driver's objects, such as a graph that is prepared for it.
type Dependant interface {
	// Close releases those as soon as no command uses them. It never blocks.
	Close()
}

// Interrupter is a [Dependant] whose commands may stay on the device for ever.
type Interrupter interface {
	// Interrupt makes them end. It is called before the context waits for its queues, and may block.
	Interrupt()
}

// Context owns buffers, programs and queues on one or more devices.
type Context struct {
	Devices []*Device
	Object  *tap.Object

	inherited inheritedRanges

	closed         atomic.Bool
	mu             sync.Mutex
	queues         map[Queue]struct{}
	buffers        []*Buffer
	programs       map[*Program]struct{}
	dependants     map[Dependant]struct{}
	background     int // releases that are running on goroutines of their own, which Close waits for
	backgroundDone *sync.Cond
}

// ContextHandle is the underlying type of platform.Context.
type ContextHandle struct{ context Context }

// Context returns the state behind the handle, which may be nil.
func (h *ContextHandle) Context() (*Context, error) {
	if h == nil || len(h.context.Devices) == 0 {
		return nil, hal.Invalid("the context is nil, or did not come from NewContext")
	}
	return &h.context, nil
}

// NewContext starts the devices, which are distinct and at least one.
func NewContext(devices []*Device) (*ContextHandle, error) {
	for _, d := range devices {
		if err := d.Open(); err != nil {
			return nil, err
		}
	}
	h := new(ContextHandle)
	c := &h.context
	c.Devices, c.backgroundDone = devices, sync.NewCond(&c.mu)
	c.queues, c.programs = map[Queue]struct{}{}, map[*Program]struct{}{}
	c.dependants = map[Dependant]struct{}{}
	c.announce()
	for _, d := range devices {
		d.attach(c)
	}
	return h, nil
}

// Closed reports whether Close has begun.
func (c *Context) Closed() bool { return c.closed.Load() }

// Slot returns d's index among the context's devices. A nil d stands for the first.
func (c *Context) Slot(d *Device) (int, error) {
	if d == nil {
		return 0, nil
	}
	if slot := slices.Index(c.Devices, d); slot >= 0 {
		return slot, nil
	}
	return 0, hal.Invalid("%s is not one of the context's devices", d.ID)
}

// add puts member in one of the context's sets, unless Close has begun and might miss it.
func add[T comparable](c *Context, set map[T]struct{}, member T) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Closed() {
		return ErrContextClosed
	}
	set[member] = struct{}{}
	return nil
}

func remove[T comparable](c *Context, set map[T]struct{}, member T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(set, member)
}

func list[T comparable](c *Context, set map[T]struct{}) []T {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(set))
}

// AddQueue makes q the context's to close.
func (c *Context) AddQueue(q Queue) error { return add(c, c.queues, q) }

// RemoveQueue forgets a queue that is closed and empty.
func (c *Context) RemoveQueue(q Queue) { remove(c, c.queues, q) }

// AddDependant makes d the context's to close.
func (c *Context) AddDependant(d Dependant) error { return add(c, c.dependants, d) }

// RemoveDependant forgets one that has released everything.
func (c *Context) RemoveDependant(d Dependant) { remove(c, c.dependants, d) }

// Queues returns the queues that are open or still have work.
func (c *Context) Queues() []Queue { return list(c, c.queues) }

// InBackground runs a release that may block, for a caller that must not.
func (c *Context) InBackground(release func()) {
	c.mu.Lock()
	c.background++
	c.mu.Unlock()
	go func() {
		release()
		c.mu.Lock()
		c.background--
		c.mu.Unlock()
		c.backgroundDone.Broadcast()
	}()
}

// Close ends all work and frees everything. A buffer that a running host function or another context's copy
// still uses is freed when that ends.
func (c *Context) Close() error {
	if c.closed.Swap(true) {
		return nil
	}
	for _, d := range list(c, c.dependants) {
		if i, ok := d.(Interrupter); ok {
			i.Interrupt()
		}
	}
	queues := c.Queues()
	for _, q := range queues {
		q.Abandon()
	}
	for _, q := range queues {
		q.Drain()
	}
	for _, d := range list(c, c.dependants) {
		d.Close()
	}
	for _, b := range c.listBuffers() {
		b.Close()
	}
	for _, p := range list(c, c.programs) {
		p.Close()
	}
	c.mu.Lock()
	for c.background > 0 {
		c.backgroundDone.Wait()
	}
	c.mu.Unlock()

	var errs []error
	for _, d := range c.Devices {
		errs = append(errs, d.detach(c))
	}
	c.Object.Freed()
	tap.AfterClose()
	return errors.Join(errs...)
}
