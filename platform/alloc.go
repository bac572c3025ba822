package platform

import (
	"fmt"
	"math"
	"reflect"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// AllocOption chooses a kind of buffer.
type AllocOption struct{ flags allocFlags }

type allocFlags uint8

const (
	pinned allocFlags = 1 << iota
	managed
	deferred
	readOnly
)

// Pinned asks for host memory that devices reach directly. [Buffer.Host] gives it as a slice, and a Write or Read
// with any part of that slice skips staging.
func Pinned() AllocOption { return AllocOption{pinned} }

// Managed asks for memory that both kernels and, through [Buffer.Host], the host use. The driver moves its pages.
func Managed() AllocOption { return AllocOption{managed} }

// Deferred puts off getting storage until a command first needs it; see command.Allocate. If there is no memory
// then, that command fails.
func Deferred() AllocOption { return AllocOption{deferred} }

// ReadOnly promises that kernels only read the buffer, so that several devices can use it at once. Transfers and
// fills may still write it.
func ReadOnly() AllocOption { return AllocOption{readOnly} }

func flagsOf(opts []AllocOption) (flags allocFlags) {
	for _, o := range opts {
		flags |= o.flags
	}
	return flags
}

// Alloc returns a buffer of n elements, whose contents are undefined. T holds no Go pointers.
// A buffer of length 0 is a null pointer to a kernel.
func Alloc[T any](c *Context, n int, opts ...AllocOption) (*Buffer[T], error) {
	b, err := alloc(c, reflect.TypeFor[T](), n, flagsOf(opts))
	if err != nil {
		return nil, failed("Alloc", err)
	}
	return newBuffer[T](resource.Own(b)), nil
}

func alloc(c *Context, elem reflect.Type, n int, flags allocFlags) (*resource.Buffer, error) {
	core, err := c.core()
	if err != nil {
		return nil, err
	}
	if err := resource.CheckElem(elem); err != nil {
		return nil, err
	}
	if n < 0 {
		return nil, hal.Invalid("the length %d is negative", n)
	}
	if uint64(n) > math.MaxInt64/2/uint64(elem.Size()) {
		return nil, fmt.Errorf("%w: %d values of %v are more than any device holds", ErrOutOfMemory, n, elem)
	}
	options := resource.BufferOptions{ReadOnly: flags&readOnly != 0}
	switch flags &^ readOnly {
	case 0:
	case pinned:
		options.Kind = hal.PinnedMemory
	case managed:
		options.Kind = hal.ManagedMemory
	case deferred:
		options.Deferred = true
	default:
		return nil, hal.Invalid("Pinned, Managed and Deferred exclude one another")
	}
	return core.NewBuffer(uint64(n)*uint64(elem.Size()), options)
}

// Register pins memory that the program already has, and returns it as a buffer like one from [Pinned].
// Close undoes it. The only option that applies is [ReadOnly].
func Register[T any](c *Context, memory []T, opts ...AllocOption) (*Buffer[T], error) {
	core, err := c.core()
	if err == nil {
		err = resource.CheckElem(reflect.TypeFor[T]())
	}
	if err == nil && flagsOf(opts)&^readOnly != 0 {
		err = hal.Invalid("the only option that applies is ReadOnly")
	}
	if err != nil {
		return nil, failed("Register", err)
	}
	b, err := core.Register(resource.Bytes(memory), flagsOf(opts) != 0)
	if err != nil {
		return nil, failed("Register", err)
	}
	return newBuffer[T](resource.Own(b)), nil
}

// Reachable reports whether d reaches all of memory directly, so that a copy needs no staging.
func Reachable[T any](d *Device, memory []T) bool {
	if !d.valid() {
		return false
	}
	bytes := resource.Bytes(memory)
	if d.core().Info.InProcess || len(bytes) == 0 {
		return true
	}
	pin := resource.FindPin(bytes, d.core())
	if pin.Buffer != nil {
		pin.Buffer.Release()
	}
	return pin.Region.Memory != nil
}
