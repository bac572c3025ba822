package cuda

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// The driver blocks its caller once a stream holds about a thousand unfinished calls, and Submit must not block. So a
// stream counts its calls, and now and then has the GPU write that count to pinned memory. The difference between
// the two is a bound on what the driver still holds.
const (
	maxCalls    = 768 // the difference at which Submit returns a short count
	reportFrom  = 512 // the difference below which the count is not written
	reportEvery = 192 // the fewest calls between two writes of the count

	nodesPerCall = 32 // a long graph fills the stream faster than a launch
	libraryCalls = 8  // a guess at how many calls a library makes when it is lent the stream
)

type stream struct {
	device       *device
	handle       uintptr // CUstream
	progress     *progress
	output       output
	eventSignals eventSignals
	pollsUntil   atomic.Uint64 // the point that ends its last work that may poll memory, or 0; see pollers.go

	// These serve sharing.go.
	shares          bool
	launchedThrough atomic.Uint64               // a point up to which no Signal is held
	group           atomic.Pointer[group]       // the one that holds operations of this stream
	turns           atomic.Pointer[turns]       // made when its groups first queue up
	carried         atomic.Pointer[carriedWork] // its last work, if that went out on another CUstream

	mu        sync.Mutex
	calls     uint64  // how many calls have put work on the stream
	reported  uint64  // the count that the GPU was last asked to write to progress.calls
	eventsDue int     // how many more Signals are to be events, because of a long copy
	signaled  uint64  // the point of the last Signal
	endsWith  uint64  // the same if nothing has followed that Signal, and otherwise 0
	lent      bool    // a library may be putting work on the stream
	wakeEvent uintptr // the CUevent that Wait sleeps on, made at first use
	outage    hal.Outage
	rejoining hal.Outage
	timers    timers
	patcher

	// What the driver reads during a call is kept here, so that it is on the heap and costs no allocation.
	params launchParams
	spills spills
	box    memcpy3D

	repeat repeat
}

func (d *device) NewStream(options hal.StreamOptions) (hal.Stream, error) {
	progress, err := d.progress.get(d)
	if err != nil {
		return nil, err
	}
	priority := [3]int32{d.lowest, 0, d.highest}[options.Priority+1]
	handle, err := getInContext[uintptr](d, cu.streamCreateWithPriority, streamNonBlocking, uintptr(priority))
	if err != nil {
		d.progress.put(progress)
		return nil, err
	}
	s := &stream{device: d, handle: handle, progress: progress}
	s.init(d)
	s.shares = options.Priority == 0 && d.uses(useSharing)
	s.repeat.init(s)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.streams[s] = struct{}{}
	return s, nil
}

