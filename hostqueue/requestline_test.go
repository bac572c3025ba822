package hostqueue

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/device/host"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

// lineRig has a crowded queue with no room, so that a Run stays in line until release is called.
type lineRig struct {
	*kernelRig
	device  *fakegpu.Device
	q       *Queue
	release func()
	program *platform.Program
	x       *platform.Buffer[int32]
	add     *command.Command // adds 1 to x
}

func newLineRig(t *testing.T) *lineRig {
	r := &lineRig{device: fakegpu.New("fake", fakegpu.Options{})}
	r.kernelRig, r.release = newHeldRig(t, r.device.Platform())
	r.q = r.queue("q", MaxPending(2))
	var err error
	r.program, err = r.gpu.Build(r.ctx, platform.Go{"add": func(_ *host.Work, x []int32) { x[0]++ }})
	require.NoError(t, err)
	add, err := r.program.Kernel("add")
	require.NoError(t, err)
	r.x, err = Upload(r.ctx, r.q, []int32{0})
	require.NoError(t, err)
	r.add = command.Launch(add, command.NDRange(command.Dim(1)), r.x)
	r.enqueue(r.q, r.launch(), r.launch())
	return r
}

// runInLine returns once the launch add, which is among cmds, has been made ready.
func (r *lineRig) runInLine(ctx context.Context, cmds ...*command.Command) <-chan error {
	result := make(chan error, 1)
	go func() {
		for range 1000 {
			defer r.q.s.crowd.leave(r.q.s.crowd.enter())
		}
		result <- r.q.Run(ctx, cmds...)
	}()
	require.Eventually(r, r.q.s.requests.isServed, time.Minute, time.Millisecond)
	n := nodeOf(r.add)
	require.True(r, n.TryClaim(cmdstate.Preparing))
	defer n.SetClaim(cmdstate.Unclaimed)
	require.IsType(r, new(readyAction), n.Action)
	return result
}

// check requires that add has run so often, and that it has kept neither its buffer nor its program.
func (r *lineRig) check(runs int32) {
	r.release()
	require.NoError(r, r.q.Finish(r.ctx))
	got, err := Download(r.ctx, r.q, r.x)
	require.NoError(r, err)
	assert.Equal(r, []int32{runs}, got)
	require.NoError(r, r.device.Platform().TrimPool())
	live := r.device.Live()
	require.NoError(r, r.x.Close())
	require.NoError(r, r.program.Close())
	assert.Eventually(r, func() bool { return r.device.Platform().TrimPool() == nil && r.device.Live() == live-2 }, 10*time.Second, time.Millisecond)
}

func TestALaunchInLine(t *testing.T) {
	for name, test := range map[string]func(*lineRig){
		"runs in its turn": func(r *lineRig) {
			result := r.runInLine(r.ctx, r.add)
			r.release()
			require.NoError(r, <-result)
			r.check(1)
		},
		"is as it was if its request is rejected": func(r *lineRig) {
			result := r.runInLine(r.ctx, r.add, nil)
			r.release()
			require.ErrorContains(r, <-result, "command 2 of 2")
			assert.Equal(r, event.Created, r.add.Event().Status())
			require.NoError(r, r.queue("other").Run(r.ctx, r.add))
			r.check(1)
		},
		"is rejected if it is there twice": func(r *lineRig) {
			result := r.runInLine(r.ctx, r.add, r.add)
			r.release()
			require.ErrorContains(r, <-result, "already enqueued")
			r.check(0)
		},
		"is refused by another queue": func(r *lineRig) {
			result := r.runInLine(r.ctx, r.add)
			require.ErrorContains(r, second(r.queue("other").Enqueue(r.add)), "already enqueued")
			r.release()
			require.NoError(r, <-result)
			r.check(1)
		},
		"can be cancelled": func(r *lineRig) {
			result := r.runInLine(r.ctx, r.add)
			require.True(r, r.add.Cancel())
			r.release()
			require.ErrorIs(r, <-result, context.Canceled)
			r.check(0)
		},
		"ends with its context": func(r *lineRig) {
			ctx, cancel := context.WithCancel(r.ctx)
			result := r.runInLine(ctx, r.add)
			cancel()
			require.ErrorIs(r, <-result, context.Canceled)
			assert.Equal(r, event.Failed, r.add.Event().Status())
			r.check(0)
		},
	} {
		t.Run(name, func(t *testing.T) { test(newLineRig(t)) })
	}
}

func TestBriefWorkFillsAStreamUpToItsShare(t *testing.T) {
	r, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q := r.queue("q", OutOfOrder())
	x, err := platform.Alloc[int32](r.gpu, 7)
	require.NoError(t, err)
	cmds := []*command.Command{r.launch()} // it may be waiting for anything, so nothing joins it
	for i := range x.Len() {
		cmds = append(cmds, command.Fill(x.Slice(i, i+1), 1))
	}
	q.s.mu.Lock()
	defer q.s.unlock()
	require.NoError(t, q.s.acceptAll(cmds))
	q.s.commit(nodeOf(cmds[0]))
	q.s.admit(nil)
	var streams []uint8
	for _, c := range cmds[1:] {
		q.s.commit(nodeOf(c))
		q.s.requests.share = 3
		q.s.admit(nil)
		q.s.requests.share = 0
		streams = append(streams, nodeOf(c).StreamIndex)
	}
	q.s.dispatch()
	assert.Equal(t, []uint8{1, 1, 1, 2, 2, 2, 3}, streams)
}

func TestALaunchInLineKeepsNoHostMemory(t *testing.T) {
	r, memory := newLineRig(t), []int32{0}
	x, err := platform.Register(r.gpu, memory)
	require.NoError(t, err)
	add, err := r.program.Kernel("add")
	require.NoError(t, err)
	result := r.runInLine(r.ctx, r.add, command.Launch(add, command.NDRange(command.Dim(1)), x))
	require.NoError(t, r.queue("other").Run(r.ctx, command.Free(x)))
	r.release()
	require.ErrorIs(t, <-result, platform.ErrClosed)
	assert.Zero(t, memory[0])
}
