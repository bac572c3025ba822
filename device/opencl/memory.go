package opencl

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// maxViews bounds the sub-buffers that one buffer keeps. Further views get one for each launch.
const maxViews = 1024

// serials numbers the buffers. A handle does not identify one for good, since drivers reuse handles.
var serials atomic.Uint64

// buffer is device memory or managed memory.
type buffer struct {
	handle uintptr
	serial uint64
	size   uint64
	svm    *svmMemory // nil for device memory

	mu    sync.Mutex
	views map[span]uintptr // the sub-buffers made so far
}

// span is a cl_buffer_region.
type span struct{ offset, size uintptr }

// pinned is a buffer that stays mapped. Transfers name it by its host address, which drivers recognise.
type pinned struct {
	device *device
	handle uintptr
	bytes  []byte
}

func (d *device) Alloc(kind hal.MemoryKind, size uint64) (memory hal.Memory, err error) {
	switch kind {
	case hal.PinnedMemory:
		memory, err = d.allocPinned(size)
	case hal.ManagedMemory:
		memory, err = d.allocManaged(size)
	default:
		memory, err = d.allocDevice(size)
	}
	if err != nil {
		return nil, d.explain(err)
	}
	return memory, nil
}

func (d *device) newBuffer(flags uintptr, size uint64, host uintptr) (*buffer, error) {
	if size > d.info.MemoryBytes {
		return nil, fmt.Errorf("%w: the device has %d bytes", hal.ErrOutOfMemory, d.info.MemoryBytes)
	}
	handle, st := create(cl.CreateBuffer, d.context, flags, uintptr(size), host)
	switch st {
	case success:
		return &buffer{handle: handle, serial: serials.Add(1), size: size}, nil
	case invalidBufferSize:
		return nil, d.tooLarge()
	}
	return nil, st.from("clCreateBuffer")
}

func (d *device) tooLarge() error {
	return fmt.Errorf("%w: the largest allocation that the driver allows is %d bytes", hal.ErrOutOfMemory, d.info.MaxAllocation)
}

func (d *device) allocDevice(size uint64) (*buffer, error) {
	b, err := d.newBuffer(memReadWrite, size, 0)
	if err != nil || !d.info.GPU {
		return b, err
	}
	// GPU drivers allocate at first use. Using it now makes a lack of memory Alloc's error and not a launch's.
	var word uint32
	st := call(cl.EnqueueWriteBuffer, d.service, b.handle, blocking, 0, uintptr(min(size, 4)), uintptr(unsafe.Pointer(&word)), 0, 0, 0)
	if st == success { // a blocking write may still be under way, and would race with the first stream's
		st = call(cl.Finish, d.service)
	}
	if st == success {
		return b, nil
	}
	call(cl.ReleaseMemObject, b.handle)
	if err = st.from("clEnqueueWriteBuffer"); errors.Is(err, hal.ErrOutOfMemory) && size > d.info.MaxAllocation {
		return nil, d.tooLarge() // NVIDIA's driver tries such a size, and refuses it only if the memory is not free
	}
	return nil, err
}

func (d *device) allocPinned(size uint64) (*pinned, error) {
	b, err := d.newBuffer(memReadWrite|memAllocHostPtr, size, 0)
	if err != nil {
		return nil, err
	}
	address, st := create(cl.EnqueueMapBuffer, d.service, b.handle, blocking, mapReadWrite, 0, uintptr(size), 0, 0, 0)
	if st != success {
		call(cl.ReleaseMemObject, b.handle)
		return nil, st.from("clEnqueueMapBuffer")
	}
	return &pinned{d, b.handle, unsafe.Slice((*byte)(dynlib.Pointer(address)), size)}, nil
}

func (b *buffer) Address() uint64 { return hal.Slice(b.Bytes()).Address() }
func (b *buffer) Handle() uintptr { return b.handle }

func (b *buffer) Bytes() []byte {
	if b.svm == nil {
		return nil
	}
	return b.svm.bytes
}

func (b *buffer) Free() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, view := range b.views {
		call(cl.ReleaseMemObject, view)
	}
	b.views = nil
	if b.svm != nil {
		defer b.svm.free()
	}
	return call(cl.ReleaseMemObject, b.handle).from("clReleaseMemObject")
}

// view returns a cl_mem that starts where s does. It ends where s does if exact is set, and may be longer otherwise.
// If the cache of sub-buffers is full the result is temporary, and the caller must release it.
func (b *buffer) view(s span, exact bool) (handle uintptr, temporary bool, err error) {
	if s.offset == 0 && !exact {
		return b.handle, false, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if handle, ok := b.views[s]; ok {
		return handle, false, nil
	}
	region := s
	handle, st := create(cl.CreateSubBuffer, b.handle, 0, bufferRegion, uintptr(unsafe.Pointer(&region)))
	if st != success {
		return 0, false, st.from("clCreateSubBuffer")
	}
	if len(b.views) == maxViews {
		return handle, true, nil
	}
	if b.views == nil {
		b.views = map[span]uintptr{}
	}
	b.views[s] = handle
	return handle, false, nil
}

func (p *pinned) Address() uint64 { return uint64(addressOf(&p.bytes[0])) }
func (p *pinned) Bytes() []byte   { return p.bytes }

func (p *pinned) Free() error {
	if p.device.loss.MayStillRun() {
		return nil // transfers name it by address, so the driver would not put off releasing it for them
	}
	unmapped := call(cl.EnqueueUnmapMemObject, p.device.service, p.handle, uintptr(p.Address()), 0, 0, 0)
	call(cl.Finish, p.device.service)
	released := call(cl.ReleaseMemObject, p.handle)
	if p.device.loss.Err() != nil {
		return nil
	}
	return errors.Join(unmapped.from("clEnqueueUnmapMemObject"), released.from("clReleaseMemObject"))
}
