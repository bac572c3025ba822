package cuda

import "github.com/gpuq-go/gpuq/internal/hal"

// A round trip, and each step of a loop of library calls, submits one launch and perhaps a Signal. A long call of the driver
// leaves the processor's caches cold and its returns mispredicted, so most of the host's share there is the code that it passes
// through. Such a submission is therefore one series of calls, which Submit or Relend runs between addLone and loneTaken.

// addLone makes that series, and returns its graph. It returns nil if ops are anything else, or need any other call.
func (s *stream) addLone(ops []hal.Op) *graph {
	if len(ops) == 0 || len(ops) > 2 || ops[0].Verb != hal.VerbLaunch || ops[0].Timing != nil || !isPatchable(ops[0].Launch) ||
		s.calls-s.progress.calls.Load() >= reportFrom || s.carried.Load() != nil || !s.device.takesPlainCalls() {
		return nil
	}
	l := ops[0].Launch
	s.noteLaunch(l.Kernel.(*kernel))
	g := s.cache.lone(l)
	if g == nil || len(ops) == 2 && !s.isPlainSignal(&ops[1]) {
		return nil
	}
	s.beginPatches()
	s.addPatch(g, 0, l)
	s.series.Add(cu.graphLaunch, g.exec, s.handle)
	if len(ops) == 2 {
		s.series.Add(cu.streamWriteValue64, s.handle, addressOf(&s.progress.timeline), uintptr(ops[1].Point), 0)
	}
	s.calls, s.endsWith = s.calls+uint64(len(ops)), 0
	return g
}

// isPlainSignal reports whether op is a Signal that takes one write to the timeline, and nothing else.
func (s *stream) isPlainSignal(op *hal.Op) bool {
	return op.Verb == hal.VerbSignal && op.Timing == nil && !op.ForStreams && s.eventsDue == 0 && !s.output.pending
}

// loneTaken returns how many of ops the stream has, now that the last calls of their series have failed or not been made. Its
// only error is the loss of the device: the rest are submitted as any others, which meets a lasting failure again.
func (s *stream) loneTaken(g *graph, ops []hal.Op, callsLeft int, failure error) (int, error) {
	taken := len(ops) - callsLeft
	if taken <= 0 {
		return 0, s.discard(g, failure)
	}
	if s.outage = (hal.Outage{}); taken == 2 {
		s.noteSignaled(ops[1].Point)
	}
	return taken, nil
}
