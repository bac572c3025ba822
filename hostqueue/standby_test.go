package hostqueue

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoanThatIsHandedOverIsTakenOnce(t *testing.T) {
	var b standby
	var taken atomic.Int64
	var stop atomic.Bool
	var borrowers sync.WaitGroup
	for range 2 {
		borrowers.Go(func() {
			for !stop.Load() {
				if b.await() != nil {
					taken.Add(1)
				}
				runtime.Gosched()
			}
		})
	}
	const loans = 20
	for range loans {
		for !b.handOver(new(loan)) {
			runtime.Gosched()
		}
	}
	stop.Store(true)
	borrowers.Wait()
	assert.EqualValues(t, loans, taken.Load())
	assert.False(t, b.handOver(new(loan)), "nobody waits any more")
}
