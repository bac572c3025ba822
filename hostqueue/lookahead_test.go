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
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

// The flusher leaves a series of loans alone while it makes progress, and must come back when it stops.
func TestWorkBeforeALibraryThatBlocksEndsUnobserved(t *testing.T) {
	gpu := openContext(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	program, err := gpu.Build(t.Context(), platform.Go{"step": func(*host.Work) {}})
	require.NoError(t, err)
	kernel, err := program.Kernel("step")
	require.NoError(t, err)
	q, err := New(gpu)
	require.NoError(t, err)

	const pairs = 2*maxLegs + 7
	gate, release := event.NewUser(), make(chan struct{})
	var last *command.Command
	_, err = q.Enqueue(command.Marker().After(gate.Event))
	require.NoError(t, err)
	for i := range pairs {
		last = command.Launch(kernel, command.NDRange(command.Dim(1)))
		_, err = q.Enqueue(last)
		require.NoError(t, err)
		_, err = q.Enqueue(command.InStream(func(context.Context, command.Handles) error {
			if i == pairs-1 {
				<-release
			}
			return nil
		}))
		require.NoError(t, err)
	}
	require.NoError(t, gate.Complete())
	assert.Eventually(t, nodeOf(last).Event.Ended, time.Minute, time.Millisecond)
	close(release)
	require.NoError(t, q.Finish(t.Context()))
}
