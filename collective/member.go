package collective

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/cpu"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
	"github.com/gpuq-go/gpuq/platform"
)

// A member ends once, by an abort or by Close. That records the cause first, and only then tells NCCL. An abort makes the
// rank's kernels return with any results, so a command that is seen to end after the cause was recorded fails.

const (
	defaultTimeout = 10 * time.Minute
	pollEvery      = 5 * time.Millisecond
	closePatience  = 10 * time.Second
)

var errClosed = fmt.Errorf("the group is %w", hal.ErrClosed)

// member is the state behind a Group, and the cmdstate.Party of its commands.
type member struct {
	rank, size int
	context    *resource.Context
	device     *resource.Device
	joiner     hal.Joiner
	lifeline   lifeline // nil if only NCCL connects the ranks
	serial     resource.Serial
	timeout    atomic.Int64 // a time.Duration

	pending  atomic.Int64 // commands that are enqueued, and have not ended
	finished atomic.Int64 // those of the issued ones that have ended
	watching atomic.Bool

	_ cpu.CacheLinePad // the goroutine that calls NCCL uses what follows, while others enqueue and retire

	issued atomic.Int64 // commands that have been given to NCCL

	ended atomic.Pointer[error]
	freed chan error // gets the outcome of freeing the communicator, and is then closed

	mu   sync.Mutex       // held for each call of the communicator
	comm hal.Communicator // nil before it has joined, and once it is freed

	tally    tally   // of this rank's calls; guarded by mu, as is departed
	departed []tally // those of the ranks that have left in good order
}

func newMember(gpu *platform.Context, rank, size int) (*member, error) {
	c, err := (*resource.ContextHandle)(gpu).Context()
	if err != nil {
		return nil, err
	}
	if len(c.Devices) > 1 {
		return nil, hal.Invalid("the context has %d devices; give each rank a context of one", len(c.Devices))
	}
	if err := checkRank(rank, size); err != nil {
		return nil, err
	}
	m := &member{rank: rank, size: size, context: c, device: c.Devices[0], freed: make(chan error, 1), tally: newTally(rank)}
	m.timeout.Store(int64(defaultTimeout))
	m.joiner, err = joinerOf(m.device)
	return m, err
}

// join aborts the member if it fails.
func (m *member) join(ctx context.Context, id ID) error {
	m.pending.Add(1) // so that a Close meanwhile aborts
	defer m.Leave()
	err := ctx.Err()
	if id == (ID{}) {
		err = hal.Invalid("the ID is zero; every rank needs the one that NewID gave")
	}
	if err == nil {
		err = m.context.AddDependant(m)
	}
	if err == nil {
		err = m.connect(id)
	}
	if err == nil {
		err = m.awaitReady(ctx, 0)
	}
	if err != nil && !errors.Is(err, ErrAborted) {
		err = fmt.Errorf("rank %d of %d: %w", m.rank, m.size, err)
	}
	if err != nil {
		m.Abort(err)
	}
	return err
}

func (m *member) connect(id ID) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.failure(); err != nil {
		return err
	}
	m.comm, err = m.joiner.Join(hal.GroupID(id), m.rank, m.size)
	return err
}

// poll asks the communicator for its state, unless the member has ended. A communicator that is being called counts as busy:
// waiting for the lock would hold up a loop of calls, which see a failure for themselves.
func (m *member) poll() (busy bool, err error) {
	if !m.mu.TryLock() {
		return true, nil
	}
	defer m.mu.Unlock()
	if err := m.failure(); err != nil {
		return false, err
	}
	for i := range m.departed {
		if err := m.tally.unmatchedBy(&m.departed[i]); err != nil {
			return false, err
		}
	}
	return m.comm.Poll()
}

// awaitReady waits until the communicator is not busy, and spins for the first part of that.
func (m *member) awaitReady(ctx context.Context, spin time.Duration) (err error) {
	ready := func() bool {
		var busy bool
		if busy, err = m.poll(); busy {
			err = ctx.Err()
		}
		return !busy || err != nil
	}
	if spin > 0 && spinwait.Spin(spin, 20*time.Microsecond, ready) {
		return err
	}
	for start := time.Now(); !ready(); {
		spinwait.Nap(min(time.Since(start)/16+10*time.Microsecond, time.Millisecond))
	}
	return err
}

