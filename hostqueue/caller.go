package hostqueue

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/sys/goroutine"
)

// HostFuncContext returns the context of the host function that the calling goroutine is running, and reports whether
// there is one. It is for code that waits but is given no context, such as package hip: with this one, a wait that could
// never end returns [ErrDeadlock]. A goroutine that a host function has started does not count as running it.
func HostFuncContext() (context.Context, bool) {
	if task := runningFunctions.current(); task != nil {
		return cmp.Or(task.successor, task), true
	}
	return context.Background(), false
}

var runningFunctions = functionTable{byGoroutine: map[goroutine.ID]*hostTask{}}

// functionTable knows which goroutines are in the user's code. Most have a slot, and only those whose slot was taken are in the map.
type functionTable struct {
	slots [251]atomic.Pointer[hostTask] // a prime, since IDs may be addresses

	count       atomic.Int64 // of byGoroutine, which spares a lookup the lock while it is empty
	mu          sync.Mutex
	byGoroutine map[goroutine.ID]*hostTask
}

func (f *functionTable) slotOf(id goroutine.ID) *atomic.Pointer[hostTask] {
	return &f.slots[id%goroutine.ID(len(f.slots))]
}

func (f *functionTable) enter(t *hostTask) {
	if t.goroutine = goroutine.Current(); f.slotOf(t.goroutine).CompareAndSwap(nil, t) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byGoroutine[t.goroutine] = t
	f.count.Add(1)
}

func (f *functionTable) leave(t *hostTask) {
	if f.slotOf(t.goroutine).CompareAndSwap(t, nil) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byGoroutine, t.goroutine)
	f.count.Add(-1)
}

func (f *functionTable) current() *hostTask {
	id := goroutine.Current()
	if t := f.slotOf(id).Load(); t != nil && t.goroutine == id {
		return t
	}
	if f.count.Load() == 0 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byGoroutine[id]
}
