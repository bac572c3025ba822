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
func Lock(mu *sync.Mutex) { LockWithin(mu, 20*time.Microsecond) }

// LockWithin is Lock that spins for as long as budget.
func LockWithin(mu *sync.Mutex, budget time.Duration) {
	if !mu.TryLock() && !Spin(budget, budget, mu.TryLock) {
		mu.Lock()
	}
}

// Rouse has an idle thread look for goroutines to run, for the next 50 µs or so. Whoever makes a goroutine runnable meanwhile is
// spared the system call that wakes one, which takes about 2 µs in a virtual machine. Go's scheduler keeps a thread looking for as
// long as a goroutine is queued, so an empty one does it. That also frees the goroutine that the caller has started last, which
// other threads would leave to the caller's processor for as long.
func Rouse() { go func() {}() }

// IsClosed polls a channel on which nothing is sent. A nil one is never closed.
func IsClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