// issue returns once calls are on the stream, or NCCL has let go of the stream.
func (m *member) issue(stream uintptr, calls []hal.Collective) error {
	m.issued.Add(1)
	spinwait.Lock(&m.mu)
	busy, err := false, m.failure()
	if err == nil {
		m.tally.add(calls)
		busy, err = m.comm.Start(stream, calls)
	}
	m.mu.Unlock()
	if busy {
		err = m.awaitReady(context.Background(), 500*time.Microsecond) // whatever ends the command's context also ends the member
	}
	if err == nil {
		return nil
	}
	m.Abort(err)
	_ = m.awaitFreed() // an abort has no outcome
	return m.failure()
}

func (m *member) failure() error {
	if cause := m.ended.Load(); cause != nil {
		return *cause
	}
	return nil
}

// Serial implements cmdstate.Party.
func (m *member) Serial() *resource.Serial { return &m.serial }

// HasPeers implements cmdstate.Party.
func (m *member) HasPeers() bool { return m.size > 1 }

// Enter implements cmdstate.Party.
func (m *member) Enter() error {
	m.pending.Add(1) // first, so that a Close either sees the command or is seen by it
	if err := m.failure(); err != nil {
		m.Leave()
		return err
	}
	if !m.watching.Load() && !m.watching.Swap(true) {
		go m.watch()
	}
	return nil
}

// Leave implements cmdstate.Party.
func (m *member) Leave() { m.pending.Add(-1) }

// watch looks for what would keep pending commands from ending, for as long as there are any.
func (m *member) watch() {
	finished, since := int64(-1), time.Now()
	for m.failure() == nil {
		time.Sleep(pollEvery)
		if m.pending.Load() == 0 {
			m.watching.Store(false)
			if m.pending.Load() == 0 || m.watching.Swap(true) {
				return
			}
		}
		if now := m.finished.Load(); now != finished || now == m.issued.Load() {
			finished, since = now, time.Now()
		} else {
			m.refreshQueues() // a command may have ended with nobody looking
		}
		_, err := m.poll()
		switch timeout := time.Duration(m.timeout.Load()); {
		case m.device.Lost() != nil:
			m.Abort(m.device.Lost())
		case err != nil:
			m.Abort(err)
		case timeout > 0 && time.Since(since) > timeout && m.finished.Load() == finished:
			m.Abort(fmt.Errorf("no command has ended for %v, so another rank is dead or stuck, or has issued other commands (%w)",
				timeout, context.DeadlineExceeded))
		}
	}
}

func (m *member) refreshQueues() {
	for _, q := range m.context.Queues() {
		q.Refresh()
	}
}

// Abort implements cmdstate.Party.
func (m *member) Abort(cause error) {
	err := cause
	if !errors.Is(cause, ErrAborted) {
		err = fmt.Errorf("%w: %w", ErrAborted, cause)
	}
	if m.ended.CompareAndSwap(nil, &err) {
		go m.free(err)
	}
}

// free follows the member's end. The cause is nil if that was in good order.
func (m *member) free(cause error) {
	defer close(m.freed)
	defer m.context.RemoveDependant(m)
	if m.lifeline != nil && cause != nil {
		m.lifeline.abort(m.rank, cause) // first, since a call of NCCL may hold the lock
	}
	m.mu.Lock()
	comm, final := m.comm, m.tally
	m.comm = nil
	m.mu.Unlock()
	if m.lifeline != nil && cause == nil {
		m.lifeline.leave(final)
	}
	switch {
	case comm == nil:
	case cause != nil:
		comm.Abort()
	default:
		m.freed <- comm.Close()
	}
}

// noteDeparture is called when another rank has left in good order.
func (m *member) noteDeparture(t tally) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.departed = append(m.departed, t)
}

// awaitFreed gives up after a while, since NCCL may wait for other ranks or for other kernels.
func (m *member) awaitFreed() error {
	select {
	case err := <-m.freed:
		return err
	case <-time.After(closePatience):
		return nil
	}
}

func (m *member) close() error {
	if m.pending.Load() > 0 {
		m.refreshQueues()
	}
	if m.pending.Load() > 0 {
		m.Abort(fmt.Errorf("it was %w while commands were pending", hal.ErrClosed))
	} else if m.ended.CompareAndSwap(nil, &errClosed) {
		var cause error
		if m.pending.Load() > 0 { // it has come meanwhile
			cause = errClosed
		}
		go m.free(cause)
	}
	return m.awaitFreed()
}

// Interrupt implements resource.Interrupter.
func (m *member) Interrupt() { _ = m.close() } // the context's Close has no use for NCCL's complaint

// Close implements resource.Dependant. Interrupt has done the work.
func (*member) Close() {}
