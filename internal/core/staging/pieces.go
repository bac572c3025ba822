package staging

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// Free pieces lie on several shelves, so that a server's queues do not all meet at one lock. A borrower returns pieces to its
// own shelf, and looks there first.
const shelves = 64

type shelf struct {
	_       cpu.CacheLinePad
	mu      sync.Mutex
	stocked atomic.Uint32 // a bit for each class of which it has a piece, so that a search need not take the lock
	free    [classes][]hal.Region
}

func (s *shelf) has(class int) bool { return s.stocked.Load()>>class&1 != 0 }

func (s *shelf) take(class int) (piece hal.Region, ok bool) {
	if !s.has(class) {
		return piece, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.free[class]) - 1
	if last < 0 {
		return piece, false
	}
	if piece, s.free[class] = s.free[class][last], s.free[class][:last]; last == 0 {
		s.stocked.And(^(1 << class))
	}
	return piece, true
}

func (s *shelf) put(piece hal.Region) {
	class := classOf(piece.Size)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free[class] = append(s.free[class], piece); len(s.free[class]) == 1 {
		s.stocked.Or(1 << class)
	}
}

func (s *shelf) empty() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = [classes][]hal.Region{}
	s.stocked.Store(0)
}

func classOf(size uint64) int { return (bits.Len64((size-1)/minPiece) + 1) / 2 }

// Borrow returns a piece of at least size bytes, if one is free. It never blocks. Borrower is any number that stands for
// a queue and a direction.
func (s *Stager) Borrow(borrower, size uint64) (hal.Region, bool) {
	if size > MaxPiece {
		return hal.Region{}, false
	}
	for i := range uint64(shelves) {
		if piece, ok := s.shelves[(borrower+i)%shelves].take(classOf(size)); ok {
			return piece, true
		}
	}
	return hal.Region{}, false
}

// Return takes back a piece as Borrow gave it.
func (s *Stager) Return(borrower uint64, piece hal.Region) { s.shelves[borrower%shelves].put(piece) }

// RestockSoon is Restock for a caller that must not block.
func (s *Stager) RestockSoon(size uint64) {
	if s.wants(classOf(size)) && s.restocking.CompareAndSwap(false, true) {
		go func() {
			defer s.restocking.Store(false)
			s.Restock(size)
		}()
	}
}

func (s *Stager) wants(class int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lacks(class)
}

// lacks needs s.mu.
func (s *Stager) lacks(class int) bool {
	for i := range s.shelves {
		if s.shelves[i].has(class) {
			return false
		}
	}
	return s.open && len(s.slabs[class]) < maxSlabs
}

// Restock pins another slab of pieces for size, if none is free and the bound allows. It may block, so it is called by a
// transfer that has taken the host's route for want of a piece.
func (s *Stager) Restock(size uint64) {
	if size == 0 || size > MaxPiece || s.info.HostAccess != hal.HostStaged {
		return
	}
	class := classOf(size)
	if !s.wants(class) {
		return
	}
	slab, err := s.memory.Get(chunkSize)
	if err != nil {
		return // transfers then go through chunks, and report the shortage if it lasts
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lacks(class) {
		s.memory.Put(slab)
		return
	}
	s.slabs[class] = append(s.slabs[class], slab)
	for offset, step := uint64(0), uint64(minPiece)<<(2*class); offset < chunkSize; offset += step {
		s.Return(offset/step, hal.Region{Memory: slab.Memory, Offset: offset, Size: step})
	}
}
