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

// functionTable knows which goroutines are in the user's code.
type functionTable struct {
	count       atomic.Int64 // spares a lookup the lock while there are none
	mu          sync.Mutex
	byGoroutine map[goroutine.ID]*hostTask
}

func (f *functionTable) enter(t *hostTask) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byGoroutine[goroutine.Current()] = t
	f.count.Add(1)
}

func (f *functionTable) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byGoroutine, goroutine.Current())
	f.count.Add(-1)
}

func (f *functionTable) current() *hostTask {
	if f.count.Load() == 0 {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.byGoroutine[goroutine.Current()]
}
