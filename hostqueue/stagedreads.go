package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
)

// A Read into an ordinary slice ends on the host, which copies the bytes out of pinned memory when the command retires. If
// later commands waited for that, each request on a shared queue would drain the stream. So those that cannot touch the
// slice follow on the device. Other streams still wait on the host, for the Read and for all behind it.

// maxStagedReads bounds the search that each later transfer makes.
const maxStagedReads = 256

// stagedReads are a stream's such commands, oldest first.
type stagedReads struct {
	list fifo.List[stagedRead]
	pins uint64 // the lowest count of pinned ranges at which any of their slices was known to be in none
}

type stagedRead struct{ point, start, end uint64 }

func addressesOf(host []byte) (start, end uint64) {
	start = hal.Slice(host).Address()
	return start, start + uint64(len(host))
}

// add takes a ThenHost command that has just got its point, and reports false if it is no such Read.
func (r *stagedReads) add(n *cmdstate.Node) bool {
	read, ok := n.Action.(cmdstate.StagedRead)
	if !ok {
		return false
	}
	slice, pins := read.Destination()
	if slice == nil {
		return false
	}
	if r.list.Len() == 0 || pins < r.pins {
		r.pins = pins
	}
	start, end := addressesOf(slice)
	r.list.Push(stagedRead{n.Point, start, end})
	return true
}

func (r *stagedReads) isEmpty() bool { return r.list.Len() == 0 }

func (r *stagedReads) pending(t *timeline) []stagedRead {
	for r.list.Len() > 0 && r.list.Items()[0].point <= t.retired {
		r.list.Pop()
	}
	return r.list.Items()
}

func (r *stagedReads) anyThrough(t *timeline, point uint64) bool {
	reads := r.pending(t)
	return len(reads) > 0 && reads[0].point <= point
}

// obstacle returns a Read that must end before an action is lowered, or nil.
func (r *stagedReads) obstacle(t *timeline, action cmdstate.Action) *cmdstate.Node {
	reads := r.pending(t)
	if len(reads) == 0 {
		return nil
	}
	slice, known := cmdstate.HostMemoryOf(action)
	if !known || resource.PinCount() != r.pins { // a slice that has been registered since is within any kernel's reach
		return t.at(reads[len(reads)-1].point)
	}
	start, end := addressesOf(slice)
	for i := len(reads) - 1; i >= 0 && start < end; i-- {
		if max(start, reads[i].start) < min(end, reads[i].end) { // two tests would be mispredicted for every other read
			return t.at(reads[i].point)
		}
	}
	if len(reads) >= maxStagedReads {
		return t.at(reads[0].point)
	}
	return nil
}
