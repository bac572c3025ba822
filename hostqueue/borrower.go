package hostqueue

import (
	"sync"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// borrower is a goroutine that runs the functions of a series of loans.
type borrower struct {
	first, last *loan // the last is the one whose function runs now, or has just returned
	legs        int32 // that have run, up to longSeries
}

// run returns the result of the last function.
func (b *borrower) run(lender hal.Lender) error {
	return lender.Lend(func(native hal.Native) error {
		for ahead := b.first.ahead; ; {
			if err := b.last.library.Call(b.last, native); err != nil || ahead == nil {
				return err
			}
			next := ahead.runLeg(lender)
			if next == nil {
				return nil
			}
			b.last, b.first.successor, b.legs = next, &next.hostTask, min(b.legs+1, longSeries)
		}
	})
}

// lockAsBorrower spins for as long as it takes to lower or record all legs. A borrower is bound to its thread, so two threads would
// have to wake to bring it back from a sleep.
func (s *scheduler) lockAsBorrower(mu *sync.Mutex) {
	if s.maySpinFreely() {
		spinwait.LockWithin(mu, 500*time.Microsecond)
	} else {
		spinwait.Lock(mu)
	}
}
