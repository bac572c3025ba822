package resource

import (
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// A command keeps alive only the buffers that it names, but a kernel may follow a stored address to any other. So once a
// buffer's address has been given out, it counts as used by every command of its context that is enqueued before it is
// closed. That costs launches nothing: the buffer keeps one reference to itself, and Close trades it for one from each
// queue that has unfinished commands.

// Address is where kernels see a byte. It is a type of its own so that reflection can recognise a [Pointer].
type Address uint64

// Pointer is the underlying type of platform.Ptr.
type Pointer[T any] struct {
	_       [0]*T
	address Address
}

// PointerTo returns the pointer to a T at address.
func PointerTo[T any](address Address) Pointer[T] { return Pointer[T]{address: address} }

// PointeeOf returns T if t is a platform.Ptr[T], and otherwise nil.
func PointeeOf(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Type == reflect.TypeFor[Address]() {
		return t.Field(0).Type.Elem().Elem()
	}
	return nil
}

// HoldsPointers reports whether there is a platform.Ptr in values of type t.
func HoldsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && HoldsPointers(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			if HoldsPointers(t.Field(i).Type) {
				return true
			}
		}
	}
	return t == reflect.TypeFor[Address]()
}

// EachPointer calls visit with the offset and the pointee's type of each platform.Ptr in a value of type t, at offset.
func EachPointer(t reflect.Type, offset uintptr, visit func(offset uintptr, pointee reflect.Type)) {
	switch pointee := PointeeOf(t); {
	case pointee != nil:
		visit(offset, pointee)
	case !HoldsPointers(t):
	case t.Kind() == reflect.Array:
		for i := range uintptr(t.Len()) {
			EachPointer(t.Elem(), offset+i*t.Elem().Size(), visit)
		}
	default:
		for field := range t.Fields() {
			EachPointer(field.Type, offset+field.Offset, visit)
		}
	}
}

// exposure is the reference that a buffer, or a program with variables, keeps to itself because of its address.
type exposure struct {
	state atomic.Uint32
	// busyQueues counts the queues that may still use the address, leaving out that of a Free command. Until they have
	// been counted it is 1.
	busyQueues atomic.Int32
}

// The states of an exposure, which only rise.
const (
	unexposed = iota
	exposed   // the reference is held
	closing   // it has been, or is being, handed to the queues
)

// counted is a buffer or a program.
type counted interface {
	Release()
	references() *Refs
}

func (b *Buffer) references() *Refs  { return &b.refs }
func (p *Program) references() *Refs { return &p.refs }

// begin keeps owner from being released, if that is not so already. It reports whether this call did it. The caller
// holds a reference, and must afterwards call end if the owner is closed, because that Close may have come too early.
func (e *exposure) begin(owner counted) (first bool) {
	e.busyQueues.Add(1)
	owner.references().Share()
	if first = e.state.CompareAndSwap(unexposed, exposed); !first {
		e.busyQueues.Add(-1)
		owner.Release()
	}
	return first
}

// claim reports whether the caller is the one to call passToQueues.
func (e *exposure) claim() bool { return e.state.CompareAndSwap(exposed, closing) }

// end is for a caller that has closed owner, and holds no queue's lock.
func (e *exposure) end(owner counted, c *Context) {
	if e.claim() {
		e.passToQueues(owner, c, nil)
	}
}

// passToQueues gives up the reference once the commands that are now in c's queues, all but one, have ended.
func (e *exposure) passToQueues(owner counted, c *Context, except Queue) {
	release := func() {
		e.busyQueues.Add(-1)
		owner.Release()
	}
	for _, q := range c.Queues() {
		if q != except {
			e.busyQueues.Add(1)
			owner.references().Share()
			q.AfterPending(release)
		}
	}
	release()
}

// ClaimExposure is for the queue of a Free command, which has closed the buffer under its lock. If the buffer's address
// was given out, the queue gets a reference to Release after its own commands, and must call [Buffer.AwaitOtherQueues].
func (b *Buffer) ClaimExposure() bool {
	claimed := b.exposure.claim()
	if claimed {
		b.refs.Share()
	}
	return claimed
}

