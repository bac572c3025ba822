package cuda

import (
	"iter"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/compile/nvimage"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// Behind a programmatic edge, a kernel starts as soon as its predecessor's blocks have ended or let it, and waits by itself for their
// writes to become visible. That saves a third of the time between two small kernels. Only a twin may be there, which
// touches no memory before that wait. Package ptxflow decides which kernels have one, and the image's Companion holds them.

// loadTwins does without them if it fails. The context is current.
func (m *module) loadTwins(companion []byte) {
	if len(companion) == 0 || !m.device.uses(useProgrammatic) {
		return
	}
	twins := &module{device: m.device}
	if code, err := nvimage.Inspect(companion); err == nil && twins.load(code) == nil {
		twins.describe(code.Kernels)
		m.twins = twins
	}
}

// loadTwin gives k its twin, if it has one that takes every launch that k does. The context is current.
func (k *kernel) loadTwin() {
	twins := k.module.twins
	if twins == nil {
		return
	}
	signature, ok := twins.bySymbol[k.info.Symbol]
	twin := &kernel{module: twins}
	twin.info.Signature = signature
	// The GPU hands out registers by eights, so more within that step cost no occupancy.
	if ok && twin.load() == nil && twin.info.MaxGroupSize >= k.info.MaxGroupSize && twin.info.MaxDynamicShared >= k.info.MaxDynamicShared &&
		twin.info.PrivateBytes <= k.info.PrivateBytes && (twin.info.Registers+7)/8 <= max((k.info.Registers+7)/8, 4) {
		k.twin = twin.function
	}
}

// maxEarlyBlocks is for each multiprocessor. A larger grid has little to gain, and on an H200 its twin takes 3% longer.
const maxEarlyBlocks = 16

// gainsByEarlyStart reports whether l is small and has a twin.
func (d *device) gainsByEarlyStart(l *hal.Launch) bool {
	return l.Kernel.(*kernel).twin != 0 && l.Blocks() <= maxEarlyBlocks*uint64(d.info.ComputeUnits)
}

// startEarly has the nodes start early that suit it, and are within a branch: each is the only dependant of its only dependency.
func (g *graph) startEarly(edges iter.Seq2[int, int], suits func(from, to int) bool) {
	in, out := make([]int, len(g.nodes)), make([]int, len(g.nodes))
	for from, to := range edges {
		in[to]++
		out[from]++
	}
	for from, to := range edges {
		g.nodes[to].startsEarly = in[to] == 1 && out[from] == 1 && suits(from, to)
	}
}

// markProgrammatic chooses the nodes of a plan that start early: those that gain by it.
func (g *graph) markProgrammatic(d *device, p *plan) {
	edges := func(yield func(from, to int) bool) {
		for _, e := range g.edges {
			if !yield(int(e.from), int(e.to)) {
				return
			}
		}
	}
	g.startEarly(edges, func(_, to int) bool { return d.gainsByEarlyStart(p.launches[to]) })
}

// markProgrammaticRecorded is markProgrammatic for a recording. It leaves out a kernel that a library's work may follow:
// that may start early too, and need not expect its predecessor to let it do so at once.
func (g *graph) markProgrammaticRecorded(d *device, nodes []hal.Node) {
	edges := func(yield func(from, to int) bool) {
		for to := range nodes {
			for _, from := range nodes[to].After {
				if !yield(from, to) {
					return
				}
			}
		}
	}
	mayLeadToLibrary := make([]bool, len(nodes))
	for from, to := range edges {
		mayLeadToLibrary[from] = mayLeadToLibrary[from] || nodes[to].Verb == hal.VerbLibrary || nodes[to].Verb == hal.VerbNop
	}
	isPlainLaunch := func(i int) bool { return nodes[i].Verb == hal.VerbLaunch && isPatchable(nodes[i].Launch) }
	g.startEarly(edges, func(from, to int) bool {
		return isPlainLaunch(from) && isPlainLaunch(to) && d.gainsByEarlyStart(nodes[to].Launch) && !mayLeadToLibrary[to]
	})
}

func addProgrammaticEdge(template, from, to uintptr) error {
	e := &struct {
		from, to uintptr
		data     edgeData
	}{from, to, edgeData{fromPort: portProgrammatic, kind: dependencyProgrammatic}}
	return check(cu.graphAddDependencies.Call(template, uintptr(unsafe.Pointer(&e.from)), uintptr(unsafe.Pointer(&e.to)), uintptr(unsafe.Pointer(&e.data)), 1))
}
