package hostqueue

import (
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

// A program that calls a library in a loop tends to wait for the results and begin again. Waking a thread for the next loan
// takes as long as many calls, and the system then runs that thread on whichever core is free, where the library's data is cold
// and the core may be shared. So the borrower's goroutine spins for a moment when it has no more to do.

const (
	standbyFor = 500 * time.Microsecond // outlasts the waking of a watcher, and then of its waiter
	longSeries = 64                     // legs, after which the borrower's core is worth more than a watcher that is awake at once
)

// standby is where a queue's idle borrower waits. It holds nil, nobodyYet, or the loan that has been handed over.
type standby struct{ slot atomic.Pointer[loan] }

var nobodyYet = new(loan)

// handOver reports whether an idle borrower has taken l.
func (b *standby) handOver(l *loan) bool { return b.slot.CompareAndSwap(nobodyYet, l) }

// await returns the next loan, or nil if none comes soon or another goroutine waits already.
func (b *standby) await() eventstate.Task {
	if !b.slot.CompareAndSwap(nil, nobodyYet) {
		return nil
	}
	spinwait.Spin(standbyFor, standbyFor, func() bool { return b.slot.Load() != nobodyYet })
	if l := b.slot.Swap(nil); l != nobodyYet {
		return l
	}
	return nil
}

// afterLoans returns what a goroutine does when it has ended a series of so many legs, which has released next.
func (s *scheduler) afterLoans(legs int32, next eventstate.Task) eventstate.Task {
	if !s.maySpinFreely() {
		return next
	}
	switch task := next.(type) {
	case nil:
	case *loan: // somebody waits for it, or it could not be lowered ahead
		task.earlierLegs = min(legs+1, longSeries)
		return next
	case *watcher:
		if legs < longSeries {
			return next
		}
		eventstate.Start(next)
		spinwait.Rouse()
	default:
		return next
	}
	return s.standby.await()
}
