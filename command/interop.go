package command

import (
	"cmp"
	"context"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/platform"
)

// Handles is what a vendor's library needs to work on gpuq's buffers. They are valid only within the call.
//
//	           Stream                    Context              Device
//	cuda       CUstream                  CUcontext            CUdevice
//	rocr       hsa_queue_t*              0                    hsa_agent_t
//	opencl     cl_command_queue          cl_context           cl_device_id
//	levelzero  ze_command_list_handle_t  ze_context_handle_t  ze_device_handle_t
//	host       0                         0                    0
type Handles struct {
	Stream, Context, Device uintptr
	Buffers                 []BufferHandle // in the order given to Interop or InStream

	_ struct{}
}

// BufferHandle is one view, as a vendor's library knows it.
type BufferHandle struct {
	Pointer uintptr // the device address of its first element; on OpenCL, 0 unless it is managed
	Memory  uintptr // on OpenCL, the cl_mem that holds it
	Offset  int     // on OpenCL, where it starts in Memory, in bytes
	Bytes   int

	_ struct{}
}

// Interop lets another library, such as cuBLAS, work on buffers in queue order. Once all that the command depends
// on has ended, fn runs on a thread where the device's context is current. The command completes when the work
// that fn put on [Handles.Stream] has. Otherwise it is like [HostFunc].
func Interop(fn func(context.Context, Handles) error, buffers ...platform.AnyBuffer) *Command {
	return newLibraryCall("Interop", fn, buffers, cmdstate.UserCode)
}

// InStream is [Interop] without the waits. fn is called, on a goroutine and with no lock held, once all that the command
// depends on is on the queue's own stream or has ended. It puts work on [Handles.Stream] and returns, and later commands
// follow that work on the device. So fn must not expect earlier work to have ended, nor start a capture of the stream.
//
// In a [Graph] on cuda, fn is called once, when the graph is prepared, and its work is part of every replay. If that
// work cannot be captured, and on other devices, each replay calls fn. Without [platform.FeatureInStream] it is an Interop.
func InStream(fn func(context.Context, Handles) error, buffers ...platform.AnyBuffer) *Command {
	return newLibraryCall("InStream", fn, buffers, cmdstate.Lends)
}

// libraryCall is the action of an Interop or an InStream.
type libraryCall struct {
	cmdstate.Base
	fn    func(context.Context, Handles) error
	route cmdstate.Route // on a device that lends its streams

	// room spares Call an allocation. It is apart, so that a function which keeps its Handles keeps no buffer alive.
	room []BufferHandle
}

func newLibraryCall(kind cmdstate.Kind, fn func(context.Context, Handles) error, buffers []platform.AnyBuffer, route cmdstate.Route) *Command {
	if fn == nil {
		return invalid(kind, errNilFunc)
	}
	l := spareLibraryCalls.Get().(*libraryCall)
	uses, err := appendUses(l.Resources().Uses, buffers, true)
	if err != nil {
		return invalid(kind, err)
	}
	l.Resources().Uses, l.fn, l.route, l.room = uses, fn, route, make([]BufferHandle, len(uses))
	return newCommand(kind, l)
}

// spareLibraryCalls recycles actions. Each run of the collector holds up a loop of library calls for about a millisecond.
var spareLibraryCalls = sync.Pool{New: func() any { return new(libraryCall) }}

func (l *libraryCall) Release(outcome cmdstate.Outcome) {
	if outcome == cmdstate.Succeeded {
		uses := l.Resources().Uses
		clear(uses)
		*l = libraryCall{Base: cmdstate.Using(uses[:0])}
		spareLibraryCalls.Put(l)
	}
}

func (l *libraryCall) Clone() cmdstate.Recordable {
	return &libraryCall{l.CloneBase(), l.fn, l.route, make([]BufferHandle, len(l.room))}
}

func (l *libraryCall) ListMemory(list prefetch.List) prefetch.List {
	list = prefetch.Add(list, prefetch.One(l))
	return prefetch.Add(prefetch.Add(list, l.Resources().Uses), l.room)
}

func (l *libraryCall) Accept(t *cmdstate.Target) (cmdstate.Route, error) {
	if t.Device.Info.Features.Has(hal.Lends) {
		return l.route, nil
	}
	return cmdstate.UserCode, nil
}

func (l *libraryCall) Call(ctx context.Context, n hal.Native) error {
	return l.fn(ctx, Handles{Stream: n.Stream, Context: n.Context, Device: n.Device, Buffers: appendHandles(l.room[:0], l.Resources().Uses)})
}

// Run lends a stream from the device's pool, and waits for it.
func (l *libraryCall) Run(ctx context.Context, t *cmdstate.Target) (err error) {
	stream, err := t.Device.Streams.Get(hal.StreamOptions{})
	if err != nil {
		return err
	}
	defer func() { // also after a panic, so that the buffers outlive what fn started
		err = cmp.Or(stream.Finish(stream.Start()), err)
		t.Device.Streams.Put(stream)
	}()
	if interop, ok := stream.Native.(hal.Interop); ok {
		return interop.WithNative(func(n hal.Native) error { return l.Call(ctx, n) })
	}
	return l.Call(ctx, hal.Native{})
}

func appendHandles(handles []BufferHandle, uses []cmdstate.Use) []BufferHandle {
	for i := range uses {
		region := &uses[i].Region
		handle := BufferHandle{Bytes: int(region.Size)}
		memory, handled := region.Memory.(hal.Handled)
		if handled {
			handle.Memory, handle.Offset = memory.Handle(), int(region.Offset)
		}
		if !handled || region.Memory.Address() != 0 {
			handle.Pointer = uintptr(region.Address())
		}
		handles = append(handles, handle)
	}
	return handles
}
