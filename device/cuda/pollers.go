package cuda

import (
	"math"
	"sync"
	"sync/atomic"
)

// pollers are the streams whose unfinished work may be polling memory, as a persistent kernel or a collective does.
//
// Such work could see in which order another stream's commands take effect. It may also hold every multiprocessor until a
// copy brings it a flag. So while there is any, other streams keep their order, and leave copies to the copy engines.
type pollers struct {
	count   atomic.Int32
	mu      sync.Mutex
	streams map[*stream]struct{}
}

// unsignaled is a stream's pollsUntil while no Signal follows its last such work.
const unsignaled = math.MaxUint64

// notePolling is called before work that may poll is put on the stream.
func (s *stream) notePolling() {
	if s.pollsUntil.Load() == unsignaled || s.pollsUntil.Swap(unsignaled) != 0 {
		return
	}
	p := &s.device.pollers
	p.mu.Lock()
	defer p.mu.Unlock()
	p.streams[s] = struct{}{}
	p.count.Store(int32(len(p.streams)))
}

// endPollingAt gives the work that may poll the Signal that ends it, if it has none yet.
func (s *stream) endPollingAt(point uint64) {
	if s.pollsUntil.Load() == unsignaled && !s.lent {
		s.pollsUntil.Store(point)
	}
}

// anyBeside reports whether a stream other than s may be polling. It forgets those whose work has ended.
func (p *pollers) anyBeside(s *stream) bool {
	if p.count.Load() == 0 {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for other := range p.streams {
		if until := other.pollsUntil.Load(); other.knownReached() >= until && other.pollsUntil.CompareAndSwap(until, 0) {
			delete(p.streams, other)
			p.count.Store(int32(len(p.streams)))
		} else if other != s {
			return true
		}
	}
	return false
}

func (p *pollers) remove(s *stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.streams, s)
	p.count.Store(int32(len(p.streams)))
}
