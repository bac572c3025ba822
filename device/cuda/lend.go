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
	if g := s.loneGraphAfterLibrary(ops); g != nil {
		// A long call of the driver leaves the processor unable to predict returns, so this usual case is kept shallow.
		s.beginPatches()
		s.addPatch(g, 0, ops[1].Launch)
		s.series.Add(cu.graphLaunch, g.exec, s.handle)
		s.calls += libraryCalls + 1
		_, result := s.series.Run()
		if s.caller = anyThread; result == 0 {
			s.noteLent()
			return len(ops), nil
		}
		return 0, s.discard(g, check(result))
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

// loneGraphAfterLibrary returns the cached graph if ops are a VerbLibrary and one plain launch, and no other call is due.
func (s *stream) loneGraphAfterLibrary(ops []hal.Op) *graph {
	if len(ops) != 2 || ops[0].Timing != nil || ops[1].Verb != hal.VerbLaunch || ops[1].Timing != nil || !isPatchable(ops[1].Launch) ||
		s.calls-s.progress.calls.Load() >= reportFrom || !s.device.takesPlainCalls() {
		return nil
	}
	s.noteLaunch(ops[1].Launch.Kernel.(*kernel))
	s.endsWith = 0
	return s.cache.get(shapeOf([]*hal.Launch{ops[1].Launch}, nil))
}

// Drain implements hal.Lender.
func (s *stream) Drain() {
	_ = s.device.callInContext(cu.streamSynchronize, s.handle) // after a fault nothing runs either
}