// AwaitOtherQueues follows [Buffer.ClaimExposure], with no queue's lock held.
func (b *Buffer) AwaitOtherQueues(own Queue) { b.exposure.passToQueues(b, b.Context, own) }

// NoteElement records that the buffer is used as an array of t.
func (b *Buffer) NoteElement(t reflect.Type) {
	if HoldsPointers(t) {
		b.holdsPointers.Store(true)
	}
}

// HoldsPointers reports whether the buffer has been used as an array of a type that holds a platform.Ptr.
func (b *Buffer) HoldsPointers() bool { return b.holdsPointers.Load() }

// Address returns where kernels see the start of v. From now on only Close releases the buffer, and not before the
// work that is enqueued by then has ended.
func (v View) Address() (Address, error) {
	b := v.Buffer
	if !b.Acquire() {
		return 0, ErrBufferClosed
	}
	defer b.Release()
	if b.Size == 0 {
		return 0, nil
	}
	whole, err := b.onlyStorage()
	if err != nil {
		return 0, err
	}
	v.Keep()
	if !b.expose(whole) {
		return 0, ErrBufferClosed
	}
	return Address(whole.Address() + v.Offset), nil
}

// onlyStorage returns the storage of a buffer that kernels on all devices of its context see at one address for good.
// A deferred buffer gets it now.
func (b *Buffer) onlyStorage() (hal.Region, error) {
	devices := b.Context.Devices
	for slot, d := range devices {
		switch {
		case !b.KernelsReach(slot), b.Host == nil && !d.Info.Features.Has(hal.Pointers):
			return hal.Region{}, b.noAddress("kernels on %s cannot reach this kind of buffer by an address", d.ID)
		case slot > 0 && (b.Host == nil || b.copies[slot].region.Address() != b.copies[0].region.Address()):
			return hal.Region{}, b.noAddress("the buffer has another address on each of its context's devices")
		}
	}
	return b.MakeResident(0, false)
}

// noAddress adds to a reason what could be allocated instead.
func (b *Buffer) noAddress(format string, args ...any) error {
	managed, alone := true, true
	for _, d := range b.Context.Devices {
		managed, alone = managed && d.Info.Features.Has(hal.Managed), alone && d.Info.Features.Has(hal.Pointers)
	}
	remedy := "only a buffer from platform.Managed would have one, which needs fine-grained SVM on OpenCL; pass buffers as arguments"
	switch managed = managed && b.Kind != hal.ManagedMemory; {
	case managed && alone:
		remedy = "allocate it with platform.Managed, or in a context of one device"
	case managed:
		remedy = "allocate it with platform.Managed"
	case alone:
		remedy = "allocate it with platform.Alloc in a context of one device"
	}
	return fmt.Errorf("%w: %s; %s", hal.ErrUnsupported, fmt.Sprintf(format, args...), remedy)
}

// expose prepares for kernels that reach the buffer by its address. It reports false if the buffer has been closed
// meanwhile. The caller holds a reference.
func (b *Buffer) expose(whole hal.Region) bool {
	if p := b.program; p != nil {
		p.exposure.begin(p)
		if p.refs.Closed() {
			p.exposure.end(p, p.Context)
		}
		return !p.refs.Closed()
	}
	// The lock keeps a second caller from returning the address before the first has told everybody.
	b.moving.Lock()
	if b.exposure.begin(b) {
		for slot, d := range b.Context.Devices {
			if exposer, ok := d.Native.(hal.Exposer); ok {
				b.withdrawals = &withdrawal{exposer.Expose(b.copies[slot].region.Memory), b.withdrawals}
			}
		}
		if b.IsReusable() {
			b.Context.inherited.add(b, whole)
		}
	}
	b.moving.Unlock()
	if b.Closed() {
		b.exposure.end(b, b.Context)
	}
	return !b.Closed()
}

// withdrawal tells somebody that no kernel uses a buffer's address any more.
type withdrawal struct {
	tell    func()
	earlier *withdrawal
}

// run tells all, oldest first. It accepts nil.
func (w *withdrawal) run() {
	if w != nil {
		w.earlier.run()
		w.tell()
	}
}
