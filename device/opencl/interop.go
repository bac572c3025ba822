package opencl

import (
	"errors"
	"runtime"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// WithNative offers the cl_command_queue, the cl_context and the cl_device_id.
func (s *stream) WithNative(fn func(hal.Native) error) error {
	s.noteEnqueued(0)
	return errors.Join(s.Lend(fn), s.flush())
}

// Lend implements hal.Lender. A command queue takes calls from several threads at once.
func (s *stream) Lend(fn func(hal.Native) error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return fn(hal.Native{Stream: s.queue, Context: s.device.context, Device: s.device.id})
}

// Relend implements hal.Lender.
func (s *stream) Relend(ops []hal.Op) (int, error) { return s.Submit(ops) }

// Drain implements hal.Lender.
func (s *stream) Drain() { call(cl.Finish, s.queue) }
