package cuda

import (
	"slices"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// contents is the operations of a group, and the graph that they make.
type contents struct {
	ops      []hal.Op   // in the order of their Holds
	nodes    []heldNode // one for each
	members  []member
	launches int
	// entry is the work outside the group that has not ended. The graph waits for all of it, so each node must need it all.
	entry []streamPoint

	sources [][]uint16 // for each node, those of the plan that stand for it
	indices []uint16   // backs sources
}

// heldNode places an operation in the graph. Nodes are counted from 1, and 0 is none.
type heldNode struct {
	stream   *stream
	previous int  // of its stream
	awaited  int  // of a Wait: the Signal, if that is in the group
	omitted  bool // of a Signal: a later one of its stream will do
}

type member struct {
	stream *stream
	last   int // its last node, which is a Signal
}

type streamPoint struct {
	stream *stream
	point  uint64
}

func (p streamPoint) isReached() bool { return p.stream.knownReached() >= p.point }

func (p streamPoint) isCoveredBy(points []streamPoint) bool {
	return slices.ContainsFunc(points, func(q streamPoint) bool { return q.stream == p.stream && q.point >= p.point })
}

func (c *contents) isFull() bool {
	return c.launches >= groupLaunches || len(c.members) >= groupStreams || len(c.ops) >= maxNodes-maxShared
}

func (c *contents) emptied() contents {
	clear(c.ops)
	clear(c.nodes)
	clear(c.members)
	clear(c.entry)
	return contents{ops: c.ops[:0], nodes: c.nodes[:0], members: c.members[:0], entry: c.entry[:0], sources: c.sources, indices: c.indices}
}

func (c *contents) memberOf(s *stream) *member {
	for i := range c.members {
		if c.members[i].stream == s {
			return &c.members[i]
		}
	}
	return nil
}

// signalFor returns the first of a stream's nodes that raises its timeline to point, or 0 if that is not in the group.
func (c *contents) signalFor(s *stream, point uint64) (found int) {
	m := c.memberOf(s)
	if m == nil || point <= s.launchedThrough.Load() {
		return 0
	}
	for n := m.last; n != 0; n = c.nodes[n-1].previous {
		if op := &c.ops[n-1]; op.Verb == hal.VerbSignal {
			if op.Point < point {
				break
			}
			found = n
		}
	}
	return found
}

func (c *contents) keepSignal(s *stream, point uint64) {
	if n := c.signalFor(s, point); n != 0 {
		c.nodes[n-1].omitted = false
	}
}

// admits reports whether the graph's start would hold back no operation for work that it does not depend on, and would
// wait for all that they need from outside. Earlier is the stream's work before the group.
func (c *contents) admits(s *stream, ops []hal.Op, earlier streamPoint) bool {
	var room [4]streamPoint
	outside, leading := room[:0], 0 // the first so many are needed before any work of the stream
	follows, started := c.memberOf(s) != nil, false
	if !follows && !earlier.isReached() {
		outside, leading = append(outside, earlier), 1
	}
	for i := range ops {
		switch other, point := awaited(&ops[i]); {
		case other == nil:
			started = true
		case c.signalFor(other, point) != 0:
			follows = follows || !started
		case other.knownReached() < point:
			if outside = append(outside, streamPoint{other, point}); !started {
				leading++
			}
		}
	}
	if len(c.ops) == 0 {
		c.entry = append(c.entry[:0], outside[:leading]...)
	}
	for _, p := range outside {
		if !p.isCoveredBy(c.entry) {
			return false
		}
	}
	return follows || !slices.ContainsFunc(c.entry, func(p streamPoint) bool { return !p.isCoveredBy(outside[:leading]) && !p.isReached() })
}

func (c *contents) add(s *stream, ops []hal.Op, earlier streamPoint) {
	c.ops, c.nodes = slices.Grow(c.ops, len(ops)), slices.Grow(c.nodes, len(ops))
	prefetch.ToWrite(c.ops[len(c.ops):][:len(ops)])
	prefetch.ToWrite(c.nodes[len(c.nodes):][:len(ops)])
	m := c.memberOf(s)
	if m == nil {
		s.launchedThrough.Store(earlier.point)
		c.members = append(c.members, member{stream: s})
		m = &c.members[len(c.members)-1]
	}
	for i := range ops {
		n := heldNode{stream: s, previous: m.last, omitted: ops[i].ForStreams}
		if other, point := awaited(&ops[i]); other != nil {
			n.awaited = c.signalFor(other, point)
		} else if ops[i].Verb != hal.VerbSignal {
			c.launches++
		}
		c.ops, c.nodes = append(c.ops, ops[i]), append(c.nodes, n)
		m.last = len(c.nodes)
	}
}

// fillPlan makes a node of each operation but Waits and omitted Signals. Those pass their predecessors on.
func (c *contents) fillPlan(p *plan, kernels *builtins) {
	for _, m := range c.members {
		c.nodes[m.last-1].omitted = false
	}
	c.sources, c.indices = append(c.sources[:0], nil), c.indices[:0]
	for i, n := range c.nodes {
		start, op := len(c.indices), &c.ops[i]
		c.indices = append(c.indices, c.sources[n.previous]...)
		for _, source := range c.sources[n.awaited] {
			if !slices.Contains(c.indices[start:], source) {
				c.indices = append(c.indices, source)
			}
		}
		if op.Verb != hal.VerbWait && !n.omitted {
			node := uint16(len(p.launches))
			p.addEdges(c.indices[start:], node)
			c.indices = append(c.indices[:start], node)
			if op.Verb == hal.VerbSignal {
				b := p.newBuiltin()
				b.set(kernels.signal, 0, [3]uint64{uint64(addressOf(&n.stream.progress.timeline)), op.Point})
				p.launches = append(p.launches, &b.Launch)
			} else {
				p.launches = append(p.launches, p.launchOf(op, kernels))
			}
		}
		c.sources = append(c.sources, c.indices[start:])
	}
	p.forked = true
}

// addEdges makes the plan's next node wait for others. It leaves out those that a chain of edges at the plan's end puts
// before another, so that streams which take turns make a chain, which the driver launches more quickly.
func (p *plan) addEdges(from []uint16, to uint16) {
	for _, source := range from {
		if !slices.ContainsFunc(from, func(later uint16) bool { return later > source && p.leadsTo(source, later) }) {
			p.edges = append(p.edges, edge{source, to})
		}
	}
}

// leadsTo looks only a few edges back.
func (p *plan) leadsTo(from, to uint16) bool {
	for _, e := range slices.Backward(p.edges[max(len(p.edges)-2*groupStreams, 0):]) {
		if e.to == to && e.from >= from {
			if to = e.from; to == from {
				return true
			}
		}
	}
	return false
}
