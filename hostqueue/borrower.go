package hostqueue

import (
	"runtime"
	"time"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// Go preempts a goroutine that has run for 10 ms. One that is locked to its thread, as a borrower is, then has that thread put
// to sleep and woken again, and may lose its core. So a long series gives up the thread's lock and yields before that.
const (
	yieldEvery    = 6 * time.Millisecond
	legsPerSample = 64 // of the clock
)

// borrower is a goroutine that runs the functions of a series of loans.
type borrower struct {
	first, last *loan // the last is the one whose function runs now, or has just returned
	legs        int32 // that have run
}

// run returns the result of the last function.
func (b *borrower) run(lender hal.Lender) error {
	for {
		pauses := false
		err := lender.Lend(func(native hal.Native) (err error) {
			pauses, err = b.runUntilPause(lender, native)
			return err
		})
		if !pauses {
			return err
		}
		runtime.Gosched()
	}
}

// runUntilPause reports true if the last loan's function is still to be called.
func (b *borrower) runUntilPause(lender hal.Lender, native hal.Native) (pauses bool, err error) {
	ahead, since := b.first.ahead, spinwait.Now()
	for {
		if err := b.last.library.Call(b.last, native); err != nil || ahead == nil {
			return false, err
		}
		next := ahead.runLeg(lender)
		if next == nil {
			return false, nil
		}
		b.last, b.first.successor = next, &next.hostTask
		if b.legs++; b.legs%legsPerSample == 0 && spinwait.Now()-since > yieldEvery {
			return true, nil
		}
	}
}
