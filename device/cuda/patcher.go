package cuda

import (
	"errors"
	"runtime"
	"slices"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// patcher makes graphs, caches them and sets their nodes, for one goroutine at a time. Each stream has one under its
// lock, and so has each turn.
type patcher struct {
	device   *device
	caller   callerState
	series   dynlib.Series
	cache    graphCache
	plan     plan
	brancher brancher
}

func (pa *patcher) init(d *device) { pa.device, pa.cache.total = d, &d.cachedGraphs }

// patch returns the exact graph for a plan, set to its launches, and how many nodes that has changed. It returns nil if there is
// no graph yet, or after a failure, which the next call of the driver meets again if it matters.
func (pa *patcher) patch(p *plan) (g *graph, patches int) {
	if g, _ = pa.graphFor(shapeOf(p.launches, p.edges), p); g == nil {
		return nil, 0
	}
	pa.addPatches(g, p.launches)
	if patches = pa.patchCount(); patches == 0 {
		pa.series.Reset()
	} else if _, err := pa.runPatches(); err != nil {
		_ = pa.discard(g, err)
		return nil, 0
	}
	return g, patches
}

// graphFor returns the graph for key, which it makes if that shape has come often enough, or nil. Its only error is the loss of
// the device.
func (pa *patcher) graphFor(key shape, p *plan) (*graph, error) {
	g := pa.cache.get(key)
	if g == nil && pa.cache.miss(key) {
		g = &graph{key: key}
		err := pa.device.inContext(func() error {
			pa.cache.add(g)
			return pa.instantiate(g, p, key.isExact())
		})
		if err != nil {
			return nil, pa.discard(g, err)
		}
	}
	if g == nil || !g.fits(p) {
		return nil, nil
	}
	return g, nil
}

// discard destroys a graph that has failed, and returns the failure only if it is the loss of the device.
func (pa *patcher) discard(g *graph, failure error) error {
	pa.cache.evict(g.key)
	_ = pa.device.inContext(func() error { // the failure of the graph is the error that counts
		g.destroy()
		return nil
	})
	if errors.Is(failure, hal.ErrDeviceLost) {
		return failure
	}
	return nil
}

func (pa *patcher) instantiate(g *graph, p *plan, exact bool) (err error) {
	if g.template, err = get[uintptr](cu.graphCreate, 0); err != nil {
		return err
	}
	g.nodes, g.edges = make([]graphNode, len(p.launches)), slices.Clone(p.allEdges())
	if exact {
		g.markProgrammatic(pa.device, p)
	}
	edges := g.edges
	var after []uintptr
	for i, l := range p.launches {
		for after = after[:0]; len(edges) > 0 && int(edges[0].to) == i; edges = edges[1:] {
			after = append(after, g.nodes[edges[0].from].handle)
		}
		pa.set(g, i, l)
		if err := g.nodes[i].addTo(g.template, after); err != nil {
			return err
		}
	}
	g.exec, err = get[uintptr](cu.graphInstantiate, g.template, 0)
	return err
}

// addPatches begins a series of calls that sets g's nodes to the launches, unless they are so already. The
// series is made in one passage to C, which would otherwise cost as much as a patch.
func (pa *patcher) addPatches(g *graph, launches []*hal.Launch) {
	pa.beginPatches()
	for i, l := range launches {
		pa.addPatch(g, i, l)
	}
}

// beginPatches adds the call that makes the context current, without which a patch crashes on every driver.
func (pa *patcher) beginPatches() {
	if pa.caller == anyThread {
		pa.series.Add(cu.ctxPushCurrent, pa.device.context)
	} else {
		pa.series.Add(cu.ctxSetCurrent, pa.device.context)
	}
}

func (pa *patcher) addPatch(g *graph, i int, l *hal.Launch) {
	if pa.set(g, i, l) {
		pa.series.Add(cu.graphExecKernelNodeSetParams, g.exec, g.nodes[i].handle, addressOf(&g.nodes[i].node))
	}
}

func (pa *patcher) patchCount() int { return pa.series.Len() - 1 }

// runPatches makes the calls of a series that beginPatches has begun. It returns how many failed or were not made.
func (pa *patcher) runPatches() (left int, err error) {
	needed := pa.series.Len()
	if pa.caller != anyThread {
		pa.caller = contextRestored
		succeeded, result := pa.series.Run()
		return needed - succeeded, check(result)
	}
	pa.series.Add(cu.ctxPopCurrent, 0)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	succeeded, result := pa.series.Run()
	if succeeded >= needed {
		return 0, nil
	}
	if succeeded > 0 {
		cu.ctxPopCurrent.Call(0)
	}
	return needed - succeeded, check(result)
}

// set makes l the state of node i, and reports whether that is a change.
func (pa *patcher) set(g *graph, i int, l *hal.Launch) bool {
	node, k := &g.nodes[i], l.Kernel.(*kernel)
	function := k.function
	if node.startsEarly {
		function = k.twin
	}
	if node.node.function != function && !slices.Contains(g.modules, k.module) {
		g.modules = append(g.modules, k.module)
	}
	return node.pack(l, function, &g.spills)
}
