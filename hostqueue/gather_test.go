package hostqueue

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/platform"
)

// recordingStream describes each submission. "8L M9" is eight launches, and then the marker of the ninth command.
type recordingStream struct {
	hal.Stream
	submissions []string
	onSubmit    func()
}

func (s *recordingStream) Submit(ops []hal.Op) (int, error) {
	letters := map[hal.Verb]string{hal.VerbLaunch: "L", hal.VerbCopy: "C", hal.VerbFill: "F", hal.VerbWait: "W"}
	var words []string
	for i, run := 0, 1; i < len(ops); i++ {
		switch verb := ops[i].Verb; {
		case verb == hal.VerbSignal:
			words = append(words, fmt.Sprint("M", ops[i].Point))
		case i+1 < len(ops) && ops[i+1].Verb == verb:
			run++
		default:
			words, run = append(words, fmt.Sprint(run, letters[verb])), 1
		}
	}
	s.submissions = append(s.submissions, strings.Join(words, " "))
	if s.onSubmit != nil {
		s.onSubmit()
	}
	return s.Stream.Submit(ops)
}

// batchRig drives one queue with a clock of its own, and plays its flusher. No kernel ends before the test does.
type batchRig struct {
	*kernelRig
	q      *Queue
	stream *recordingStream
	now    time.Duration
	last   *event.Event
}

func newBatchRig(t *testing.T, opts ...Option) *batchRig {
	return newBatchRigWith(t, 2, opts...)
}

func newBatchRigWith(t *testing.T, processors int, opts ...Option) *batchRig {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
	kernels, _ := newHeldRig(t, fakegpu.New("fake", fakegpu.Options{Depth: 4096}).Platform())
	r := &batchRig{kernelRig: kernels, q: withoutFlusher(kernels.queue("q", opts...)), now: time.Hour}
	r.q.s.gather.clock = func() time.Duration { return r.now }
	qs := r.q.s.streams.first()
	r.stream = &recordingStream{Stream: qs.native}
	qs.native = r.stream
	return r
}

// after enqueues a command once gap has passed.
func (r *batchRig) after(gap time.Duration, c *command.Command) {
	r.now += gap
	r.last = r.enqueue(r.q, c)
}

func (r *batchRig) launches(count int, gap time.Duration) {
	for range count {
		r.after(gap, r.launch())
	}
}

// loop enqueues launches back to back, whose grids repeat with a period.
func (r *batchRig) loop(count, period int) {
	for i := range count {
		r.after(time.Microsecond, command.Launch(r.kernel, command.Grid(command.Dim(1+i%period), command.Dim(1))))
	}
}

func (r *batchRig) flusherComesAfter(gap time.Duration) {
	r.now += gap
	r.q.s.flushIfDue(r.now)
	withoutFlusher(r.q) // a queue that was left to its watchers would call the real one
}

// submitted asserts what has been submitted since the last call.
func (r *batchRig) submitted(want ...string) {
	r.Helper()
	r.q.s.mu.Lock()
	defer r.q.s.mu.Unlock()
	assert.Equal(r, want, r.stream.submissions)
	r.stream.submissions = nil
}

func TestABurstRampsUpToFullBatches(t *testing.T) {
	r := newBatchRig(t)
	r.launches(300, time.Microsecond)
	r.submitted("1L", "8L", "16L", "32L", "39L M96", "96L M192", "96L M288")
	require.NoError(t, r.q.Flush())
	r.submitted("12L")
}

func TestALoopIsCutIntoBatchesOfOneShape(t *testing.T) {
	r := newBatchRig(t)
	r.loop(400, 7)
	r.submitted("1L", "8L", "16L", "32L", "42L M99", "98L M197", "98L M295", "98L M393")
}

func TestLaunchesThatNeverRepeatFillTheLargestBatch(t *testing.T) {
	r := newBatchRig(t)
	r.loop(600, 600)
	r.submitted("1L", "8L", "16L", "32L", "199L M256", "256L M512")
}

func TestLaunchesWithPausesGoOutAtOnce(t *testing.T) {
	r := newBatchRig(t)
	r.launches(3, backToBack)
	r.submitted("1L", "M1 1L", "M2 1L")
	r.launches(3, backToBack-1)
	r.submitted()
}

func TestAfterALongBurstTheFirstLaunchIsGatheredToo(t *testing.T) {
	for length, want := range map[int][]string{firstRamp - 1: {"1L"}, firstRamp: nil} {
		r := newBatchRig(t)
		r.launches(length, time.Microsecond)
		r.flusherComesAfter(2 * backToBack)
		r.submitted("1L", fmt.Sprintf("%dL M%d", length-1, length))
		r.launches(1, time.Microsecond)
		r.submitted(want...)
	}
}

func TestABurstWhoseEndWasAwaitedIsGatheredWholeWhenItComesAgain(t *testing.T) {
	r := newBatchRig(t)
	for range 2 {
		r.launches(12, time.Microsecond)
		r.last.Status()
	}
	r.submitted("1L", "8L", "3L M12", "12L M24")
	r.launches(30, time.Microsecond)
	r.submitted("24L")
}

