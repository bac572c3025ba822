package hostqueue

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
)

func TestQueuesThatTakeTurnsSignalBeforeTheyAreAsked(t *testing.T) {
	r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	queues := [2]*Queue{withoutFlusher(r.queue("ping")), withoutFlusher(r.queue("pong"))}
	for _, q := range queues {
		q.s.gather.mode = neverGather // a gathered launch waits for the question, and goes out with its marker then
	}
	enqueue := func(q *Queue, after ...*event.Event) (e *event.Event, waitable bool) {
		c := r.launch().After(after...)
		return r.enqueue(q, c), nodeOf(c).Stream.Load() != nil
	}

	last, waitable := enqueue(queues[0])
	assert.False(t, waitable)
	for turn := 1; turn < 20; turn++ {
		last, waitable = enqueue(queues[turn%2], last)
		assert.Equal(t, turn >= 4, waitable, "turn %d", turn)
	}

	enqueue(queues[0], last) // nobody follows this one
	for range 3 {
		last, waitable = enqueue(queues[0])
		assert.False(t, waitable, "one wrong guess is enough")
	}
	release()
	assert.NoError(t, last.Wait(r.ctx))
}

func TestTheFlusherSignalsBehindAnEnqueuerThatNeverPauses(t *testing.T) {
	r, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q, gate := r.queue("q"), event.NewUser()
	r.enqueue(q, r.launch().After(gate.Event))
	q.s.gather.lastEnqueue.Store(math.MaxInt64)
	require.NoError(t, gate.Complete())
	assert.Eventually(t, func() bool { return signalled(q) }, 30*time.Second, tick)
}

func TestAShortageOfMemorySignalsBehindUnwatchedWork(t *testing.T) {
	r, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	q := withoutFlusher(r.queue("q"))
	r.enqueue(q, r.launch())
	require.False(t, signalled(q))
	q.s.Refresh()
	assert.True(t, signalled(q))
}

// withoutFlusher keeps the flusher away from a queue that it does not visit yet.
func withoutFlusher(q *Queue) *Queue {
	q.s.mu.Lock()
	defer q.s.mu.Unlock()
	q.s.flusher.registered = true
	return q
}
