package fakegpu

import (
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// lentStreams maps the handle of each stream that is lent to the stream.
var (
	lentStreams sync.Map
	lastHandle  atomic.Uintptr
)

// Lend implements [hal.Lender].
func (s *stream) Lend(fn func(hal.Native) error) error {
	handle := lastHandle.Add(1)
	must(s.lentAs.Swap(handle) == 0, "a stream is lent twice")
	defer s.lentAs.CompareAndSwap(handle, 0) // a Relend may have ended this loan, and another have begun
	lentStreams.Store(handle, s)
	defer lentStreams.Delete(handle)
	return fn(hal.Native{Stream: handle})
}

// Relend implements [hal.Lender].
func (s *stream) Relend(ops []hal.Op) (int, error) {
	handle := s.lentAs.Swap(0)
	must(handle != 0 && ops[0].Verb == hal.VerbLibrary, "a stream is lent again without having been lent")
	n, err := s.Submit(ops)
	if n == len(ops) {
		s.lentAs.Store(handle)
	}
	return n, err
}

// Drain implements [hal.Lender].
func (s *stream) Drain() {
	drained := make(chan struct{})
	s.run([]hal.Op{{Guard: inTurn(func() { close(drained) })}})
	<-drained
}

// OnStream plays a library. It has work called in the turn of a lent stream, or at once if the handle is 0.
func OnStream(handle uintptr, work func()) {
	if handle == 0 {
		work()
		return
	}
	lent, _ := lentStreams.Load(handle)
	s := lent.(*stream)
	s.run([]hal.Op{{Guard: inTurn(func() {
		s.device.running.RLock()
		defer s.device.running.RUnlock()
		if s.device.lost.Load() == nil {
			work()
		}
	})}})
}

// inTurn is a guard that calls a function in place of an operation.
type inTurn func()

func (fn inTurn) Begin() bool {
	fn()
	return false
}

func (inTurn) Fail(error) {}