func (s *stream) Close() error {
	d := s.device
	_ = s.settle(0) // it only waits for a Flush to finish, or else the device is lost
	d.pollers.remove(s)
	d.mu.Lock()
	delete(d.streams, s)
	d.mu.Unlock()
	return d.inContext(func() error {
		s.dropGraphs(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.timers.destroy()
		s.eventSignals.destroy()
		if s.wakeEvent != 0 {
			cu.eventDestroy.Call(s.wakeEvent)
		}
		err := check(cu.streamSynchronize.Call(s.handle))
		if err == nil {
			d.progress.put(s.progress)
		}
		return errors.Join(err, check(cu.streamDestroy.Call(s.handle)))
	})
}

// call makes one call that puts work on the stream. If the driver wants a context for it, it is made again with one.
func (s *stream) call(f dynlib.Func, args ...uintptr) error {
	s.calls++
	s.endsWith = 0
	r := result(s.series.Call(f, args...))
	if r.blamesContext() {
		s.device.streamsNeedContext.Store(true)
		return s.device.callInContext(f, slices.Clone(args)...)
	}
	return check(uintptr(r))
}

func (s *stream) Submit(ops []hal.Op) (int, error) {
	if s.device.Holding() {
		if n, done, err := s.submitShared(ops); done {
			return n, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := 0
	if len(ops) == 2 { // a launch with no Signal may need no context, which a series always sets
		if g := s.addLone(ops); g != nil {
			left, err := s.runPatches()
			if taken, err = s.loneTaken(g, ops, left, err); taken == len(ops) || err != nil {
				return taken, err
			}
		}
	}
	n, err := s.submitLocked(ops[taken:], maxBranches)
	return taken + n, err
}

// submitAlone puts operations on the stream's own CUstream. None follows or waits for one that is held.
func (s *stream) submitAlone(ops []hal.Op, branches int) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.submitLocked(ops, branches)
}

func (s *stream) submitLocked(ops []hal.Op, branches int) (n int, err error) {
	s.brancher.width = branches
	if s.device.takesPlainCalls() {
		n, err = s.submit(ops)
	} else {
		err = s.calling(func() error {
			n, err = s.submit(ops)
			return err
		})
	}
	return n, s.outage.FilterSubmit(ops, n, err)
}

// takesPlainCalls reports whether calling has nothing to add. After a call of the driver each return is mispredicted, so the hot
// paths then do without it.
func (d *device) takesPlainCalls() bool { return !d.needsFlush && !d.streamsNeedContext.Load() }

// calling runs fn, which puts work on the stream, with what some drivers need around that.
func (s *stream) calling(fn func() error) (err error) {
	if s.device.streamsNeedContext.Load() {
		err = s.device.inContext(fn)
	} else {
		err = fn()
	}
	if s.device.needsFlush {
		_ = s.queryFault() // the work has been accepted, so Wait or the next Submit reports a fault
	}
	return err
}

// submit offers each run to the graphs. What they leave of a run is offered again one launch at a time, and a launch that
// they leave even then is made directly, as is every other operation.
func (s *stream) submit(ops []hal.Op) (int, error) {
	if err := s.rejoin(); err != nil {
		return 0, s.rejoining.Filter(err)
	}
	s.rejoining = hal.Outage{}
	runEnd := 0 // the index after the last run that was looked at whole
	for done := 0; done < len(ops); {
		if full, err := s.isFull(); full || err != nil {
			return done, err
		}
		if verb := ops[done].Verb; verb != hal.VerbSignal && verb != hal.VerbLibrary && verb != hal.VerbReplay {
			rest := ops[done : done+1]
			if done >= runEnd {
				rest = ops[done:]
			}
			length, hasLaunch := s.graphable(rest)
			runEnd = max(runEnd, done+length)
			if hasLaunch {
				replayed, err := s.replay(rest[:length])
				if done += replayed; err != nil {
					return done, err
				}
				if replayed > 0 || length > 1 {
					continue
				}
			}
		}
		var err error
		if op := &ops[done]; op.Timing == nil {
			err = s.execute(op)
		} else {
			err = s.timed(op)
		}
		if err != nil {
			return done, err
		}
		done++
	}
	return len(ops), nil
}

// isFull reports whether the driver might block on another call, and has the GPU report its progress when that is due.
func (s *stream) isFull() (bool, error) {
	if s.calls-s.reported >= reportEvery && s.calls-s.progress.calls.Load() >= reportFrom {
		count := s.calls
		if err := s.call(cu.streamWriteValue64, s.handle, addressOf(&s.progress.calls), uintptr(count), 0); err != nil {
			return false, err
		}
		s.reported = count
	}
	if s.calls-s.progress.calls.Load() < maxCalls {
		return false, nil
	}
	return true, s.queryFault() // after a fault it would stay full for ever
}

var errStreamFull = errors.New("a stream is full")

// checkRoom is isFull with one result.
func (s *stream) checkRoom() error {
	full, err := s.isFull()
	if full && err == nil {
		return errStreamFull
	}
	return err
}

// queryFault returns the fault that has stopped the stream, if any.
func (s *stream) queryFault() error {
	if err := s.device.callInContext(cu.streamQuery, s.handle); !errors.Is(err, notReady) {
		return err
	}
	return nil
}

func (s *stream) execute(op *hal.Op) error {
	switch op.Verb {
	case hal.VerbLaunch:
		return s.launch(op.Launch)
	case hal.VerbCopy:
		return s.copy(op.Copy)
	case hal.VerbFill:
		return s.fill(op.Fill)
	case hal.VerbPrefetch:
		return s.prefetch(op.Prefetch)
	case hal.VerbWait:
		return s.waitFor(op.Other.(*stream), op.Point)
	case hal.VerbSignal:
		return s.signal(op.Point, op.ForStreams)
	case hal.VerbReplay:
		return s.replayRecording(op.Replay.(*recording))
	case hal.VerbLibrary:
		s.calls += libraryCalls
		s.endsWith, s.lent = 0, false
		return nil
	case hal.VerbNop:
		return nil
	}
	return hal.UnknownVerb(op.Verb)
}
