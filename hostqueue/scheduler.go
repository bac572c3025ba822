package hostqueue

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fairlock"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// scheduler is the state of a Queue. It has no goroutine of its own: whoever learns something new takes mu, records
// it, and calls advance. Each part has a file of its own, and only that file writes the part's fields.
//
// No goroutine waits for a second scheduler's mu, and no user code runs under one. Work for another queue goes into
// steps, which unlock runs. docs/architecture.md has the order of all locks.
type scheduler struct {
	config
	target      cmdstate.Target
	batchTarget cmdstate.Target // the same with InBatch
	info        *hal.Info
	object      *tap.Object    // how agents know the queue
	claim       cmdstate.Claim // what this queue's Enqueue puts on the commands that it is checking
	hostWork    hostWork
	crowd       *crowd // nil for a device that runs in this process
	requests    requestLine
	standby     standby
	policy      atomic.Int32 // a WaitPolicy

	mu    sync.Mutex // guards all below, and the queue's commands, except for what is atomic
	steps []eventstate.Step
	state queueState
	lost  bool // the device is lost, and every pending command has been failed for it

	pending      pendingList
	admission    admission
	streams      streamSet
	gather       gatherPolicy
	dispatcher   dispatcher
	sweeper      sweeper
	flusher      flusherLink
	backpressure backpressure
	frees        pendingFrees
	releases     lateReleases
	edges        queueEdges
}

// queueState is where a queue is in its life. It only moves forward.
type queueState uint8

const (
	open     queueState = iota
	closing             // it takes no new commands, but still runs those that it has
	released            // it is empty, and has given back its streams
)

var queueCount atomic.Uint64

func (s *scheduler) open(target cmdstate.Target, c config) error {
	if err := target.Device.Lost(); err != nil {
		return err
	}
	s.config, s.target, s.info = c, target, target.Device.Info
	s.target.Queue, s.target.InOrder = resource.QueueID(queueCount.Add(1)), !c.outOfOrder
	s.batchTarget = s.target
	s.batchTarget.InBatch = true
	s.claim = cmdstate.FirstQueue + cmdstate.Claim(s.target.Queue)
	s.policy.Store(int32(c.firstPolicy))
	s.pending.startEpoch(s)
	s.hostWork.init()
	s.gather.init(gatherModeFor(s.info, &c), spinwait.Now)
	s.flusher.init(target.Device)
	if !s.info.InProcess {
		s.crowd = &s.flusher.crowd
	}
	s.backpressure.line = fairlock.New()
	s.streams.init()
	err := target.Device.WithMemory(func() error {
		_, err := s.addStream()
		return err
	})
	if err != nil {
		return err
	}
	s.register()
	err = target.Context.AddQueue(s)
	if err != nil {
		s.returnStreams()
		s.unregister()
	}
	return err
}

// close turns new commands away. The unlock that finds the queue empty releases it.
func (s *scheduler) close() { s.state = max(s.state, closing) }

// lock takes mu, and spins briefly before it sleeps, except in a crowd.
func (s *scheduler) lock() {
	if s.crowd.isCrowded() {
		s.mu.Lock()
	} else {
		spinwait.Lock(&s.mu)
	}
}

// unlock releases mu, and then runs the steps that were collected under it.
func (s *scheduler) unlock() {
	if steps := s.unlockWithSteps(); steps != nil {
		eventstate.Run(steps)
	}
}

// unlockWithSteps is unlock for a caller that runs the steps itself.
func (s *scheduler) unlockWithSteps() []eventstate.Step {
	if s.state == closing && s.pending.isEmpty() {
		s.release()
	}
	steps := s.steps
	if steps != nil {
		s.steps = nil
	}
	s.mu.Unlock()
	return steps
}

func (s *scheduler) release() {
	s.state = released
	s.closeStreams()
	s.unregister()
	s.target.Context.RemoveQueue(s)
}

// tryOnOther calls fn under another queue's lock if that is free, and reports whether it did. This shortcut is far
// cheaper than a step to that queue and a step back, and cannot deadlock because it never waits.
func (s *scheduler) tryOnOther(other *scheduler, fn func()) bool {
	if other == s || !other.mu.TryLock() {
		return false
	}
	fn()
	other.admit(nil)
	other.dispatch()
	s.steps = append(s.steps, other.unlockWithSteps()...)
	return true
}

// advance retires, admits and submits all that it can. A batch that is being gathered stays open.
func (s *scheduler) advance() {
	s.catchUp()
	s.retireAll()
	if qs := s.streams.first(); s.pending.isEmpty() && !s.outOfOrder && qs.batch.state == empty && !s.gather.isGathering() {
		s.updateWatch(qs) // nothing else is left to do at the end of a round trip
		return
	}
	s.admit(nil)
	s.dispatch()
}

// Refresh implements resource.Queue.
func (s *scheduler) Refresh() {
	s.mu.Lock()
	defer s.unlock()
	s.markAll(tap.Observed)
	s.advance()
}

// usable returns why the queue takes no new commands, or nil.
func (s *scheduler) usable() error {
	switch {
	case s.target.Context.Closed():
		return resource.ErrContextClosed
	case s.state != open:
		return errQueueClosed
	}
	return s.target.Device.Lost()
}

// failed adds to err what failed and on which device. It returns nil for nil.
func (s *scheduler) failed(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("gpuq: %s on %s: %w", what, s.target.Device.ID, err)
}

// schedulerOf returns the queue of a command that has been enqueued.
func schedulerOf(n *cmdstate.Node) *scheduler { return n.Queue().(*scheduler) }
