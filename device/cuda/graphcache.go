package cuda

import (
	"maps"
	"slices"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// The caches are bounded because a graph takes about 0.1 MiB of the GPU's memory.
const (
	maxCachedNodes  = 4096 // in one cache's graphs
	maxCachedGraphs = 128  // of one cache
	maxMissedShapes = 1024 // whose misses one cache counts
	maxDeviceGraphs = 1024 // of all of a device's caches
)

// missesBeforeGraph is how often a shape must be launched singly before it gets a graph. By then those launches have
// cost about as much as making one, which is ten launches and one more for each node.
func missesBeforeGraph(length int) int { return 2 + 8/length }

// missesAfterEviction is how many more misses a shape needs after its graph was evicted or failed, so that a program with
// more shapes than the cache holds does not spend its time making graphs.
const missesAfterEviction = 32

// shape identifies a graph. A collision of hashes costs only time, because the graph is compared with the plan.
type shape struct {
	length int
	hash   uint64 // of the kernels, their sizes and the edges; 0 for a generic graph
}

func (s shape) isExact() bool { return s.hash != 0 }

func shapeOf(launches []*hal.Launch, edges []edge) shape {
	var hash uint64
	mix := func(low, high uint32) {
		hash = (hash ^ uint64(low) ^ uint64(high)<<32) * 0x9e3779b97f4a7c15
		hash ^= hash >> 29
	}
	for _, e := range edges {
		mix(uint32(e.from), uint32(e.to))
	}
	for _, l := range launches {
		mix(uint32(l.Kernel.(*kernel).function), l.SharedBytes)
		mix(l.Groups[0]^l.Groups[2]<<20, l.Groups[1]^l.Local[0]<<21^l.Local[1]<<12^l.Local[2]<<26)
	}
	return shape{len(launches), hash | 1}
}

// graphCache keeps one patcher's most recently used graphs. add and drop need the device's context to be current.
type graphCache struct {
	total  *atomic.Int32 // the graphs of all the device's caches
	graphs map[shape]*graph
	recent [8]*graph     // some of those, which are found without the map
	misses map[shape]int // how often each shape without a graph has come
	nodes  int           // of all graphs
	clock  uint64        // counts the uses of graphs
}

// get returns the graph for key, or nil.
func (c *graphCache) get(key shape) *graph {
	slot := c.slotFor(key)
	if *slot == nil || (*slot).key != key {
		g := c.graphs[key]
		if g == nil {
			return nil
		}
		*slot = g
	}
	c.clock++
	(*slot).lastUse = c.clock
	return *slot
}

// lone returns the graph of a single launch, or nil.
func (c *graphCache) lone(l *hal.Launch) *graph { return c.get(shapeOf([]*hal.Launch{l}, nil)) }

func (c *graphCache) slotFor(key shape) **graph { return &c.recent[key.hash>>32%uint64(len(c.recent))] }

// miss counts a use of a shape that has no graph, and reports whether it is time to make one.
func (c *graphCache) miss(key shape) bool {
	if c.misses == nil || len(c.misses) >= maxMissedShapes {
		c.misses = map[shape]int{}
	}
	c.misses[key]++
	return c.misses[key] > missesBeforeGraph(key.length) && (len(c.graphs) > 0 || !c.deviceIsFull())
}

func (c *graphCache) deviceIsFull() bool {
	return c.total.Load() >= maxDeviceGraphs
}

// add stores g, after evicting the least recently used graphs to make room.
func (c *graphCache) add(g *graph) {
	for c.nodes+g.key.length > maxCachedNodes || len(c.graphs) >= maxCachedGraphs || len(c.graphs) > 0 && c.deviceIsFull() {
		var oldest shape
		for key, g := range c.graphs {
			if oldest.length == 0 || g.lastUse < c.graphs[oldest].lastUse {
				oldest = key
			}
		}
		c.graphs[oldest].destroy()
		c.evict(oldest)
	}
	if c.graphs == nil {
		c.graphs = map[shape]*graph{}
	}
	c.clock++
	c.graphs[g.key], g.lastUse = g, c.clock
	c.nodes += g.key.length
	c.total.Add(1)
	delete(c.misses, g.key)
}

// evict forgets a shape's graph, if it has one, and puts off making another.
func (c *graphCache) evict(key shape) {
	c.remove(key)
	c.misses[key] = -missesAfterEviction
}

func (c *graphCache) remove(key shape) {
	if c.graphs[key] != nil {
		delete(c.graphs, key)
		*c.slotFor(key) = nil
		c.nodes -= key.length
		c.total.Add(-1)
	}
}

// drop destroys the graphs that refer to m, or all of them if m is nil.
func (c *graphCache) drop(m *module) {
	for key, g := range c.graphs {
		if m == nil || slices.Contains(g.modules, m) {
			g.destroy()
			c.remove(key)
		}
	}
}

// dropGraphs destroys every stream's graphs that refer to m, or all graphs if m is nil.
func (d *device) dropGraphs(m *module) {
	d.mu.Lock()
	streams := slices.Collect(maps.Keys(d.streams))
	d.mu.Unlock()
	_ = d.inContext(func() error { // without a context there is nothing left to destroy
		for _, s := range streams {
			s.dropGraphs(m)
		}
		return nil
	})
}

// dropGraphs needs the context to be current.
func (s *stream) dropGraphs(m *module) {
	s.turns.Load().drop(m)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cache.drop(m)
}
