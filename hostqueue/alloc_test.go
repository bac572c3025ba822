package hostqueue

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

const blockBytes = 1 << 16

// allocRig has a queue that is held by a kernel, on a device of its own.
type allocRig struct {
	*kernelRig
	q       *Queue
	release func()
}

func newAllocRig(t *testing.T) *allocRig {
	kernels, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	r := &allocRig{kernels, kernels.queue("q"), release}
	r.enqueue(r.q, r.launch())
	return r
}

func (r *allocRig) alloc(bytes int) *platform.Buffer[byte] {
	b, err := Alloc[byte](r.q, bytes)
	require.NoError(r, err)
	return b
}

func (r *allocRig) deferred() *platform.Buffer[byte] {
	b, err := platform.Alloc[byte](r.gpu, blockBytes, platform.Deferred())
	require.NoError(r, err)
	return b
}

// inherits reports whether a new buffer takes no more memory.
func (r *allocRig) inherits(bytes int) bool {
	before := r.inUse()
	b := r.alloc(bytes)
	r.Cleanup(func() { assert.NoError(r, b.Close()) })
	return r.inUse() == before
}

func (r *allocRig) inUse() uint64 { return r.q.Device().PoolStats().InUseBytes }

func TestMemoryIsHandedOnOnceAndOnlyIfItSuits(t *testing.T) {
	r := newAllocRig(t)
	x := r.alloc(blockBytes)
	r.enqueue(r.q, command.Free(x, x))
	assert.False(t, r.inherits(blockBytes+1), "too small")
	assert.False(t, r.inherits(blockBytes/4), "too wasteful")
	assert.True(t, r.inherits(blockBytes/2))
	assert.False(t, r.inherits(blockBytes), "it is taken")
}

func TestMemoryWithAUseThatNothingWaitsForIsNotHandedOn(t *testing.T) {
	for name, free := range map[string]func(r *allocRig, x *platform.Buffer[byte]){
		"on another queue": func(r *allocRig, x *platform.Buffer[byte]) {
			r.enqueue(r.queue("other"), command.Fill(x, 1).After(event.NewUser().Event))
			r.enqueue(r.q, command.Free(x))
		},
		"behind the Free": func(r *allocRig, x *platform.Buffer[byte]) { r.enqueue(r.q, command.Free(x), command.Fill(x, 1)) },
		"by Retain": func(r *allocRig, x *platform.Buffer[byte]) {
			release, err := x.Retain()
			require.NoError(r, err)
			r.Cleanup(release)
			r.enqueue(r.q, command.Free(x))
		},
		"with the Free on another queue": func(r *allocRig, x *platform.Buffer[byte]) {
			r.enqueue(r.q, command.Fill(x, 1))
			r.q = r.queue("other")
			r.enqueue(r.q, r.launch(), command.Free(x))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newAllocRig(t)
			free(r, r.alloc(blockBytes))
			assert.False(t, r.inherits(blockBytes))
		})
	}
}

func TestNewUsesWaitForOldOnesWhateverIsCancelled(t *testing.T) {
	r := newAllocRig(t)
	r.release()
	other, gate, x := r.queue("other"), event.NewUser(), r.alloc(blockBytes)
	r.enqueue(other, command.Fill(x, 1).After(gate.Event))
	join, free := command.Marker().After(r.enqueue(other)), command.Free(x)
	r.enqueue(r.q, join, free)
	y := r.alloc(blockBytes)
	require.EqualValues(t, blockBytes, r.inUse())
	require.True(t, join.Cancel())
	free.Cancel() // it may have failed with the join already
	require.NoError(t, r.q.Resume())

	half := y.Len() / 2 // nothing orders the two
	atHome, elsewhere := r.enqueue(r.q, command.Fill(y.Slice(0, half), 2)), r.enqueue(r.queue("third"), command.Fill(y.Slice(half, y.Len()), 2))
	time.Sleep(10 * tick)
	assert.Equal(t, []event.Status{event.Queued, event.Queued}, []event.Status{atHome.Status(), elsewhere.Status()})
	require.NoError(t, gate.Complete())
	require.NoError(t, atHome.Wait(r.ctx))
	require.NoError(t, elsewhere.Wait(r.ctx))
}

func TestClosingTheHeirLeavesTheMemoryToPendingWork(t *testing.T) {
	r := newAllocRig(t)
	x := r.alloc(blockBytes)
	r.enqueue(r.q, command.Fill(x, 1), command.Free(x))
	require.NoError(t, r.alloc(blockBytes).Close())
	assert.EqualValues(t, blockBytes, r.inUse())
	r.release()
	require.NoError(t, r.q.Finish(r.ctx))
	assert.Zero(t, r.inUse())
}

func TestDeferredBuffersFollowEachOtherOnTheDevice(t *testing.T) {
	r := newAllocRig(t)
	r.enqueue(r.q, command.Free(r.alloc(blockBytes)))
	for range 100 {
		x := r.deferred()
		turn := r.enqueue(r.q, command.Allocate(x), command.Fill(x, 1), command.Free(x))
		require.Equal(t, event.Submitted, turn.Status(), "it waits on the host")
	}
	assert.EqualValues(t, blockBytes, r.inUse())

	shared := r.deferred()
	r.enqueue(r.q, command.Allocate(shared))
	elsewhere := r.enqueue(r.queue("other"), command.Fill(shared, 2))
	time.Sleep(10 * tick)
	assert.Less(t, elsewhere.Status(), event.Complete)
	r.release()
	assert.NoError(t, elsewhere.Wait(r.ctx))
}

func TestAllocReportsItsMistakes(t *testing.T) {
	r := newAllocRig(t)
	assert.ErrorIs(t, second(Alloc[byte](nil, 1)), platform.ErrInvalid)
	assert.ErrorIs(t, second(Alloc[*byte](r.q, 1)), platform.ErrInvalid)
	assert.ErrorIs(t, second(Alloc[byte](r.q, 1<<60)), platform.ErrOutOfMemory)
	assert.Zero(t, r.alloc(0).Len())
	require.NoError(t, r.q.Close())
	assert.ErrorIs(t, second(Alloc[byte](r.q, 1)), platform.ErrClosed)
	assert.Zero(t, r.inUse())
}
