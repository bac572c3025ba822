package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

// loneFailures are the calls of a lone launch's series, and whether the launch is on the stream if that call fails.
var loneFailures = map[string]bool{patch: false, replay: false, writeValue: true}

// repeatRoundTrips gives a lone launch its graph, also after an eviction.
func (r *rig) repeatRoundTrips() {
	for range comesBack + missesAfterEviction {
		r.run(r.steps(1, 1)...)
	}
	require.Equal(r, 1, r.during(replay, func() { r.run(r.steps(1, 1)...) }))
}

func TestARoundTripRunsOnceWhicheverCallFails(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		for call, launched := range loneFailures {
			r.repeatRoundTrips()
			r.Fail(call, 1, unknownError)
			singly := r.during("cuLaunchKernel", func() { r.run(r.steps(1, 1)...) })
			assert.Equal(r, launched, singly == 0, call)
		}
	})
}

func TestALaunchBetweenLibrariesRunsOnceWhicheverCallFails(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		lender := r.stream.(hal.Lender)
		for call, launched := range loneFailures {
			r.repeatRoundTrips()
			ops, taken := []hal.Op{{Verb: hal.VerbLibrary}, r.steps(1, 1)[0], r.signal()}, 0
			require.NoError(r, lender.Lend(func(hal.Native) (err error) {
				r.Fail(call, 1, unknownError)
				taken, err = lender.Relend(ops)
				return err
			}))
			require.Equal(r, launched, taken == 2, call)
			r.run(ops[taken:]...)
			assert.False(r, r.device.pollers.anyBeside(nil), "the stream is no longer lent")
		}
	})
}

func TestALoneLaunchsSignalForStreamsIsAnEvent(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.repeatRoundTrips()
		assert.Zero(r, r.during(writeValue, func() { r.submit(r.steps(1, 1)[0], r.forStreams()) }))
		r.run()
	})
}
