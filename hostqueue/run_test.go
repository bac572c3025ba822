package hostqueue

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

func TestRunWaitingForRoomEndsWithItsContext(t *testing.T) {
	for name, crowded := range map[string]bool{"alone": false, "in line": true} {
		t.Run(name, func(t *testing.T) {
			r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
			q := r.queue("q", MaxPending(2))
			r.enqueue(q, r.launch(), r.launch())
			if crowded {
				for range 1000 {
					defer q.s.crowd.leave(q.s.crowd.enter())
				}
			}
			ctx, cancel := context.WithTimeout(r.ctx, 5*time.Millisecond)
			defer cancel()
			late := r.launch()
			require.ErrorIs(t, q.Run(ctx, late), context.DeadlineExceeded)
			assert.Equal(t, event.Failed, late.Event().Status())
			release()
			assert.NoError(t, errors.Join(q.Run(r.ctx, r.launch()), q.Finish(r.ctx)))
		})
	}
}

func TestACancelledRunLeavesItsSliceAloneWithoutWaitingForTheDevice(t *testing.T) {
	r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q, answer := r.queue("q"), []int32{0}
	x, err := platform.Alloc[int32](r.gpu, 1)
	require.NoError(t, err)
	require.NoError(t, q.Run(r.ctx, command.Fill(x, 7), command.Read(answer, x))) // the next Read finds a piece of pinned memory
	answer[0] = 0
	ctx, cancel := context.WithTimeout(r.ctx, 5*time.Millisecond)
	defer cancel()
	require.ErrorIs(t, q.Run(ctx, r.launch(), command.Read(answer, x)), context.DeadlineExceeded)
	release()
	require.NoError(t, q.Finish(r.ctx))
	assert.Zero(t, answer[0])
}

func TestACancelledRunWaitsOnlyForWhatUsesItsSlices(t *testing.T) {
	onHostAndFake(t, func(t *testing.T, d *platform.Device) {
		type blocker = func(context.Context) error
		library := func(block blocker) func(context.Context, command.Handles) error {
			return func(ctx context.Context, _ command.Handles) error { return block(ctx) }
		}
		replay := func(cmds ...*command.Command) *command.Command {
			g, err := command.Record(cmds...)
			require.NoError(t, err)
			return g.Replay()
		}
		r := newKernelRig(t, d, func() {})
		x, err := platform.Alloc[int32](r.gpu, 1)
		require.NoError(t, err)
		for name, c := range map[string]struct {
			waits bool
			with  func(blocker) *command.Command
		}{
			"InStream": {false, func(b blocker) *command.Command { return command.InStream(library(b)) }},
			"Interop":  {false, func(b blocker) *command.Command { return command.Interop(library(b)) }},
			"Native":   {false, func(b blocker) *command.Command { return command.Native(b) }},
			"a graph":  {false, func(b blocker) *command.Command { return replay(command.HostFunc(b), command.Fill(x, 1)) }},
			"a graph that reads into a slice": {true, func(b blocker) *command.Command {
				return replay(command.HostFunc(b), command.Read(make([]int32, 1), x))
			}},
			"the same within another": {true, func(b blocker) *command.Command {
				return replay(command.HostFunc(b), replay(command.Read(make([]int32, 1), x)))
			}},
		} {
			ctx, cancel := context.WithCancel(r.ctx)
			q, returned, patience := r.queue(name), make(chan struct{}), time.Minute
			if c.waits {
				patience = 50 * time.Millisecond
			}
			waited := false
			blocked := c.with(func(context.Context) error {
				cancel()
				select {
				case <-returned:
				case <-time.After(patience):
					waited = true
				}
				return nil
			})
			require.ErrorIs(t, q.Run(ctx, blocked), context.Canceled, name)
			close(returned)
			require.NoError(t, blocked.Event().Wait(r.ctx), name)
			assert.Equal(t, c.waits, waited, name)
		}
	})
}

func TestLaterWorkFollowsAReadOnTheDeviceUnlessItUsesTheSlice(t *testing.T) {
	r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q, words := r.queue("q"), make([]int32, 2)
	x, err := platform.Alloc[int32](r.gpu, 1)
	require.NoError(t, err)
	require.NoError(t, q.Run(r.ctx, command.Fill(x, 7), command.Read([]int32{0}, x)))
	r.enqueue(q, r.launch(), command.Read(words[:1], x))
	launched := r.enqueue(q, r.launch())
	assert.Equal(t, event.Submitted, launched.Status())
	assert.Equal(t, event.Submitted, r.enqueue(q, command.Write(x, words[1:])).Status())
	assert.Equal(t, event.Queued, r.enqueue(r.queue("other"), r.launch().After(launched)).Status(), "it cannot know of the Read")
	assert.Equal(t, event.Queued, r.enqueue(q, command.Write(x, words[:1])).Status())
	release()
	require.NoError(t, q.Run(r.ctx, command.Read(words[1:], x)))
	assert.Equal(t, []int32{7, 7}, words)
}
