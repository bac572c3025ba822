package hostqueue

import (
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/core/streampool"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// The most streams that an out-of-order queue uses. Beyond that, independent commands queue up behind each other.
// A GPU has few hardware queues; on the host, kernels may block for as long as they like.
const (
	maxDeviceStreams = 8
	maxHostStreams   = 255
)

// queueStream is a stream that a queue has borrowed from its device's pool, with the queue's commands on it.
// An in-order queue has one.
type queueStream struct {
	index  uint8 // in its queue's streamSet
	stream *streampool.Stream
	native hal.Stream
	sharer hal.Sharer // native, if it is one
	queue  *scheduler

	borrower *cmdstate.Node // the command whose function has the stream now; see lend.go
	ahead    *lookahead     // of that loan, or nil

	lastLengthy uint64 // out of order: the point of the last command that is not brief

	timeline timeline
	batch    openBatch
	waitable waitablePoints
	timings  timingList
	reads    stagedReads
	retirer  retirer
	reclaim  reclaimCount
	watch    streamWatch
	touched  prefetch.List // room for prefetching
}

// streamSet is a queue's streams.
type streamSet struct {
	list atomic.Pointer[[]*queueStream] // it grows under the queue's lock, and spinning waiters read it without

	// streamRefs counts the goroutines that poll the streams without the queue's lock. A released queue keeps its
	// streams until the last has finished, or they would read the timelines of the streams' next queue.
	streamRefs resource.Refs
}

func (set *streamSet) init() { set.list.Store(new([]*queueStream)) }

func (set *streamSet) all() []*queueStream { return *set.list.Load() }

func (set *streamSet) first() *queueStream { return set.all()[0] }

// of returns the stream of a command whose phase is OnStream.
func (set *streamSet) of(n *cmdstate.Node) *queueStream { return set.all()[n.StreamIndex] }

func (set *streamSet) add(qs *queueStream) {
	list := set.all()
	qs.index = uint8(len(list))
	list = append(list[:len(list):len(list)], qs)
	set.list.Store(&list)
}

func (s *scheduler) addStream() (*queueStream, error) {
	stream, err := s.target.Device.Streams.TryGet(s.streamOptions)
	if err != nil {
		return nil, s.target.Device.RecordIfLost(err)
	}
	qs := &queueStream{stream: stream, native: stream.Native, queue: s}
	qs.sharer, _ = stream.Native.(hal.Sharer)
	qs.timeline.startAt(stream.Point)
	qs.retirer.setDue(never)
	qs.watch.setDue(never)
	s.streams.add(qs)
	return qs, nil
}

// retainStreams lets the caller poll the streams without the lock, until releaseStreams. It fails once the queue is
// released.
func (s *scheduler) retainStreams() bool { return s.streams.streamRefs.Acquire() }

func (s *scheduler) releaseStreams() {
	if s.streams.streamRefs.Release() {
		s.returnStreams()
	}
}

// closeStreams returns the streams to the pool, as soon as nobody polls them.
func (s *scheduler) closeStreams() {
	if s.streams.streamRefs.Close() {
		s.returnStreams()
	}
}

func (s *scheduler) returnStreams() {
	for _, qs := range s.streams.all() {
		qs.stream.Point = qs.timeline.placed
		s.target.Device.Streams.Put(qs.stream)
	}
}

// chooseStream is for an out-of-order queue. It returns the stream on which n is least likely to wait for work that
// it does not depend on. In order of preference, that is one whose last command n depends on, one that the request line
// is filling, an idle one, a new one, and the least loaded. It returns nil if all are lent and no more can be had.
func (s *scheduler) chooseStream(n *cmdstate.Node) *queueStream {
	streams := s.streams.all()
	for _, dep := range n.Deps {
		if other := cmdstate.Of(dep.Event); other != nil && other.Queue() == n.Queue() && other.Phase() == cmdstate.OnStream {
			if qs := s.streams.of(other); qs.timeline.last() == other && qs.borrower == nil {
				return qs
			}
		}
	}
	if qs := s.streamToFill(); qs != nil {
		return qs
	}
	// A copy behind a kernel, or a kernel behind a copy, would leave an engine idle, so that counts as a full stream.
	load := func(qs *queueStream) int {
		if qs.timeline.last().Kind == n.Kind {
			return qs.timeline.commands.Len()
		}
		return qs.timeline.commands.Len() + window
	}
	var best *queueStream
	var least int
	for _, qs := range streams {
		if qs.borrower != nil {
			continue
		}
		if qs.timeline.isEmpty() || qs.timeline.accepted == qs.timeline.placed && qs.native.Reached() >= qs.timeline.placed {
			return qs
		}
		if l := load(qs); best == nil || l < least {
			best, least = qs, l
		}
	}
	if len(streams) < maxDeviceStreams || s.info.InProcess && len(streams) < maxHostStreams {
		if qs, err := s.addStream(); err == nil {
			return qs
		}
	}
	return best
}
