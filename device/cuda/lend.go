package cuda

import "github.com/gpuq-go/gpuq/internal/hal"

func (s *stream) native() hal.Native {
	return hal.Native{Stream: s.handle, Context: s.device.context, Device: s.device.handle}
}

// WithNative implements hal.Interop.
func (s *stream) WithNative(fn func(hal.Native) error) error {
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.endsWith, s.lent = 0, false
	}()
	return s.Lend(fn)
}

// Lend implements hal.Lender.
func (s *stream) Lend(fn func(hal.Native) error) error {
	if err := s.settle(0); err != nil {
		return err
	}
	s.mu.Lock()
	err := s.rejoin()
	s.noteLent()
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.device.lendContext(func() error { return fn(s.native()) })
}

func (s *stream) noteLent() {
	s.lent = true
	s.notePolling()
}

// callerState is what is known of the thread that holds the stream's lock.
type callerState uint8

const (
	anyThread       callerState = iota
	afterLibrary                // it is in Relend, and so bound to its goroutine, with a context pushed that the library may have replaced
	contextRestored             // the same, and the device's context has been set again
)

// Relend implements hal.Lender. It usually sets the context along with a graph's launch, in one passage to C.
func (s *stream) Relend(ops []hal.Op) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.caller = afterLibrary
	if g := s.addLone(ops[1:]); g != nil {
		left, err := s.runPatches()
		s.caller, s.calls, s.lent = anyThread, s.calls+libraryCalls, false
		taken, err := s.loneTaken(g, ops[1:], left, err)
		if left == 0 {
			s.noteLent()
		}
		return 1 + taken, err
	}
	n, err := s.submitLocked(ops, maxBranches)
	if n == len(ops) {
		// Where streams need a context, submitLocked has pushed one, and setting that did not reach the library's.
		if s.caller == afterLibrary || s.device.streamsNeedContext.Load() {
			s.series.Call(cu.ctxSetCurrent, s.device.context) // it fails only once the process is ending
		}
		s.noteLent()
	}
	s.caller = anyThread
	return n, err
}

// Drain implements hal.Lender.
func (s *stream) Drain() {
	_ = s.device.callInContext(cu.streamSynchronize, s.handle) // after a fault nothing runs either
}
