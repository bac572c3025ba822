package cuda

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
)

// Streams that wait for each other, or many that submit at once, spend their time in the driver: a launch, a signal and a
// wait for a few kernels each. So their operations are held in a group, which goes out as one graph (group.go) on a CUstream
// of its own (carrier.go). Each stream is a branch, its waits are edges, and its Signal is a kernel.
//
// A request that its stream repeats is held apart from the groups (repeat.go), and a stream that fills groups by itself
// has two submitters (turns.go).
//
// Only kernels that cannot be waiting for anything are held, so whatever a graph delays, it delays for a bounded time.

// sharing is a device's held operations.
type sharing struct {
	groups atomic.Int32 // how many there are, open, sealed and listed as repeats

	mu      sync.Mutex // no other lock is waited for under it
	open    *group     // the one that takes more, or nil
	sealed  []*group   // oldest first; none depends on another but its previous one
	spare   []contents
	repeats fifo.List[*stream] // oldest first; some may have been hurried since

	repeating sync.Mutex // held by the Flush that launches repeats, and only ever tried

	carriers carrierPool
}

// maxHeldStack is the most stack that a held kernel may use. The driver has that much in reserve, so the launch cannot run out
// of memory when it is too late to fail its command.
const maxHeldStack = 512

// Holding implements hal.Combiner.
func (d *device) Holding() bool { return d.sharing.groups.Load() > 0 }

// canHold reports whether operations may be held, and whether a launch is among them.
func (s *stream) canHold(ops []hal.Op) (ok, hasLaunch bool) {
	if !s.shares || len(ops) == 0 || len(ops) > 2*maxGraph || ops[len(ops)-1].Verb != hal.VerbSignal {
		return false, false
	}
	hasTransfer := false
	for i := range ops {
		switch op := &ops[i]; {
		case op.Timing != nil:
			return false, false
		case op.Verb == hal.VerbLaunch:
			k := op.Launch.Kernel.(*kernel)
			if !k.info.Footprint.NeverWaits || k.module.prints || k.info.PrivateBytes > maxHeldStack || !isPatchable(op.Launch) {
				return false, false
			}
			hasLaunch = true
		case op.Verb == hal.VerbSignal, op.Verb == hal.VerbWait:
		case s.device.runsAsKernel(op):
			hasTransfer = true
		default:
			return false, false
		}
	}
	return (hasLaunch || !hasTransfer) && !s.device.pollers.anyBeside(nil), hasLaunch
}

// Hold implements hal.Sharer.
func (s *stream) Hold(ops []hal.Op) hal.Held {
	if ok, hasLaunch := s.canHold(ops); ok {
		return s.hold(ops, hasLaunch)
	}
	return hal.NotHeld
}

func (s *stream) hold(ops []hal.Op, hasLaunch bool) hal.Held {
	for {
		result, obstacle := s.tryHold(ops, hasLaunch)
		if obstacle == nil || obstacle.launch() != nil {
			return result
		}
	}
}

// tryHold adds operations to the open group, or returns a group that has to be launched first.
func (s *stream) tryHold(ops []hal.Op, hasLaunch bool) (result hal.Held, obstacle *group) {
	sh, own := &s.device.sharing, s.group.Load()
	earlier, covered := streamPoint{stream: s}, true
	if own == nil { // only this goroutine can change that
		earlier.point, covered = s.lastSignal()
	}
	sh.mu.Lock()
	defer sh.mu.Unlock()
	alone := len(ops) > maxShared && hasLaunch
	if own != nil && own != sh.open {
		if !alone || !own.alone {
			return hal.NotHeld, own
		}
		if count, oldest := own.heldBefore(); count+1 >= maxQueued {
			return hal.NotHeld, oldest // launching only that leaves the submitters work while the caller fills the next
		}
	}
	joins := own != nil && own == sh.open
	for i := range ops {
		if other, point := awaited(&ops[i]); other != nil {
			switch g := other.group.Load(); {
			case g == nil || point <= other.launchedThrough.Load():
			case g == sh.open:
				joins = true
			default:
				return hal.NotHeld, g
			}
		}
	}
	switch {
	case alone && !joins:
		sh.addAlone(s, ops, earlier, own)
		return hal.HeldFull, nil
	case len(ops) <= maxShared && covered && (joins || hasLaunch):
		result = sh.add(s, ops, earlier)
	}
	if result == hal.NotHeld && joins {
		return result, sh.seal()
	}
	return result, nil
}

// awaited returns what a Wait is for, and nil for any other operation.
func awaited(op *hal.Op) (*stream, uint64) {
	if op.Verb != hal.VerbWait {
		return nil, 0
	}
	return op.Other.(*stream), op.Point
}

