package cuda

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// A run is consecutive operations of one submission that can be kernels. Replaying a CUDA graph costs the driver far less than launching
// its kernels one by one, even when every node is first patched with new arguments. But making a graph costs more
// than the launches, so each stream caches graphs by the shape of the run (graphcache.go), in two kinds:
//
//   - An exact graph is for one plan of kernels, sizes and edges. Only arguments are patched, which is the cheapest.
//   - A generic graph is a chain for any run of its length, a power of two. Kernels and sizes are patched too.
//
// A run that has neither is launched singly. So is one whose graph fails, which shows the launch that is at fault.
const (
	minGeneric = 16  // the shortest run for which a generic graph beats single launches
	maxGraph   = 256 // the most operations in a run
)

// graph is an instantiated plan.
type graph struct {
	template, exec uintptr // the CUgraph, which owns the nodes' handles, and its CUgraphExec
	nodes          []graphNode
	spills         spills
	edges          []edge
	modules        []*module // of every kernel that a node has ever had; unloading one invalidates the graph
	key            shape
	lastUse        uint64 // graphCache.clock at its last replay
}

// graphNode remembers what a node was last set to, so that it is patched only if the launch differs.
type graphNode struct {
	handle uintptr
	launchParams
	startsEarly bool // it is behind a programmatic edge, and so runs a twin
}

// fits reports whether patching can make g the plan.
func (g *graph) fits(p *plan) bool {
	for i, l := range p.launches {
		if g.nodes[i].startsEarly && l.Kernel.(*kernel).twin == 0 {
			return false
		}
	}
	return slices.Equal(g.edges, p.allEdges())
}

// replay launches as much of run as it can through graphs, and returns how many operations that was. It tries an exact
// graph, even for a run of one, and then cuts the run into powers of two for generic graphs.
func (s *stream) replay(run []hal.Op) (done int, err error) {
	if len(run) == 1 && run[0].Timing == nil {
		if launched, err := s.replayOne(run[0].Launch); launched {
			return 1, nil
		} else if err != nil {
			return 0, err
		}
	}
	return s.replayPlanned(run)
}

func (s *stream) replayPlanned(run []hal.Op) (done int, err error) {
	p := &s.plan
	defer p.clear()
	launched := false
	if s.planChain(run) {
		s.brancher.branch(s.device, p, s)
		launched, err = s.replayAs(shapeOf(p.launches, p.edges), p)
	}
	for _, t := range p.timers {
		if launched {
			s.timers.running.Push(t)
		} else {
			s.device.progress.put(t.line)
		}
	}
	if launched {
		return len(run), nil
	}
	if err != nil || slices.ContainsFunc(run, func(op hal.Op) bool { return op.Timing != nil }) {
		return 0, err
	}
	for len(run)-done >= minGeneric {
		n := 1 << (bits.Len(uint(len(run)-done)) - 1)
		if ok, err := s.replayAs(shape{length: n}, &plan{launches: p.launches[done : done+n]}); !ok {
			return done, err
		}
		done += n
	}
	return done, nil
}

// replayAs launches a plan through the graph for key, and reports whether it did. Its only error is the loss of the device:
// after any other, the caller launches singly.
func (s *stream) replayAs(key shape, p *plan) (launched bool, err error) {
	g, err := s.graphFor(key, p)
	if g == nil {
		return false, err
	}
	return s.patchAndLaunch(g, p.launches)
}

// replayOne is replay for one launch whose graph is cached, which needs no plan.
func (s *stream) replayOne(l *hal.Launch) (launched bool, err error) {
	g := s.cache.lone(l)
	if g == nil {
		return false, nil
	}
	return s.patchAndLaunch(g, []*hal.Launch{l})
}

func (n *graphNode) addTo(template uintptr, after []uintptr) error {
	plain := after
	if n.startsEarly || len(after) == 0 {
		plain = nil
	}
	err := check(cu.graphAddKernelNode.Call(addressOf(&n.handle), template,
		uintptr(unsafe.Pointer(unsafe.SliceData(plain))), uintptr(len(plain)), addressOf(&n.node)))
	if err == nil && n.startsEarly {
		return addProgrammaticEdge(template, after[0], n.handle)
	}
	return err
}

// patchAndLaunch sets g's nodes to the launches and replays it. It need not wait for earlier replays, because a patch affects
// only later ones. Its results are those of replayAs.
func (s *stream) patchAndLaunch(g *graph, launches []*hal.Launch) (launched bool, err error) {
	s.addPatches(g, launches)
	if err := s.launchPatched(g); err != nil {
		return false, s.discard(g, err)
	}
	return true, nil
}

// launchPatched completes a series of patches with the launch of their graph, and runs it.
func (s *stream) launchPatched(g *graph) error {
	if s.patchCount() == 0 && s.caller == anyThread { // a launch needs no context
		s.series.Reset()
		return s.launchGraph(g)
	}
	s.series.Add(cu.graphLaunch, g.exec, s.handle)
	s.calls, s.endsWith = s.calls+1+g.extraCalls(), 0
	_, err := s.runPatches()
	return err
}

func (s *stream) launchGraph(g *graph) error {
	s.calls += g.extraCalls()
	return s.call(cu.graphLaunch, g.exec, s.handle)
}

// extraCalls is how many more calls than one its launch counts as.
func (g *graph) extraCalls() uint64 { return uint64(len(g.nodes) / nodesPerCall) }

// destroy frees the graph, with the context current. If a replay is in flight, the driver puts that off until its end.
func (g *graph) destroy() {
	if g.exec != 0 {
		cu.graphExecDestroy.Call(g.exec)
	}
	if g.template != 0 {
		cu.graphDestroy.Call(g.template)
	}
	g.exec, g.template = 0, 0
}
