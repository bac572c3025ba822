package cuda

import (
	"math/bits"
	"slices"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// Launches of one stream run side by side where no program could tell: each is confined to its buffer arguments, those
// are memory that only this device's work sees, and neither writes an allocation that the other uses. Any other launch
// waits for all before it, and all after it wait for it. This is worked out afresh for every run, since the same kernels
// come back with other buffers.
const (
	maxBranches = 8 // more are slower on an H100
	// With cheapBranches the driver takes 0.43 µs to patch and launch a node, and with maxBranches 0.65, on an H200.
	cheapBranches = 4

	// A run is branched only if that is expected to save a third of its time. A launch counts 1.
	crossCost = 3 // an edge between two branches
	forkCost  = 4 // launching a graph that is no chain

	minBranched = 8 // launches, below which it cannot pay
)

// access is a launch's use of one whole allocation.
type access struct {
	allocation uint64 // its address
	writes     bool
	last       bool // of its launch; alone, it stands for a launch that stays in order
}

// frontier has a node of each branch, counted from 1, or 0 for none. It stands for that node and all before it there.
type frontier [maxBranches]uint16

func (f *frontier) include(other *frontier) {
	for i, node := range other {
		f[i] = max(f[i], node)
	}
}

func (f *frontier) isWithin(other *frontier) bool {
	for i, node := range f {
		if node > other[i] {
			return false
		}
	}
	return true
}

// branchNode is a launch of the run.
type branchNode struct {
	accesses []access // nil if the launch stays in order
	after    frontier // all that is sure to precede its end, itself included
	end      int      // when it is expected to end
}

// allocationUses are an allocation's last writer, and all its users so far.
type allocationUses struct {
	allocation    uint64
	writer, users frontier
}

// brancher holds a stream's working memory for branching.
type brancher struct {
	width int // the most branches for this submission

	nodes    []branchNode // from 1; the first is the start of every branch
	accesses []access
	uses     []allocationUses
	index    map[uint64]int // of each allocation in uses

	// The edges follow from the accesses alone, so a run with the same ones as the last that was scheduled has its edges.
	lastAccesses []access
	lastWidth    int
	lastEdges    []edge // empty if branching did not pay
}

// branch replaces a plan's chain by branches, if that is safe and pays. It is not safe while a stream other than own may be
// polling; with nil, while any may.
func (b *brancher) branch(d *device, p *plan, own *stream) {
	if !d.uses(useBranches) || len(p.launches) < minBranched || isChain(p.launches) || !b.findAccesses(d, p) || d.pollers.anyBeside(own) {
		return
	}
	if b.width != b.lastWidth || !slices.Equal(b.accesses, b.lastAccesses) {
		b.lastAccesses, b.lastWidth, b.lastEdges = append(b.lastAccesses[:0], b.accesses...), b.width, b.lastEdges[:0]
		if end := b.schedule(); 3*(end+forkCost) > 2*len(p.launches) {
			b.lastEdges = b.lastEdges[:0]
		}
	}
	p.edges, p.forked = append(p.edges, b.lastEdges...), len(b.lastEdges) > 0
}

// isChain is a quick test that spares most runs the rest. It reports whether each launch is seen to need the one before it,
// by using the first buffer that the other writes.
func isChain(launches []*hal.Launch) bool {
	var written *memory
	for _, l := range launches {
		f := &l.Kernel.(*kernel).info.Footprint
		if !f.Confined {
			written = nil
			continue
		}
		params := f.Reads | f.Writes
		for written != nil && params != 0 && memoryOf(l, params) != written {
			params &= params - 1
		}
		if params == 0 || f.Writes == 0 {
			return false
		}
		written = memoryOf(l, f.Writes)
	}
	return true
}

// memoryOf returns the memory of the first of a set of parameters, or nil.
func memoryOf(l *hal.Launch, params uint64) *memory {
	m, _ := l.Args[bits.TrailingZeros64(params)].Region.Memory.(*memory)
	return m
}

// findAccesses reports whether any launch is independent of the one before it.
func (b *brancher) findAccesses(d *device, p *plan) (independent bool) {
	b.nodes, b.accesses = append(b.nodes[:0], branchNode{}), b.accesses[:0]
	var previous []access
	for _, l := range p.launches {
		start := len(b.accesses)
		accesses := b.accessesOf(d, l)
		if accesses == nil {
			b.accesses = append(b.accesses[:start], access{last: true})
		}
		independent = independent || accesses != nil && previous != nil && !conflict(previous, accesses)
		b.nodes, previous = append(b.nodes, branchNode{accesses: accesses}), accesses
	}
	return independent
}

// accessesOf returns nil for a launch that stays in order. One that fills the GPU does too: it would gain nothing, and
// might lose its predecessor's data from the cache.
func (b *brancher) accessesOf(d *device, l *hal.Launch) []access {
	f := &l.Kernel.(*kernel).info.Footprint
	if !f.Confined || l.Images || f.Reads|f.Writes == 0 || l.Blocks() > 4*uint64(d.info.ComputeUnits) {
		return nil
	}
	start := len(b.accesses)
	for params := f.Reads | f.Writes; params != 0; params &= params - 1 {
		i := bits.TrailingZeros64(params)
		m, ok := l.Args[i].Region.Memory.(*memory)
		if l.Args[i].Kind != hal.ArgBuffer || !ok || !m.isPrivate() {
			return nil
		}
		b.accesses = append(b.accesses, access{m.address, f.Writes>>i&1 != 0, params&(params-1) == 0})
	}
	return b.accesses[start:]
}

func conflict(earlier, later []access) bool {
	for _, a := range earlier {
		for _, b := range later {
			if a.allocation == b.allocation && (a.writes || b.writes) {
				return true
			}
		}
	}
	return false
}

// schedule puts each launch on the branch where it can start first. It sets lastEdges, and returns when the last
// launch is expected to end.
func (b *brancher) schedule() (end int) {
	if b.index == nil {
		b.index = map[uint64]int{}
	}
	clear(b.index)
	b.uses = b.uses[:0]
	var tails, inOrder frontier
	for i := uint16(1); int(i) < len(b.nodes); i++ {
		n, needs := &b.nodes[i], inOrder
		if n.accesses == nil {
			needs = tails
		}
		for _, a := range n.accesses {
			if uses := b.usesOf(a.allocation); a.writes {
				needs.include(&uses.users)
			} else {
				needs.include(&uses.writer)
			}
		}
		branch, start := b.earliest(&tails, &needs)
		n.after, n.end = b.nodes[tails[branch]].after, start+1
		if tails[branch] != 0 {
			b.lastEdges = append(b.lastEdges, edge{tails[branch] - 1, i - 1})
		}
		for other, needed := range needs {
			if needed > n.after[other] {
				b.lastEdges = append(b.lastEdges, edge{needed - 1, i - 1})
				n.after.include(&b.nodes[needed].after)
			}
		}
		n.after[branch], tails[branch], end = i, i, max(end, n.end)

		var only frontier
		if only[branch] = i; n.accesses == nil {
			inOrder = only
		}
		for _, a := range n.accesses {
			if uses := b.usesOf(a.allocation); a.writes {
				uses.writer, uses.users = only, only
			} else {
				uses.users[branch] = i
			}
		}
	}
	return end
}

func (b *brancher) usesOf(allocation uint64) *allocationUses {
	if last := len(b.uses) - 1; last >= 0 && b.uses[last].allocation == allocation { // it spares most lookups
		return &b.uses[last]
	}
	i, known := b.index[allocation]
	if !known {
		i = len(b.uses)
		b.index[allocation], b.uses = i, append(b.uses, allocationUses{allocation: allocation})
	}
	return &b.uses[i]
}

// earliest returns the branch on which a launch that needs these nodes can start first, and when.
func (b *brancher) earliest(tails, needs *frontier) (best, bestStart int) {
	for branch, needed := range needs {
		if needed != 0 && needed == tails[branch] && needs.isWithin(&b.nodes[needed].after) { // it merely goes on
			return branch, b.nodes[needed].end
		}
	}
	for branch, tail := range tails[:b.width] {
		last := &b.nodes[tail]
		start := last.end
		if branch > 0 && start >= bestStart {
			continue
		}
		for other, needed := range needs {
			if needed > last.after[other] {
				start = max(start, b.nodes[needed].end+crossCost)
			}
		}
		if branch == 0 || start < bestStart {
			best, bestStart = branch, start
		}
	}
	return best, bestStart
}