// lastSignal returns the point of the stream's last Signal, and whether that covers all its work.
func (s *stream) lastSignal() (point uint64, covers bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.signaled, s.endsWithSignal()
}

// endsWithSignal needs s.mu.
func (s *stream) endsWithSignal() bool {
	return (s.calls == 0 || s.endsWith != 0 || s.carried.Load() != nil) && !s.lent
}

func (sh *sharing) newGroup(d *device) *group {
	g := &group{device: d, branches: maxBranches}
	if last := len(sh.spare) - 1; last >= 0 {
		g.contents, sh.spare = sh.spare[last], sh.spare[:last]
	}
	return g
}

// addAlone holds operations that are enough for a submission, so that another goroutine can make it.
func (sh *sharing) addAlone(s *stream, ops []hal.Op, earlier streamPoint, previous *group) {
	g := sh.newGroup(s.device)
	g.alone = true
	g.previous.Store(previous)
	if previous != nil { // groups queue up, so the driver's cost limits the stream, and the GPU's speed does not
		g.branches = cheapBranches
		if s.turns.Load() == nil {
			s.turns.Store(newTurns(s.device))
		}
	}
	if run := ops[:len(ops)-1]; s.device.graphs && len(run) <= maxGraph && isOneRun(run) {
		g.turns = s.turns.Load()
	}
	g.add(s, ops, earlier)
	sh.sealed = append(sh.sealed, g)
	sh.groups.Add(1)
	s.group.Store(g)
}

func (sh *sharing) add(s *stream, ops []hal.Op, earlier streamPoint) hal.Held {
	g := sh.open
	if g == nil {
		g = sh.newGroup(s.device)
	}
	if !g.admits(s, ops, earlier) {
		return hal.NotHeld
	}
	g.add(s, ops, earlier)
	if sh.open == nil {
		sh.open = g
		sh.groups.Add(1)
	}
	s.group.Store(g)
	if g.isFull() {
		sh.seal()
		return hal.HeldFull
	}
	return hal.HeldOpen
}

func (sh *sharing) seal() *group {
	g := sh.open
	sh.open, sh.sealed = nil, append(sh.sealed, g)
	return g
}

// launched forgets a group, and keeps its memory for another.
func (sh *sharing) launched(g *group) {
	emptied := g.emptied()
	sh.mu.Lock()
	defer sh.mu.Unlock()
	sh.sealed = slices.DeleteFunc(sh.sealed, func(other *group) bool { return other == g })
	sh.spare = append(sh.spare, emptied)
	sh.groups.Add(-1)
}

// Flush implements hal.Combiner.
func (d *device) Flush() (bool, error) {
	repeated, err := d.sharing.flushRepeats()
	if err != nil {
		return false, err
	}
	g := d.sharing.claim()
	if g == nil {
		return repeated, nil
	}
	defer g.mu.Unlock()
	prefetchOps(g.ops[g.next:])
	if err = g.launchLocked(); errors.Is(err, errStreamFull) {
		return repeated, nil
	}
	return err == nil, err
}

// claim returns a group that nobody is launching, locked, or nil.
func (sh *sharing) claim() *group {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	for _, g := range sh.sealed {
		if g.mayBegin() && g.mu.TryLock() {
			return g
		}
	}
	if sh.open != nil && sh.open.mu.TryLock() {
		return sh.seal()
	}
	return nil
}

// Hurry implements hal.Sharer.
func (s *stream) Hurry(point uint64) { _ = s.settle(point) }

// settle launches the stream's held operations, with a Signal for point if they have one.
func (s *stream) settle(point uint64) error {
	g := s.group.Load()
	if g == nil {
		return nil
	}
	sh := &s.device.sharing
	sh.mu.Lock()
	if g == sh.open {
		g.keepSignal(s, point)
		sh.seal()
	}
	sh.mu.Unlock()
	return g.launch()
}

// submitShared is the part of Submit that deals with held operations. If it is not done, ops depend on none any more.
func (s *stream) submitShared(ops []hal.Op) (n int, done bool, err error) {
	depends := s.group.Load() != nil
	for i := range ops {
		other, _ := awaited(&ops[i])
		depends = depends || other != nil && other.group.Load() != nil
	}
	if !depends {
		return 0, false, nil
	}
	if s.Hold(ops) != hal.NotHeld {
		n = len(ops)
	}
	err = s.settle(0)
	for i := n; err == nil && i < len(ops); i++ {
		if other, point := awaited(&ops[i]); other != nil {
			err = other.settle(point)
		}
	}
	switch {
	case err == nil:
		return n, n > 0, nil
	case n == 0 && errors.Is(err, hal.ErrDeviceLost):
		return 0, true, err
	}
	return n, true, nil // Flush reports the failure if it lasts
}
