package cuda

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

func TestSubmittersThatTakeTurnsKeepAStreamsOrder(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		for round := range 4 * comesBack {
			for range maxQueued {
				require.Equal(r, hal.HeldFull, r.stream.(hal.Sharer).Hold(append(r.steps(maxShared+1, 1), r.signal())))
			}
			switch round % 8 {
			case 5:
				r.Fail(replay, 2, int(outOfMemory))
			case 7:
				r.Fail(patch, 70, int(outOfMemory))
			}
			var submitters sync.WaitGroup
			for range 3 {
				submitters.Go(r.flush)
			}
			submitters.Wait()
			r.run()
		}
		turns := r.stream.(*stream).turns.Load()
		assert.Positive(r, turns[0].cache.clock)
		require.NoError(r, r.stream.Close())
		assert.Zero(r, r.device.cachedGraphs.Load())
	})
}

func TestASecondSubmitterPatchesWhileTheFirstIsInTheDriver(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		s := r.stream.(*stream)
		for range comesBack {
			for range maxQueued {
				require.Equal(r, hal.HeldFull, s.Hold(append(r.steps(maxShared+1, 1), r.signal())))
			}
			groups := slices.Clone(r.device.sharing.sealed)
			first := r.device.sharing.claim()
			require.Same(r, groups[0], first)
			second := r.device.sharing.claim()
			require.Same(r, groups[1], second)
			require.Nil(r, r.device.sharing.claim(), "there are two turns")
			first.mu.Unlock()
			require.NoError(r, second.launchLocked()) // it launches the first too, between its patches and its launch
			second.mu.Unlock()
			r.run()
		}
		for i := range s.turns.Load() {
			assert.Len(r, s.turns.Load()[i].cache.graphs, 1)
		}
	})
}
