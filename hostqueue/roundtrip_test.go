package hostqueue

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

// balkingStream takes only so many operations of the next submission after saw is set to nil, and gives an error for the rest.
type balkingStream struct {
	hal.Stream
	takes int
	err   error
	saw   []hal.Verb // in that submission
}

func (s *balkingStream) Submit(ops []hal.Op) (int, error) {
	if s.saw != nil {
		return s.Stream.Submit(ops)
	}
	for _, op := range ops {
		s.saw = append(s.saw, op.Verb)
	}
	n, _ := s.Stream.Submit(ops[:s.takes])
	if n > 0 && s.err != nil { // the fake does not know that it is about to count as lost, and must not be closed with work on it
		_, _ = s.Stream.Submit(ops[n:])
		_ = s.Wait(ops[n].Point)
	}
	return n, s.err
}

// awaitAsRoundTrip makes the queue expect another round trip, even if the command ends before it is waited for.
func awaitAsRoundTrip(t *testing.T, q *Queue, c *command.Command) error {
	e, err := q.Enqueue(c)
	require.NoError(t, err)
	q.s.mu.Lock()
	q.s.gather.waitedFor()
	q.s.unlock()
	return e.Wait(t.Context())
}

func TestARoundTripThatTheStreamDoesNotTakeWhole(t *testing.T) {
	for name, c := range map[string]struct {
		takes     int
		err, want error
	}{
		"is offered again":                   {0, nil, nil},
		"has its marker offered again":       {1, nil, nil},
		"is offered again with more memory":  {0, hal.ErrOutOfMemory, nil},
		"fails if its operation is refused":  {0, fakegpu.ErrInjected, fakegpu.ErrInjected},
		"loses the device without a marker":  {1, fakegpu.ErrInjected, platform.ErrDeviceLost},
		"fails with the device that is lost": {0, hal.ErrDeviceLost, platform.ErrDeviceLost},
	} {
		t.Run(name, func(t *testing.T) {
			gpu := openContext(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
			q, err := New(gpu)
			require.NoError(t, err)
			x, err := platform.Alloc[int32](gpu, 1)
			require.NoError(t, err)
			qs := q.s.streams.first()
			stream := &balkingStream{Stream: qs.native, takes: c.takes, err: c.err, saw: []hal.Verb{}}
			qs.native = stream
			require.NoError(t, awaitAsRoundTrip(t, q, command.Fill(x, 1)))

			q.s.mu.Lock()
			stream.saw = nil
			q.s.unlock()
			require.ErrorIs(t, awaitAsRoundTrip(t, q, command.Fill(x, 2)), c.want)
			assert.Equal(t, []hal.Verb{hal.VerbFill, hal.VerbSignal}, stream.saw)
			if c.want == nil {
				got, err := Download(t.Context(), q, x)
				require.NoError(t, err)
				assert.Equal(t, []int32{2}, got)
			}
		})
	}
}

func TestNoRequestIsPutBehindARoundTripThatMayPoll(t *testing.T) {
	r, release := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{}).Platform())
	defer release()
	q := r.queue("q", OutOfOrder())
	x, err := platform.Alloc[int32](r.gpu, 1)
	require.NoError(t, err)
	require.NoError(t, awaitAsRoundTrip(t, q, command.Fill(x, 1)))
	r.enqueue(q, r.launch())
	for range 1000 {
		defer q.s.crowd.leave(q.s.crowd.enter())
	}
	var request []*command.Command
	for range 3 * maxDeviceStreams {
		request = append(request, command.Fill(x, 2))
	}
	ctx, cancel := context.WithTimeout(r.ctx, 10*time.Second)
	defer cancel()
	require.NoError(t, q.Run(ctx, request...))
}
