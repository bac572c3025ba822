package hip

import (
	"bytes"
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// gpuq sees a deadlock when a host function waits with the context that it was given. HIP's calls take none, so
// the context is found by the calling goroutine. That costs microseconds, and only while some callback runs.
var callbacks struct {
	count       atomic.Int64
	byGoroutine sync.Map // of *runningCallback
}

type runningCallback struct {
	ctx      context.Context
	returned sync.WaitGroup
}

// runAsCallback calls fn unless ctx has ended: a reset that came first keeps no memory for it.
func runAsCallback(ctx context.Context, fn func()) error {
	id, running := goroutineID(), &runningCallback{ctx: context.WithoutCancel(ctx)} // after a reset it may use the device anew
	running.returned.Add(1)
	defer running.returned.Done()
	callbacks.byGoroutine.Store(id, running)
	callbacks.count.Add(1)
	defer callbacks.count.Add(-1)
	defer callbacks.byGoroutine.Delete(id)
	if err := ctx.Err(); err != nil {
		return err
	}
	fn()
	return nil
}

// afterRunningCallbacks releases holds, at once if no callback is running.
func afterRunningCallbacks(holds ...hold) {
	var running []*runningCallback
	for _, found := range callbacks.byGoroutine.Range {
		running = append(running, found.(*runningCallback))
	}
	finish := func() {
		for _, callback := range running {
			callback.returned.Wait()
		}
		for _, h := range holds {
			h.release()
		}
	}
	if len(running) > 0 {
		go finish()
	} else {
		finish()
	}
}

// callerContext returns the context to wait with.
func callerContext() (ctx context.Context, inCallback bool) {
	if callbacks.count.Load() > 0 {
		if found, ok := callbacks.byGoroutine.Load(goroutineID()); ok {
			return found.(*runningCallback).ctx, true
		}
	}
	return context.Background(), false
}

// goroutineID returns the number in a stack trace's first line, "goroutine 7 [running]:".
func goroutineID() string {
	trace := make([]byte, 40)
	id, _, _ := bytes.Cut(bytes.TrimPrefix(trace[:runtime.Stack(trace, false)], []byte("goroutine ")), []byte(" "))
	return string(id)
}
