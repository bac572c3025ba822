package cuda

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// A recording's CUDA graph is made by capturing a stream of its own, whose dependencies are set before each node. So
// each kind of operation takes the way that it takes on any stream, and a library's calls are recorded like the rest.

// maxJoined is the most nodes that a join passes on as they are. More get an empty node, since n nodes that each
// wait for m would otherwise make n × m edges.
const maxJoined = 4

// capture makes g from nodes. The context is current.
func (s *stream) capture(g *graph, nodes []hal.Node) (err error) {
	if err := check(cu.streamBeginCapture.Call(s.handle, captureModeRelaxed)); err != nil {
		return err
	}
	defer func() { // also if a library's function ends its goroutine
		ended := check(cu.streamEndCapture.Call(s.handle, uintptr(unsafe.Pointer(&g.template))))
		if err == nil {
			err = ended
		}
	}()
	g.nodes = make([]graphNode, len(nodes))
	g.markProgrammaticRecorded(s.device, nodes)
	ends := make([][]uintptr, len(nodes)) // for each node, the CUDA nodes that its dependants wait for
	for i := range nodes {
		var after []uintptr
		for _, earlier := range nodes[i].After {
			after = append(after, ends[earlier]...)
		}
		slices.Sort(after)
		isLaunch := nodes[i].Verb == hal.VerbLaunch
		if isLaunch {
			s.set(g, i, nodes[i].Launch)
		}
		if g.nodes[i].startsEarly {
			ends[i], err = s.captureEarly(&g.nodes[i], after)
		} else {
			ends[i], err = s.captureNode(&nodes[i], slices.Compact(after))
		}
		if err != nil {
			return err
		}
		if isLaunch {
			g.nodes[i].handle = ends[i][0]
		}
	}
	return nil
}

func (s *stream) captureNode(node *hal.Node, after []uintptr) (ends []uintptr, err error) {
	if node.Verb == hal.VerbNop && len(after) <= maxJoined {
		return after, nil
	}
	if err := s.captureNextBehind(after); err != nil {
		return nil, err
	}
	switch node.Verb {
	case hal.VerbNop:
		return s.captureJoin(after)
	case hal.VerbLibrary:
		err = node.Library(s.native())
	default:
		err = s.execute(&node.Op)
	}
	if err != nil {
		return nil, err
	}
	_, ends, err = s.captured()
	if err == nil && len(ends) == 0 && node.Verb != hal.VerbLibrary {
		err = errors.New("the driver has captured no node")
	}
	return ends, err
}

// captureEarly adds a node behind a programmatic edge, as a batch's graph does.
func (s *stream) captureEarly(n *graphNode, after []uintptr) ([]uintptr, error) {
	template, _, err := s.captured()
	if err != nil {
		return nil, err
	}
	if err := n.addTo(template, after); err != nil {
		return nil, err
	}
	ends := []uintptr{n.handle}
	return ends, s.captureNextBehind(ends)
}

func (s *stream) captureNextBehind(nodes []uintptr) error {
	return check(cu.streamUpdateCaptureDependencies.Call(s.handle, uintptr(unsafe.Pointer(unsafe.SliceData(nodes))), uintptr(len(nodes)), setDependencies))
}

func (s *stream) captureJoin(after []uintptr) ([]uintptr, error) {
	template, _, err := s.captured()
	if err != nil {
		return nil, err
	}
	join := make([]uintptr, 1)
	return join, check(cu.graphAddEmptyNode.Call(uintptr(unsafe.Pointer(&join[0])), template, uintptr(unsafe.Pointer(&after[0])), uintptr(len(after))))
}

// captured returns the graph in the making, and the nodes that the stream's next work would wait for.
func (s *stream) captured() (template uintptr, ends []uintptr, err error) {
	info := new(struct {
		status                 int32
		id                     uint64
		template, first, count uintptr
	})
	err = check(cu.streamGetCaptureInfo.Call(s.handle, uintptr(unsafe.Pointer(&info.status)), uintptr(unsafe.Pointer(&info.id)),
		uintptr(unsafe.Pointer(&info.template)), uintptr(unsafe.Pointer(&info.first)), uintptr(unsafe.Pointer(&info.count))))
	if err != nil {
		return 0, nil, err
	}
	if info.status != captureActive {
		return 0, nil, errors.New("the capture has been invalidated")
	}
	return info.template, slices.Clone(unsafe.Slice((*uintptr)(dynlib.Pointer(info.first)), info.count)), nil
}
