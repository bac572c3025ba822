package cuda

import (
	"slices"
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

// markProgrammatic chooses the nodes that start early: those that gain by it, within a branch.
func (g *graph) markProgrammatic(d *device, p *plan) {
	in, out := make([]int, len(g.nodes)), make([]int, len(g.nodes))
	for _, e := range g.edges {
		in[e.to]++
		out[e.from]++
	}
	for _, e := range g.edges {
		g.nodes[e.to].startsEarly = in[e.to] == 1 && out[e.from] == 1 && d.gainsByEarlyStart(p.launches[e.to])
	}
}

// markProgrammaticRecorded is markProgrammatic for a recording. It leaves out a kernel that a library's work may follow:
// that may start early too, and need not expect its predecessor to let it do so at once.
func (g *graph) markProgrammaticRecorded(d *device, nodes []hal.Node) {
	isPlainLaunch := func(i int) bool { return nodes[i].Verb == hal.VerbLaunch && isPatchable(nodes[i].Launch) }
	dependants := make([][]int, len(nodes))
	for i := range nodes {
		for _, earlier := range nodes[i].After {
			dependants[earlier] = append(dependants[earlier], i)
		}
	}
	mayLeadToLibrary := func(i int) bool { return nodes[i].Verb == hal.VerbLibrary || nodes[i].Verb == hal.VerbNop }
	for from, next := range dependants {
		if len(next) != 1 || !isPlainLaunch(from) {
			continue
		}
		to := next[0]
		g.nodes[to].startsEarly = len(nodes[to].After) == 1 && isPlainLaunch(to) && d.gainsByEarlyStart(nodes[to].Launch) &&
			!slices.ContainsFunc(dependants[to], mayLeadToLibrary)
	}
}

func addProgrammaticEdge(template, from, to uintptr) error {
	e := &struct {
		from, to uintptr
		data     edgeData
	}{from, to, edgeData{fromPort: portProgrammatic, kind: dependencyProgrammatic}}
	return check(cu.graphAddDependencies.Call(template, uintptr(unsafe.Pointer(&e.from)), uintptr(unsafe.Pointer(&e.to)), uintptr(unsafe.Pointer(&e.data)), 1))
}
