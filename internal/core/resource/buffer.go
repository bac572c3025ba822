package resource

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/mempool"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// ErrBufferClosed is the error of whatever needs a buffer that is closed.
var ErrBufferClosed = fmt.Errorf("the buffer is %w", hal.ErrClosed)

// BufferOptions are fixed when a buffer is made.
type BufferOptions struct {
	Kind     hal.MemoryKind
	ReadOnly bool // kernels only read it
	Deferred bool // it gets storage at first use
}

// Buffer is storage on each device of a context. It is freed once it is closed and no command uses it.
//
// Its size is much of the cost of an allocation from the pool. It just fits the size class of 256 bytes.
type Buffer struct {
	BufferOptions
	isObject   bool // it is a texture or a surface; see texture.go
	isLoan     bool // it stands for an object of OpenGL's; see loan.go
	isImported bool // another buffer owns its storage; see export.go
	// A buffer migrates if it is deferred, or is device memory of a context with several devices. Otherwise copies
	// never changes, and only queueUses needs mu. See residency.go.
	migrates bool

	Context *Context
	Size    uint64
	Host    []byte // all of it, if it is pinned, registered or managed
	Image   *Image // set if it is an image; see image.go

	refs     Refs
	object   *tap.Object
	program  *Program   // set if this is a program's variable, which the program keeps alive
	copies   []storage  // by the device's slot in the context
	onlyCopy [1]storage // backs copies in a context of one device
	undo     *undoing   // what cancels the advice that it has been given; guarded by mu

	exposure      exposure    // see pointer.go
	withdrawals   *withdrawal // from each [hal.Exposer], and from BeforeFree
	holdsPointers atomic.Bool
	place         int32 // in its context's buffers, from 1; guarded by the context's mu

	queueUses *queueUses // set if its storage may be handed on in queue order; see reuse.go

	mu     sync.Mutex   // guards copies
	moving sync.Mutex   // held while storage is allocated or exposed, or the contents move
	uses   []deviceUses // by slot, guarded by OrderLock
}

// storage is a buffer's memory on one device.
type storage struct {
	region     hal.Region
	block      mempool.Block // set if it came from the device's pool
	registered bool          // it is host memory that was pinned for this device, and must be unpinned
	unpooled   bool          // the back end made it for this buffer alone
	current    bool          // it holds the buffer's contents
}

// NewBuffer allocates size bytes.
func (c *Context) NewBuffer(size uint64, options BufferOptions) (*Buffer, error) {
	b := c.newBuffer(size, options)
	return b.adopt(func() error {
		switch {
		case size == 0:
			return nil
		case options.Kind != hal.DeviceMemory:
			return b.allocShared()
		case len(c.Devices) > 1:
			b.migrates = true
			return nil
		case options.Deferred:
			b.migrates, b.queueUses = true, new(queueUses)
			return nil
		}
		block, err := c.Devices[0].alloc(hal.DeviceMemory, size)
		b.copies[0] = b.storageOf(block)
		return err
	})
}

func (c *Context) newBuffer(size uint64, options BufferOptions) *Buffer {
	b := &Buffer{BufferOptions: options, Context: c, Size: size}
	if b.copies = b.onlyCopy[:]; len(c.Devices) > 1 {
		b.copies, b.uses = make([]storage, len(c.Devices)), make([]deviceUses, len(c.Devices))
	}
	return b
}

func (b *Buffer) storageOf(block mempool.Block) storage {
	return storage{region: hal.Region{Memory: block.Memory, Size: b.Size}, block: block}
}

// adopt calls provide to give the buffer storage, and adds it to its context. If either fails, it frees the buffer.
func (b *Buffer) adopt(provide func() error) (*Buffer, error) {
	if b.Context.Closed() {
		return nil, ErrContextClosed
	}
	err := provide()
	if err == nil {
		b.object = b.Context.created(tap.Buffer, b.Size)
		err = b.Context.addBuffer(b)
	}
	if err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Acquire keeps the storage until Release. It fails if the buffer is closed.
func (b *Buffer) Acquire() bool {
	if b.program != nil {
		return b.program.Acquire()
	}
	return b.refs.Acquire()
}

// Release undoes Acquire. It never blocks.
func (b *Buffer) Release() {
	if b.program != nil {
		b.program.Release()
	} else if b.refs.Release() {
		b.free()
	}
}

// Close frees the storage as soon as nothing uses it. It never blocks, but may take the queues' locks.
func (b *Buffer) Close() {
	b.closeOnly()
	b.exposure.end(b, b.Context)
}

func (b *Buffer) closeOnly() {
	if b.refs.Close() {
		b.free()
	}
}

// IsVariable reports whether the storage is a program's.
func (b *Buffer) IsVariable() bool { return b.program != nil }

// Closed reports whether Close was called.
func (b *Buffer) Closed() bool { return b.refs.Closed() }

func (b *Buffer) free() {
	b.withdrawals.run()
	if b.Image != nil {
		b.Image.closeObjects(b.Context)
	}
	if b.Host != nil {
		b.freeShared()
	} else {
		b.returnBlocks()
	}
	b.object.Freed()
	b.Context.removeBuffer(b)
}

func (b *Buffer) returnBlocks() {
	for slot, s := range b.copies {
		if s.block.Memory != nil {
			b.Context.Devices[slot].pools[b.Kind].Put(s.block)
		} else if s.unpooled {
			b.Context.Devices[slot].discards.discard(b.Context, s.region.Memory)
		}
	}
}
