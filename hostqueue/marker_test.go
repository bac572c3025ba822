package hostqueue

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/fakegpu"
	"github.com/gpuq-go/gpuq/internal/tap"
)

func TestQueuesThatTakeTurnsSignalBeforeTheyAreAsked(t *testing.T) {
	r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	queues := [2]*Queue{untended(r.queue("ping")), untended(r.queue("pong"))}
	enqueue := func(q *Queue, after ...*event.Event) (e *event.Event, published bool) {
		c := r.launch().After(after...)
		return r.enqueue(q, c), nodeOf(c).Stream.Load() != nil
	}

	last, published := enqueue(queues[0])
	assert.False(t, published)
	for turn := 1; turn < 20; turn++ {
		last, published = enqueue(queues[turn%2], last)
		assert.Equal(t, turn >= 4, published, "turn %d", turn)
	}

	enqueue(queues[0], last) // nobody follows this one
	for range 3 {
		last, published = enqueue(queues[0])
		assert.False(t, published, "one wrong guess is enough")
	}
	release()
	assert.NoError(t, last.Wait(r.ctx))
}

func TestTheFlusherSignalsBehindAnEnqueuerThatNeverPauses(t *testing.T) {
	r, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q, gate := r.queue("q"), event.NewUser()
	r.enqueue(q, r.launch().After(gate.Event))
	q.s.burst.lastEnqueue.Store(math.MaxInt64)
	require.NoError(t, gate.Complete())
	assert.Eventually(t, func() bool { return signalled(q) }, 30*time.Second, tick)
}

func TestAShortageOfMemorySignalsBehindUnwatchedWork(t *testing.T) {
	r, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q := untended(r.queue("q"))
	r.enqueue(q, r.launch())
	require.False(t, signalled(q))
	q.s.Refresh()
	assert.True(t, signalled(q))
}

func TestAnEnqueuerRetiresWhateverTheSizeOfItsCalls(t *testing.T) {
	for size := 1; size <= 8; size++ {
		r := newKernelRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform(), func() {})
		q := untended(r.queue("q"))
		r.enqueue(q, r.launch()) // so that the count of commands is no multiple of a call's
		l := q.s.allLanes()[0]
		for range 4 * retireEvery {
			cmds := make([]*command.Command, size)
			for i := range cmds {
				cmds[i] = r.launch()
			}
			r.enqueue(q, cmds...)
			q.s.mu.Lock()
			q.s.markAll(tap.Pause)
			pending, placed := q.s.pending, l.placed
			q.s.unlock()
			require.LessOrEqual(t, pending, retireEvery+size, "calls of %d", size)
			require.NoError(t, l.stream.Await(placed))
		}
	}
}

// untended keeps the flusher away from a new queue.
func untended(q *Queue) *Queue {
	q.s.burst.listed = true
	return q
}
