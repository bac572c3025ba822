// Package staging moves bytes between a device and memory that it cannot reach, through pinned memory.
//
// A small transfer borrows a piece of a slab and stays an ordinary operation of its queue. A large one is cut
// into chunks, which several goroutines copy at once, each on its own stream: one core cannot feed the bus.
package staging

import (
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/core/mempool"
	"github.com/gpuq-go/gpuq/internal/core/streampool"
	"github.com/gpuq-go/gpuq/internal/hal"
)

const (
	// MaxPiece is the size of the largest piece.
	MaxPiece = 1 << 20

	minPiece = 1 << 12
	classes  = 5 // pieces of 4, 16, 64, 256 and 1024 KiB
	maxSlabs = 3 // of chunkSize, for each class

	// A large transfer uses up to maxWorkers goroutines, each with two chunks. Four fifths of their time is copying.
	// To an H100 this gives 37 GB/s, where chunks of 1 MiB give 33 (30 on 8 cores, 34 on 16), chunks of 512 KiB 22,
	// and stores that bypass the caches 34.
	chunkSize  = 2 << 20
	maxWorkers = 12
	// maxFiles is how many transfers of files may have two chunks of their own.
	maxFiles = 4
)

// Stager serves one device. It pins at most 30 MiB for pieces, 48 MiB for chunks, and 16 MiB more for files.
type Stager struct {
	info    *hal.Info
	streams *streampool.Pool
	memory  *mempool.Pool
	workers chan struct{} // a token for each goroutine of a Transfer
	files   chan struct{} // a token for each Stream that holds chunks

	withMemory func(call func() error) error

	restocking atomic.Bool

	shelves [shelves]shelf

	mu    sync.Mutex // taken before a shelf's
	slabs [classes][]mempool.Block
	open  bool
}

// New returns a stager that keeps no memory until Open. It pins chunks through withMemory, which repeats a call that
// runs out of memory after giving cached memory back.
func New(device hal.Device, streams *streampool.Pool, withMemory func(call func() error) error) *Stager {
	return &Stager{
		info:    device.Info(),
		streams: streams,
		memory:  mempool.New(device, hal.PinnedMemory),
		workers: make(chan struct{}, maxWorkers),
		files:   make(chan struct{}, maxFiles),

		withMemory: withMemory,
	}
}

// Open makes the stager keep its memory between transfers.
func (s *Stager) Open() {
	s.memory.SetLimit(2 * maxWorkers * chunkSize)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = true
}

// Drain frees the stager's memory. No piece may be on loan.
func (s *Stager) Drain() error {
	s.memory.SetLimit(0)
	s.mu.Lock()
	for class, slabs := range s.slabs {
		for _, slab := range slabs {
			s.memory.Put(slab)
		}
		s.slabs[class] = nil
	}
	for i := range s.shelves {
		s.shelves[i].empty()
	}
	s.open = false
	s.mu.Unlock()
	return s.memory.Trim()
}

// Trim frees the chunks that no transfer is using.
func (s *Stager) Trim() error { return s.memory.Trim() }

// PeakBytes returns the most memory that the stager has had in use.
func (s *Stager) PeakBytes() uint64 { return s.memory.Stats().Peak }

// pinChunk may wait for running kernels, if memory is short.
func (s *Stager) pinChunk() (block mempool.Block, err error) {
	err = s.withMemory(func() error {
		block, err = s.memory.Get(chunkSize)
		return err
	})
	return block, err
}
