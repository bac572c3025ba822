package cuda

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

const (
	groupLaunches, groupStreams = 96, 16 // a group is full at so many
	maxShared                   = 64     // the most operations of one Hold that gain by sharing a graph
)

// group is held operations of several streams that will go out together. Until it is sealed, the device's sharing guards
// its contents, and from then on its own lock does.
type group struct {
	device   *device
	repeater *stream // if set, its repeat stands in for the contents; see repeat.go
	alone    bool    // it is one Hold of one stream
	branches int     // the most that a stream's own graph may have
	turns    *turns  // of its stream, if it is one run and they may patch it

	previous atomic.Pointer[group] // the same stream's Hold before that, which goes first

	mu       sync.Mutex
	launched atomic.Bool
	next     int // the first operation that has yet to be submitted, if they go out stream by stream
	outage   hal.Outage
	contents
}

// heldBefore returns how many groups have to be launched first, and the oldest of them, or else g.
func (g *group) heldBefore() (count int, oldest *group) {
	for oldest = g; ; count++ {
		previous := oldest.previous.Load()
		if previous == nil || previous.launched.Load() {
			return count, oldest
		}
		oldest = previous
	}
}

// mayBegin reports whether a submitter that takes the group now has something to do.
func (g *group) mayBegin() bool {
	count, _ := g.heldBefore()
	return count == 0 || g.turns != nil && count < len(g.turns)
}

// launch submits a sealed group, unless that is done.
func (g *group) launch() error {
	// A stream that fills groups by itself has many callers behind it, and cannot afford the time that waking takes.
	const patience = 500 * time.Microsecond
	if !g.alone || !spinwait.Spin(patience, patience, g.mu.TryLock) {
		g.mu.Lock()
	}
	defer g.mu.Unlock()
	return g.launchLocked()
}

func (g *group) launchLocked() (err error) {
	if g.launched.Load() {
		return nil
	}
	var patched *graph
	if t := g.takeTurn(); t != nil {
		defer t.mu.Unlock()
		patched = t.patchAhead(g.ops[:len(g.ops)-1], g.branches)
	}
	if previous := g.previous.Load(); previous != nil {
		if err := previous.launch(); err != nil && !errors.Is(err, hal.ErrDeviceLost) {
			return err
		}
		g.previous.Store(nil)
	}
	if patched != nil && g.members[0].stream.launchPatchedAhead(patched) {
		g.next = len(g.ops) - 1
	}
	if err = g.submit(); !errors.Is(err, errStreamFull) {
		err = cmp.Or(g.outage.Filter(err), err)
	}
	if err != nil && !errors.Is(err, hal.ErrDeviceLost) {
		return err
	}
	g.launched.Store(true)
	if g.repeater != nil {
		g.repeater.group.Store(nil)
		return err
	}
	for _, m := range g.members {
		m.stream.group.CompareAndSwap(g, nil)
	}
	g.device.sharing.launched(g)
	return err
}

func (g *group) submit() error {
	if g.repeater != nil {
		return g.repeater.launchRepeat()
	}
	if g.next == 0 && len(g.members) > 1 {
		if carried, err := g.device.carry(&g.contents); carried || err != nil {
			return err
		}
	}
	return g.submitApart()
}

// submitApart gives each stream its operations as it would have had them. A shape goes this way until it has come often
// enough for a graph.
func (g *group) submitApart() error {
	for g.next < len(g.ops) {
		s, end := g.nodes[g.next].stream, g.next
		for end < len(g.ops) && g.nodes[end].stream == s {
			end++
		}
		n, err := s.submitAlone(g.ops[g.next:end], g.branches)
		if g.next += n; g.next < end {
			return cmp.Or(err, errStreamFull)
		}
	}
	return nil
}
