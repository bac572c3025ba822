package cuda

import (
	"bytes"
	"errors"
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// recording is a graph of the runtime's as a CUDA graph with the same edges.
type recording struct {
	nodes  []hal.Node
	prints bool // a kernel of it may call printf
	polls  bool // some of its work may wait for other work through memory
	shared *sharedGraph
}

// sharedGraph serves the recordings that differ only in their launches' arguments and sizes. Patching those costs a
// twentieth of making another graph, and does not affect replays that are in flight.
type sharedGraph struct {
	device *device

	mu sync.Mutex
	graph
	users   int        // open recordings
	current *recording // the one that the nodes are set to, or nil
}

// Record implements hal.Recorder.
func (d *device) Record(nodes []hal.Node, like hal.Recording) (hal.Recording, error) {
	// The driver cannot capture a prefetch, and without it a kernel would fault every page in.
	if !d.graphs || slices.ContainsFunc(nodes, func(n hal.Node) bool { return n.Verb == hal.VerbPrefetch }) {
		return nil, hal.ErrUnsupported
	}
	r := &recording{nodes: nodes}
	r.prints = slices.ContainsFunc(nodes, func(n hal.Node) bool { return n.Launch != nil && n.Launch.Kernel.(*kernel).module.prints })
	r.polls = slices.ContainsFunc(nodes, func(n hal.Node) bool { return n.Verb != hal.VerbCopy && !n.IsBrief() })
	if old, ok := like.(*recording); ok && slices.EqualFunc(nodes, old.nodes, canPatch) {
		r.shared = old.shared
		r.shared.mu.Lock()
		defer r.shared.mu.Unlock()
		r.shared.users++
		return r, nil
	}
	r.shared = &sharedGraph{device: d, users: 1, current: r}
	if err := r.shared.instantiate(nodes); err != nil {
		r.Close()
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.sharedGraphs[r.shared] = struct{}{}
	return r, nil
}

// canPatch reports whether a CUDA node that was made for b can stand for a.
func canPatch(a, b hal.Node) bool {
	if a.Verb != b.Verb || !slices.Equal(a.After, b.After) {
		return false
	}
	switch a.Verb {
	case hal.VerbLaunch:
		return a.Launch.Kernel == b.Launch.Kernel && isPatchable(a.Launch) && isPatchable(b.Launch)
	case hal.VerbCopy:
		return *a.Copy == *b.Copy
	case hal.VerbFill:
		return a.Fill.Dst == b.Fill.Dst && bytes.Equal(a.Fill.Pattern, b.Fill.Pattern)
	}
	return a.Verb == hal.VerbNop
}

func (g *sharedGraph) instantiate(nodes []hal.Node) error {
	d := g.device
	opened, err := d.NewStream(hal.StreamOptions{})
	if err != nil {
		return err
	}
	s := opened.(*stream)
	defer s.Close() // only a lost device fails here
	return d.inContext(func() (err error) {
		if err = s.capture(&g.graph, nodes); err == nil {
			g.exec, err = get[uintptr](cu.graphInstantiate, g.template, 0)
		}
		return err
	})
}

func (r *recording) Close() {
	g := r.shared
	g.mu.Lock()
	g.users--
	last := g.users == 0
	if g.current == r {
		g.current = nil
	}
	g.mu.Unlock()
	if last {
		g.drop()
	}
}

// drop destroys the CUDA graph. No replay is to come.
func (g *sharedGraph) drop() {
	d := g.device
	_ = d.inContext(func() error { // without a context there is nothing left to destroy
		g.mu.Lock()
		defer g.mu.Unlock()
		g.destroy()
		return nil
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.sharedGraphs, g)
}

// dropRecordings destroys the graphs that refer to a module which is about to be unloaded.
func (d *device) dropRecordings(m *module) {
	d.mu.Lock()
	var users []*sharedGraph
	for g := range d.sharedGraphs {
		if slices.Contains(g.modules, m) { // patching never changes a kernel here, and so never the list
			users = append(users, g)
		}
	}
	d.mu.Unlock()
	for _, g := range users {
		g.drop()
	}
}

func (s *stream) replayRecording(r *recording) error {
	g := r.shared
	g.mu.Lock()
	defer g.mu.Unlock()
	s.output.pending = s.output.pending || r.prints
	if r.polls {
		s.notePolling()
	}
	if g.current == r {
		return s.launchGraph(&g.graph)
	}
	s.beginPatches()
	for i := range r.nodes {
		if l := r.nodes[i].Launch; l != nil {
			s.addPatch(&g.graph, i, l)
		}
	}
	err := s.launchPatched(&g.graph)
	g.current = r
	if err != nil && !errors.Is(err, hal.ErrDeviceLost) {
		g.current = nil
		for i := range g.nodes { // which patches were made is not known, so the next replay makes all
			g.nodes[i].node.grid = [3]uint32{}
		}
	}
	return err
}
