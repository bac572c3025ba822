package cuda

import (
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// maxNodes bounds a plan: a run in which each operation lies between two stamps.
const maxNodes = 2*maxGraph + 1

// plan is the graph that some operations need, before one is looked for in the cache. A stream reuses its own.
type plan struct {
	launches []*hal.Launch
	edges    []edge  // sorted by their ends; empty for a chain
	forked   bool    // edges says all, and the launches are no chain
	timers   []timer // of the stamps among the launches

	builtins []*builtinLaunch // the first used of them are in launches
	used     int
}

// edge makes one node wait for an earlier one.
type edge struct{ from, to uint16 }

var chainEdges = func() (edges [maxNodes - 1]edge) {
	for i := range edges {
		edges[i] = edge{uint16(i), uint16(i + 1)}
	}
	return edges
}()

// clear empties the plan, so that it keeps nothing alive.
func (p *plan) clear() {
	clear(p.launches)
	p.launches, p.edges, p.timers, p.forked, p.used = p.launches[:0], p.edges[:0], p.timers[:0], false, 0
}

func (p *plan) newBuiltin() *builtinLaunch {
	if p.used == len(p.builtins) {
		p.builtins = append(p.builtins, new(builtinLaunch))
	}
	p.used++
	return p.builtins[p.used-1]
}

// allEdges returns the edges, also those of a chain.
func (p *plan) allEdges() []edge {
	if p.forked {
		return p.edges
	}
	return chainEdges[:len(p.launches)-1]
}

// graphable returns how many of ops, from the first on, can share a graph, and whether a launch is among them. It notes
// their launches as coming.
func (s *stream) graphable(ops []hal.Op) (n int, hasLaunch bool) {
	d := s.device
	if !d.graphs {
		return 0, false
	}
	ops = ops[:min(len(ops), maxGraph)]
	builtinsMayRun := false // known to
	for i := range ops {
		op := &ops[i]
		if op.Verb == hal.VerbLaunch {
			s.noteLaunch(op.Launch.Kernel.(*kernel))
		}
		if op.Verb == hal.VerbLaunch && isPatchable(op.Launch) && op.Timing == nil {
			hasLaunch = true
			continue
		}
		fits := op.Verb == hal.VerbLaunch && isPatchable(op.Launch) || op.Verb == hal.VerbNop && op.Timing != nil || d.runsAsKernel(op)
		if !fits || op.Timing != nil && !d.canStamp() {
			return i, hasLaunch
		}
		if builtinsMayRun = builtinsMayRun || !d.pollers.anyBeside(s); !builtinsMayRun {
			return i, hasLaunch
		}
		hasLaunch = hasLaunch || op.Verb == hal.VerbLaunch
	}
	return len(ops), hasLaunch
}

// isPatchable reports whether patching a node is known to keep all of a launch's attributes.
func isPatchable(l *hal.Launch) bool { return !l.Cooperative && !l.Kernel.(*kernel).hasClusters }

// planChain fills the stream's plan with a run, in order. It reports false if there is no room for the run's stamps.
func (s *stream) planChain(run []hal.Op) bool {
	p := &s.plan
	for i := range run {
		if op := &run[i]; op.Timing == nil {
			p.launches = append(p.launches, p.launchOf(op, &s.device.builtins))
		} else if !s.planStamped(op) {
			return false
		}
	}
	return true
}

// addRun adds a node for each operation. None is timed.
func (p *plan) addRun(run []hal.Op, kernels *builtins) {
	for i := range run {
		p.launches = append(p.launches, p.launchOf(&run[i], kernels))
	}
}

// prefetchOps loads what planning reads of operations that other cores have made.
// Each pass follows the pointers that the one before it has asked for.
func prefetchOps(ops []hal.Op) {
	prefetch.ToRead(ops)
	for i := range ops {
		if op := &ops[i]; op.Launch != nil {
			prefetch.ToRead(prefetch.One(op.Launch))
		} else if op.Copy != nil {
			prefetch.ToRead(prefetch.One(op.Copy))
		}
	}
	for i := range ops {
		if l := ops[i].Launch; l != nil {
			prefetch.ToRead(l.Args)
		}
	}
	for i := range ops {
		if l := ops[i].Launch; l != nil {
			for j := range l.Args {
				prefetch.ToRead(l.Args[j].Value)
			}
		}
	}
}
