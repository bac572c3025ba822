package cuda

import (
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/goroutine"
)

// A shared queue can fill groups faster than one goroutine plans and patches them. Only their launches have to be in order,
// so two submitters take turns at such a stream. Each keeps to graphs of its own, since the driver patches a graph far more
// slowly when another core did so last.

// maxQueued is how many of one stream's groups may be held: one for each turn, and one that the next free submitter finds.
const maxQueued = len(turns{}) + 1

type turns [2]turn

type turn struct {
	mu   sync.Mutex
	user atomic.Uintptr // the goroutine.ID of the last that has taken it
	patcher
}

func newTurns(d *device) *turns {
	ts := new(turns)
	for i := range ts {
		ts[i].init(d)
	}
	return ts
}

// take returns a turn, locked, or nil if none is free.
func (ts *turns) take() *turn {
	user := uintptr(goroutine.Current())
	for _, ownOnly := range [...]bool{true, false} {
		for i := range ts {
			if t := &ts[i]; (!ownOnly || t.user.Load() == user) && t.mu.TryLock() {
				t.user.Store(user)
				return t
			}
		}
	}
	return nil
}

// drop is graphCache.drop for each turn. It accepts nil.
func (ts *turns) drop(m *module) {
	for i := 0; ts != nil && i < len(ts); i++ {
		t := &ts[i]
		t.mu.Lock()
		t.cache.drop(m)
		t.mu.Unlock()
	}
}

// takeTurn returns nil unless the group is one run of a stream that has turns, and one of them is free.
func (g *group) takeTurn() *turn {
	if g.turns == nil || g.next > 0 {
		return nil
	}
	return g.turns.take()
}

// patchAhead returns a graph that is set to the run, or nil. After a failure the stream's own submission meets the cause again.
func (t *turn) patchAhead(run []hal.Op, branches int) *graph {
	p := &t.plan
	defer p.clear()
	p.addRun(run, &t.device.builtins)
	t.brancher.width = branches
	t.brancher.branch(t.device, p, nil)
	g, _ := t.patch(p)
	return g
}

// launchPatchedAhead reports whether it has put the graph on the stream. If not, the run is submitted as any other.
func (s *stream) launchPatchedAhead(g *graph) (launched bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.calling(func() error { // that submission reports any failure
		if s.rejoin() == nil && s.checkRoom() == nil {
			launched = s.launchGraph(g) == nil
		}
		return nil
	})
	return launched
}
