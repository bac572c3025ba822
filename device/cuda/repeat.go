package cuda

import (
	"cmp"
	"errors"
	"sync"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// A server's worker tends to repeat its request with the same buffers and other data. In a group that request lands on other
// nodes each time, and all of them are patched. In a graph of the stream's own none is, so only the launch is held. One goroutine
// makes such launches for all streams: on an H100 it takes 2 µs for each, and two threads take 6.5 µs each.
const (
	minRepeated   = 6  // operations, below which patching them in a group costs less than a launch
	maxRepatched  = 3  // nodes of a request that still counts as a repeat
	repeatsAtOnce = 16 // are launched by one Flush

	// A repeat earns a stream one credit, and any other request costs it several. In debt it holds so many requests in groups.
	maxCredit, missCost, groupedInDebt = 16, 4, 256
)

// repeat is the held launch of a stream's own graph. Each stream reuses its own.
type repeat struct {
	group group // it stands for the launch among held work, and its mu guards graph and point
	graph *graph
	point uint64 // to which the graph's last node raises the timeline

	listed bool // in sharing.repeats; sharing.mu guards it
	credit int  // only the stream's holder uses it
}

func (r *repeat) init(s *stream) {
	r.group.device, r.group.repeater, r.credit = s.device, s, maxCredit
	r.group.launched.Store(true)
}

// HoldRequest implements hal.Sharer.
func (s *stream) HoldRequest(ops []hal.Op) hal.Held {
	ok, hasLaunch := s.canHold(ops)
	if !ok {
		return hal.NotHeld
	}
	if s.holdRepeat(ops) {
		return hal.HeldOpen
	}
	return s.hold(ops, hasLaunch)
}

func (s *stream) holdRepeat(ops []hal.Op) bool {
	work, point := ops[:len(ops)-1], ops[len(ops)-1].Point
	r, g := &s.repeat, &s.repeat.group
	if len(work) < minRepeated || len(ops) > maxShared || s.group.Load() != nil || !s.device.graphs || !isOneRun(work) {
		return false
	}
	if r.credit < 0 {
		if r.credit++; r.credit == 0 {
			r.credit = missCost // the graph is stale, so the next request is sure to miss
		}
		return false
	}
	own, earlier, patches := s.patchOwnGraph(work, point)
	if own == nil {
		return false
	}
	if patches <= maxRepatched {
		r.credit = min(r.credit+1, maxCredit)
	} else if r.credit -= missCost; r.credit < 0 {
		r.credit = -groupedInDebt
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	r.graph, r.point, g.next = own, point, 0
	g.launched.Store(false)
	s.launchedThrough.Store(earlier)
	s.device.sharing.listRepeat(s)
	s.group.Store(g)
	return true
}

// isOneRun reports whether operations that may be held can all be nodes of a chain.
func isOneRun(ops []hal.Op) bool {
	for i := range ops {
		if verb := ops[i].Verb; verb == hal.VerbSignal || verb == hal.VerbWait {
			return false
		}
	}
	return true
}

// patchOwnGraph returns the stream's graph for work and a signal of point, and the point before. It returns nil if there is no
// such graph yet, or if the stream is not idle. The signal adds to the timeline, and so needs no patch.
func (s *stream) patchOwnGraph(work []hal.Op, point uint64) (g *graph, earlier uint64, patches int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.endsWithSignal() || s.progress.timeline.Load() != s.signaled {
		return nil, 0, 0
	}
	if last := s.repeat.graph; last != nil { // another core has most likely patched it
		prefetch.ToRead(last.nodes)
	}
	p := sparePlans.Get().(*plan)
	defer sparePlans.Put(p)
	defer p.clear()
	p.addRun(work, &s.device.builtins)
	signal := p.newBuiltin()
	signal.set(s.device.builtins.signal, 0, [3]uint64{uint64(addressOf(&s.progress.timeline)), point - s.signaled, 1})
	p.launches = append(p.launches, &signal.Launch)
	g, patches = s.patch(p)
	return g, s.signaled, patches
}

// sparePlans stand in for the streams' own, which would be in another core's cache each time.
var sparePlans = sync.Pool{New: func() any { return new(plan) }}

// launchRepeat submits the graph, or else its nodes one by one: the graph may have failed, or been dropped for its memory.
func (s *stream) launchRepeat() error {
	r, next := &s.repeat, &s.repeat.group.next
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calling(func() error {
		if err := s.rejoin(); err != nil {
			return err
		}
		if err := s.checkRoom(); err != nil {
			return err
		}
		nodes := r.graph.nodes
		if *next == 0 && r.graph.exec != 0 {
			if err := s.launchGraph(r.graph); err == nil {
				*next = len(nodes)
			} else if errors.Is(err, hal.ErrDeviceLost) {
				return err
			}
		}
		for ; *next < len(nodes); *next++ {
			if err := s.launchPacked(cu.launchKernel, &nodes[*next].node); err != nil {
				return err
			}
		}
		s.endsWith, s.signaled = r.point, r.point
		return nil
	})
}

// listRepeat has Flush come to the stream's repeat.
func (sh *sharing) listRepeat(s *stream) {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	if !s.repeat.listed {
		s.repeat.listed = true
		sh.repeats.Push(s)
		sh.groups.Add(1)
	}
}

// takeRepeats moves the oldest from the list to room. They still count as held.
func (sh *sharing) takeRepeats(room []*stream) []*stream {
	sh.mu.Lock()
	defer sh.mu.Unlock()
	streams := room[:copy(room, sh.repeats.Items())]
	sh.repeats.Drop(len(streams))
	for _, s := range streams {
		prefetch.ToWrite(prefetch.One(&s.repeat))
	}
	for _, s := range streams {
		s.repeat.listed = false
	}
	return streams
}

// flushRepeats launches the oldest repeats, unless another goroutine is at it, and reports whether it sent any.
func (sh *sharing) flushRepeats() (sent bool, err error) {
	if !sh.repeating.TryLock() {
		return false, nil
	}
	defer sh.repeating.Unlock()
	streams := sh.takeRepeats(make([]*stream, repeatsAtOnce))
	if len(streams) == 0 {
		return false, nil
	}
	defer sh.groups.Add(-int32(len(streams)))
	for i, s := range streams {
		if i+1 < len(streams) {
			streams[i+1].prefetchForLaunch()
		}
		failure := s.repeat.group.launch()
		if sent = sent || failure == nil; failure != nil {
			sh.listRepeat(s)
		}
		if !errors.Is(failure, errStreamFull) {
			err = cmp.Or(err, failure)
		}
	}
	return sent, err
}

// prefetchForLaunch loads what the stream's holder has just had on another core.
func (s *stream) prefetchForLaunch() {
	prefetch.ToWrite(prefetch.One(&s.group))
	prefetch.ToWrite(prefetch.One(&s.mu))
	prefetch.ToWrite(prefetch.One(&s.series))
	prefetch.ToRead(prefetch.One(s.progress))
}
