package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

func TestEachLibraryFindsTheDevicesContext(t *testing.T) {
	t.Run("latest", func(t *testing.T) { checkContextsOfLibraries(t, false) })
	t.Run("streams need a context", func(t *testing.T) { checkContextsOfLibraries(t, true) })
}

func checkContextsOfLibraries(t *testing.T, needed bool) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.device.streamsNeedContext.Store(needed)
		other, err := get[uintptr](cu.primaryCtxRetain, 1)
		require.NoError(r, err)
		lender := r.stream.(hal.Lender)
		require.NoError(r, lender.Lend(func(native hal.Native) error {
			for round := range 3 * comesBack { // through single launches, and then graphs
				require.NoError(r, check(cu.ctxSetCurrent.Call(other))) // as cudaSetDevice does
				require.NotEqual(r, native.Context, r.Current())
				_, err := lender.Relend(append([]hal.Op{{Verb: hal.VerbLibrary}}, r.steps(round%3, 1)...))
				require.NoError(r, err)
				require.Equal(r, native.Context, r.Current())
				require.True(r, r.device.pollers.anyBeside(nil), "the next library may poll")
			}
			return nil
		}))
		assert.Positive(r, r.Count(replay))
		r.run(hal.Op{Verb: hal.VerbLibrary})
	})
}
