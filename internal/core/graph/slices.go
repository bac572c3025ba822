package graph

import (
	"fmt"
	"slices"

	"github.com/tidwall/btree"

	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
)

const (
	// maxStaging bounds the pinned memory through which a plan's small transfers go. The rest become host steps.
	maxStaging = 16 << 20
	// minStagingBlock keeps a graph of many small transfers from pinning memory for each.
	minStagingBlock = 64 << 10
	stagingAlign    = 256
)

var errUnpinned = fmt.Errorf("a slice of the graph lies in pinned memory that is %w", hal.ErrClosed)

// hostSlices is what a plan knows of the slices that its transfers use.
type hostSlices struct {
	pins     []*resource.Buffer // that hold the pinned ones; each replay takes a reference
	pageable [][]byte
	filled   btree.Map[uint64, uint64] // the start of each disjoint range that a transfer so far fills, by its end

	staged uint64
	room   hal.Region // the rest of the last block of staging memory
}

// UseSlice implements cmdstate.Recording.
func (p *plan) UseSlice(host []byte, fills bool) resource.Pin {
	s := &p.slices
	pin := resource.FindPin(host, p.target.Device)
	if b := pin.Buffer; b != nil {
		if !slices.Contains(s.pins, b) {
			s.pins = append(s.pins, b)
		}
		b.Release()
	} else if !pin.Aliased {
		s.pageable = append(s.pageable, host)
	}
	// Only CUDA and ROCr read pinned memory in stream order. Everything else is read when the segment is submitted.
	readEarly := pin.Region.Memory == nil || p.target.Device.Info.HostAccess == hal.HostEager
	start := hal.Slice(host).Address()
	if end := start + uint64(len(host)); fills {
		s.noteFilled(start, end)
	} else if _, _, overlaps := s.firstFilled(start, end); overlaps && readEarly {
		pin.Aliased = true
	}
	return pin
}

func (s *hostSlices) firstFilled(start, end uint64) (from, to uint64, found bool) {
	s.filled.Ascend(start+1, func(key, value uint64) bool {
		from, to, found = value, key, value < end
		return false
	})
	return from, to, found
}

func (s *hostSlices) noteFilled(start, end uint64) {
	for from, to, found := s.firstFilled(start, end); found; from, to, found = s.firstFilled(start, end) {
		s.filled.Delete(to)
		start, end = min(start, from), max(end, to)
	}
	s.filled.Set(end, start)
}

// pinnedSince reports whether an ordinary slice has been registered after the plan was made. Earlier work on the device
// may then write to it, so it cannot be read ahead of that work.
func (s *hostSlices) pinnedSince(d *resource.Device) bool {
	for _, host := range s.pageable {
		pin := resource.FindPin(host, d)
		if pin.Buffer != nil {
			pin.Buffer.Release()
		}
		if pin.Buffer != nil || pin.Aliased {
			return true
		}
	}
	return false
}

// Stage implements cmdstate.Recording.
func (p *plan) Stage(size uint64) (hal.Region, bool) {
	s := &p.slices
	if size > staging.MaxPiece {
		return hal.Region{}, false
	}
	size = (size + stagingAlign - 1) / stagingAlign * stagingAlign
	if size > s.room.Size {
		blockSize := max(size, minStagingBlock)
		if s.staged+blockSize > maxStaging {
			return hal.Region{}, false
		}
		block, err := p.allocate(blockSize, hal.PinnedMemory)
		if err != nil {
			return hal.Region{}, false // a host step needs no memory of the graph's
		}
		s.room, _ = block.Buffer.Resident(p.target.Slot, true)
		s.staged += blockSize
		if _, plain := s.room.Memory.(hal.Slice); plain { // another device of the context has pinned it, and this one cannot
			s.room, s.staged = hal.Region{}, maxStaging
			return hal.Region{}, false
		}
	}
	piece := s.room.Sub(0, size)
	s.room = s.room.Sub(size, s.room.Size-size)
	return piece, true
}
