package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

// holdRequest holds steps with the salts from first on.
func (r *rig) holdRequest(first uint32) {
	var ops []hal.Op
	for i := range uint32(minRepeated) {
		ops = append(ops, r.step(1, first+i))
	}
	require.NotEqual(r, hal.NotHeld, r.stream.(hal.Sharer).HoldRequest(append(ops, r.signal())))
}

func (r *rig) flush() {
	for r.device.Holding() {
		_, err := r.device.Flush()
		require.NoError(r, err)
	}
}

func (r *rig) serve(first uint32) {
	r.holdRequest(first)
	r.flush()
	require.NoError(r, r.stream.Wait(r.point))
	require.Equal(r, r.point, r.stream.Reached())
}

// onRepeater runs test once the stream has a graph for its request.
func onRepeater(t *testing.T, test func(*rig)) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		for range comesBack {
			r.serve(0)
		}
		test(r)
		r.run()
	})
}

func TestARepeatedRequestIsOneCallOfTheDriver(t *testing.T) {
	onRepeater(t, func(r *rig) {
		for name, want := range map[string]int{replay: 1, patch: 0, single: 0, writeValue: 0} {
			assert.Equal(r, want, r.during(name, func() { r.serve(0) }), name)
		}
		r.point += 5
		assert.Equal(r, 1, r.during(patch, func() { r.serve(0) }), "the signal has further to go")
	})
}

func TestRequestsThatKeepChangingGoBackToGroups(t *testing.T) {
	onRepeater(t, func(r *rig) {
		for i := range uint32(maxCredit/missCost + 1) {
			assert.Zero(r, r.during(writeValue, func() { r.serve(100 * (i + 1)) }))
		}
		for range groupedInDebt {
			require.Positive(r, r.during(writeValue, func() { r.serve(0) }))
		}
		assert.LessOrEqual(r, r.during(writeValue, func() {
			for range 20 {
				r.serve(0)
			}
		}), 1, "the stream's count of calls may be due")
	})
}

func TestARepeatOutlastsItsGraph(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"dropped": func(r *rig) { r.device.dropGraphs(nil) },
		"failing": func(r *rig) { r.Fail(replay, 1, int(outOfMemory)) },
	} {
		t.Run(name, func(t *testing.T) {
			onRepeater(t, func(r *rig) {
				r.holdRequest(0)
				spoil(r)
				r.Fail(single, 3, int(outOfMemory))
				_, err := r.device.Flush()
				require.ErrorIs(r, err, hal.ErrOutOfMemory)
				require.True(r, r.device.Holding())
				r.flush()
				require.NoError(r, r.stream.Wait(r.point))
				require.Equal(r, r.point, r.stream.Reached())
			})
		})
	}
}

func TestWhateverFollowsARepeatSendsItOn(t *testing.T) {
	onRepeater(t, func(r *rig) {
		r.holdRequest(0)
		r.run(r.steps(1, 1)...)

		r.holdRequest(0)
		r.holdRequest(0)
		require.NoError(r, r.stream.Wait(r.point))

		r.holdRequest(0)
		other := r.newStream()
		_, err := other.Submit([]hal.Op{{Verb: hal.VerbWait, Other: r.stream, Point: r.point}, r.steps(1, 1)[0], {Verb: hal.VerbSignal, Point: 1}})
		require.NoError(r, err)
		require.NoError(r, other.Wait(1))
		assert.Equal(r, r.point, r.stream.Reached())
	})
}