func TestEveryObservationSubmitsWhatIsGathered(t *testing.T) {
	for name, observe := range map[string]func(*batchRig){
		"Status":   func(r *batchRig) { r.last.Status() },
		"Done":     func(r *batchRig) { r.last.Done() },
		"OnStatus": func(r *batchRig) { r.last.OnStatus(event.Complete, func(event.Status, error) {}) },
		"Idle":     func(r *batchRig) { require.NoError(r, second(r.q.Idle())) },
		"a wait of another queue": func(r *batchRig) {
			r.enqueue(withoutFlusher(r.queue("other")), r.launch().After(r.last))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newBatchRig(t)
			r.launches(5, time.Microsecond)
			r.submitted("1L")
			observe(r)
			r.submitted("4L M5")
		})
	}
}

func TestAMarkerGoesRightBehindTheCommandThatIsObserved(t *testing.T) {
	r := newBatchRig(t)
	r.launches(3, time.Microsecond)
	third := r.last
	r.launches(4, time.Microsecond)
	third.Status()
	r.submitted("1L", "2L M3 4L")
	third.Status()
	r.submitted()
}

func TestARoundTripHasItsMarkerInTheSameSubmission(t *testing.T) {
	r := newBatchRig(t)
	for range 3 {
		r.launches(1, time.Microsecond)
		r.last.Status()
	}
	r.submitted("1L", "M1", "1L M2", "1L M3")
	r.launches(3, time.Microsecond)
	r.submitted("1L M4")
}

func TestTheFlusherSubmitsABurstThatHasStopped(t *testing.T) {
	r := newBatchRig(t)
	r.launches(4, time.Microsecond)
	r.flusherComesAfter(backToBack)
	r.submitted("1L")
	r.flusherComesAfter(1)
	r.submitted("3L M4")
}

func TestASlowBurstIsGatheredForABoundedTime(t *testing.T) {
	r := newBatchRig(t)
	r.launches(57, time.Microsecond)
	r.submitted("1L", "8L", "16L", "32L")
	r.launches(27, 15*time.Microsecond)
	r.flusherComesAfter(10 * time.Microsecond)
	r.submitted()
	r.flusherComesAfter(1)
	r.submitted("27L M84")
}

func TestShortTransfersAreGatheredAndALongOneTakesAllAlong(t *testing.T) {
	r := newBatchRig(t)
	short, err := platform.Alloc[byte](r.gpu, 256)
	require.NoError(t, err)
	long, err := platform.Alloc[byte](r.gpu, 1<<20)
	require.NoError(t, err)
	r.launches(4, time.Microsecond)
	r.after(time.Microsecond, command.Fill(short, 1))
	r.after(time.Microsecond, command.Copy(short.Slice(0, 128), short.Slice(128, 256)))
	r.after(time.Microsecond, r.launch().Timed())
	r.submitted("1L")
	r.after(time.Microsecond, command.Copy(long.Slice(0, 1<<19), long.Slice(1<<19, 1<<20)))
	r.submitted("3L 1F 1C 1L M7 1C M8")
}

func TestWithOneProcessorGatheringStopsOnceItHasDelayedWork(t *testing.T) {
	r := newBatchRigWith(t, 1)
	r.launches(3, time.Microsecond)
	r.flusherComesAfter(time.Microsecond) // the enqueuer has given up the processor
	r.submitted("1L", "2L M3")
	r.launches(3, time.Microsecond)
	r.flusherComesAfter(10 * tick) // it has been preempted
	r.submitted("1L", "2L M6")
	r.launches(3, time.Microsecond)
	r.submitted("1L", "1L", "1L")
}

func TestWithOneProcessorGatheringStopsIfTheNextEnqueueFindsWorkDelayed(t *testing.T) {
	r := newBatchRigWith(t, 1)
	long, err := platform.Alloc[byte](r.gpu, 1<<20)
	require.NoError(t, err)
	r.launches(2, time.Microsecond)
	r.after(5*tick, command.Copy(long.Slice(0, 1<<19), long.Slice(1<<19, 1<<20)))
	r.submitted("1L", "1L M2 1C M3")
	r.launches(3, time.Microsecond)
	r.submitted("1L", "1L", "1L")
}

func TestWithOneProcessorASlowDriverDoesNotStopGathering(t *testing.T) {
	r := newBatchRigWith(t, 1)
	r.stream.onSubmit = func() { r.now += 5 * tick }
	r.launches(300, time.Microsecond)
	require.NoError(t, r.q.Flush())
	r.submitted("1L", "8L", "16L", "32L", "39L M96", "96L M192", "96L M288", "12L")
	r.launches(8, time.Microsecond)
	require.NoError(t, r.q.Flush())
	r.submitted("M300 1L", "7L")
}

func TestWithOneProcessorOnlyDelaysThatRecurStopGatheringForLong(t *testing.T) {
	r := newBatchRigWith(t, 1)
	// burstThen reports whether a burst was gathered. The flusher comes after the delay.
	burstThen := func(delay time.Duration) bool {
		r.launches(3, time.Microsecond)
		gathered := r.q.s.gather.isGathering()
		r.flusherComesAfter(delay)
		r.now += tick
		return gathered
	}
	delayedAmong := func(bursts int) (delayed []int) {
		for i := range bursts {
			if burstThen(10 * tick) {
				delayed = append(delayed, i)
			}
		}
		return delayed
	}
	assert.Equal(t, []int{0, 4, 20, 84, 148}, delayedAmong(212))
	for i := range maxShun {
		require.True(t, burstThen(time.Microsecond), "burst %d", i)
	}
	assert.Equal(t, []int{0, 4}, delayedAmong(5), "the earlier delays are forgotten")
}
