package cuda

import (
	"errors"
	"math/bits"
	"runtime"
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
	lastUse        uint64    // graphCache.clock at its last replay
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
	p := &s.plan
	defer p.clear()
	launched := false
	if s.planChain(run) {
		s.branch(p)
		launched, err = s.replayAs(shapeOf(p), p)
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

// replayAs launches a plan through the graph for key, which it makes if that shape has come often enough, and reports
// whether it did. Its only error is the loss of the device: after any other, the caller launches singly.
func (s *stream) replayAs(key shape, p *plan) (launched bool, err error) {
	g, wanted := s.cache.find(key)
	if wanted {
		g = new(graph)
		err = s.device.inContext(func() error {
			s.cache.add(key, g)
			return s.instantiate(g, p, key.isExact())
		})
	}
	if g == nil || err == nil && !g.fits(p) {
		return false, nil
	}
	if err == nil {
		err = s.patchAndLaunch(g, p)
	}
	if err == nil {
		return true, nil
	}
	s.cache.evict(key)
	_ = s.device.inContext(func() error { // the failure of the graph is the error that counts
		g.destroy()
		return nil
	})
	if errors.Is(err, hal.ErrDeviceLost) {
		return false, err
	}
	return false, nil
}

func (s *stream) instantiate(g *graph, p *plan, exact bool) (err error) {
	if g.template, err = get[uintptr](cu.graphCreate, 0); err != nil {
		return err
	}
	g.nodes, g.edges = make([]graphNode, len(p.launches)), slices.Clone(p.allEdges())
	if exact {
		g.markProgrammatic(s.device, p)
	}
	edges := g.edges
	var after []uintptr
	for i, l := range p.launches {
		for after = after[:0]; len(edges) > 0 && int(edges[0].to) == i; edges = edges[1:] {
			after = append(after, g.nodes[edges[0].from].handle)
		}
		s.set(g, i, l)
		if err := g.add(&g.nodes[i], after); err != nil {
			return err
		}
	}
	g.exec, err = get[uintptr](cu.graphInstantiate, g.template, 0)
	return err
}

func (g *graph) add(n *graphNode, after []uintptr) error {
	plain := after
	if n.startsEarly || len(after) == 0 {
		plain = nil
	}
	err := check(cu.graphAddKernelNode.Call(addressOf(&n.handle), g.template,
		uintptr(unsafe.Pointer(unsafe.SliceData(plain))), uintptr(len(plain)), addressOf(&n.node)))
	if err == nil && n.startsEarly {
		return g.addProgrammaticEdge(after[0], n.handle)
	}
	return err
}

// patchAndLaunch sets g's nodes to the plan and replays it. It need not wait for earlier replays, because a patch affects
// only later ones. All the calls are made in one passage to C, which would otherwise cost as much as a patch. They
// include pushing the context, without which a patch crashes on every driver.
func (s *stream) patchAndLaunch(g *graph, p *plan) error {
	if s.caller != anyThread {
		return s.launchAfterLibrary(g, p)
	}
	s.series.Add(cu.ctxPushCurrent, s.device.context)
	for i, l := range p.launches {
		s.addPatch(g, i, l)
	}
	return s.launchPatched(g)
}

// addPatch adds the call that sets node i to l, unless it is so already.
func (s *stream) addPatch(g *graph, i int, l *hal.Launch) {
	if s.set(g, i, l) {
		s.series.Add(cu.graphExecKernelNodeSetParams, g.exec, g.nodes[i].handle, addressOf(&g.nodes[i].node))
	}
}

// launchPatched completes and runs a series of calls that has pushed the context and patched g.
func (s *stream) launchPatched(g *graph) error {
	s.calls += uint64(len(g.nodes) / nodesPerCall)
	if s.series.Len() == 1 { // nothing has changed, and a launch needs no context
		s.series.Reset()
		return s.call(cu.graphLaunch, g.exec, s.handle)
	}
	s.series.Add(cu.graphLaunch, g.exec, s.handle)
	needed := s.series.Len()
	s.series.Add(cu.ctxPopCurrent, 0)
	s.calls++
	s.endsWith = 0

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	succeeded, result := s.series.Run()
	if succeeded >= needed {
		return nil
	}
	if succeeded > 0 {
		cu.ctxPopCurrent.Call(0)
	}
	return check(result)
}

// set makes l the state of node i, and reports whether that is a change.
func (s *stream) set(g *graph, i int, l *hal.Launch) bool {
	node, k := &g.nodes[i], l.Kernel.(*kernel)
	s.noteLaunch(k)
	function := k.function
	if node.startsEarly {
		function = k.twin
	}
	if node.node.function != function && !slices.Contains(g.modules, k.module) {
		g.modules = append(g.modules, k.module)
	}
	return node.pack(l, function, &g.spills)
}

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
