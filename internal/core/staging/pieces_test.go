package staging

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
)

func TestEveryQueueReachesEveryPiece(t *testing.T) {
	const count = 3 * shelves
	s := &Stager{open: true}
	for i := range uint64(count) {
		s.Return(i/2, hal.Region{Offset: i * minPiece, Size: minPiece})
	}
	_, ok := s.Borrow(7, minPiece+1)
	assert.False(t, ok, "all are too small")

	offsets := map[uint64]bool{}
	for range count {
		assert.False(t, s.wants(0))
		piece, ok := s.Borrow(7, 1)
		require.True(t, ok)
		offsets[piece.Offset] = true
	}
	assert.Len(t, offsets, count)
	_, ok = s.Borrow(7, 1)
	assert.False(t, ok)
	assert.True(t, s.wants(0))
}
