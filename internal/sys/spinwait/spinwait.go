// Package spinwait waits for spans that are too short for Go's timers, which round up to about a millisecond.
package spinwait

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gpuq-go/gpuq/internal/sys/hostclock"
)

var origin = hostclock.Now()

// Now is a cheap monotonic clock. It is always positive.
func Now() time.Duration { return hostclock.Since(origin) + time.Second }

var (
	spinners atomic.Int32
	procs    atomic.Int32 // GOMAXPROCS, which takes a scheduler lock to read
)

func init() { Procs() }

// Procs returns GOMAXPROCS, and brings the limit on spinning up to date with it.
func Procs() int {
	n := runtime.GOMAXPROCS(0)
	procs.Store(int32(n))
	return n
}

// Crowded reports whether so many goroutines are spinning that [Spin] would give up at once.
func Crowded() bool { return spinners.Load() >= maxSpinners() }

func maxSpinners() int32 { return max(1, procs.Load()*3/4) }

// Spin polls ready until it is true or budget has passed, and returns its last answer. It yields the processor
// at intervals of slice; yielding wakes an idle thread, which costs as much as a launch. So that spinning never
// starves useful work, it gives up at once if most processors are spinning already.
func Spin(budget, slice time.Duration, ready func() bool) bool {
	if ready() {
		return true
	}
	defer spinners.Add(-1)
	if spinners.Add(1) > maxSpinners() {
		return false
	}
	if procs.Load() == 1 {
		slice = 0
	}
	start := Now()
	for yielded := start; ; {
		for range 8 {
			if ready() {
				return true
			}
		}
		now := Now()
		if now-start >= budget {
			return false
		}
		if now-yielded >= slice {
			runtime.Gosched()
			yielded = Now()
		}
	}
}

// Lock takes a mutex that is held across calls of a driver. It spins briefly first, since such a call ends sooner than a sleeping
// goroutine wakes, and the holder would have to wake it.
func Lock(mu *sync.Mutex) {
	const slice = 20 * time.Microsecond
	if !mu.TryLock() && !Spin(slice, slice, mu.TryLock) {
		mu.Lock()
	}
}

// IsClosed polls a channel on which nothing is sent. A nil one is never closed.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
