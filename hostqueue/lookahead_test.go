package hostqueue

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
)

// The flusher leaves a series of loans alone while it makes progress, and must come back when it stops.
func TestWorkBeforeALibraryThatBlocksEndsUnobserved(t *testing.T) {
	r := newKernelRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform(), func() {})
	q := r.queue("q")

	const pairs = 2*maxLegs + 7
	gate, release := event.NewUser(), make(chan struct{})
	var last *command.Command
	r.enqueue(q, command.Marker().After(gate.Event))
	for i := range pairs {
		last = r.launch()
		r.enqueue(q, last)
		r.enqueue(q, command.InStream(func(context.Context, command.Handles) error {
			if i == pairs-1 {
				<-release
			}
			return nil
		}))
	}
	require.NoError(t, gate.Complete())
	assert.Eventually(t, nodeOf(last).Event.Ended, time.Minute, time.Millisecond)
	close(release)
	require.NoError(t, q.Finish(t.Context()))
}
