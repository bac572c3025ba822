package resource

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/btree"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// pinned finds pinned, registered and managed buffers by address, so that copies can skip staging.
var pinned pinnedRanges

type pinnedRanges struct {
	mu    sync.RWMutex
	byEnd btree.Map[uint64, *pinnedRange] // the ranges are disjoint
	count atomic.Uint64                   // of those that were ever added
	live  atomic.Int64                    // those in byEnd, which spares a lookup the lock while there are none. It rises before count does
}

// PinCount changes before any range is pinned.
func PinCount() uint64 { return pinned.count.Load() }

type pinnedRange struct {
	start, end uint64
	buffer     *Buffer
	state      pinState
	gone       chan struct{} // made when unpinning begins, and closed when it has ended
}

type pinState uint8

const (
	pinning pinState = iota
	usable
	unpinning
)

func boundsOf(host []byte) (start, end uint64) {
	start = hal.Slice(host).Address()
	return start, start + uint64(len(host))
}

// overlapping returns the first range that host overlaps, or nil.
func (p *pinnedRanges) overlapping(host []byte) (found *pinnedRange) {
	start, end := boundsOf(host)
	p.byEnd.Ascend(start+1, func(_ uint64, r *pinnedRange) bool {
		if r.start < end {
			found = r
		}
		return false
	})
	return found
}

// reserve adds b's range, after waiting for any range in its way that is being unpinned.
func (p *pinnedRanges) reserve(b *Buffer) error {
	for {
		p.mu.Lock()
		other := p.overlapping(b.Host)
		if other == nil {
			start, end := boundsOf(b.Host)
			p.live.Add(1)
			p.count.Add(1)
			p.byEnd.Set(end, &pinnedRange{start: start, end: end, buffer: b})
			p.mu.Unlock()
			return nil
		}
		state, gone := other.state, other.gone
		p.mu.Unlock()
		if state != unpinning {
			return hal.Invalid("part of the range is already pinned or registered, or commands still use it as such")
		}
		<-gone
	}
}

// change calls edit with b's range, unless reserving that has failed.
func (p *pinnedRanges) change(b *Buffer, edit func(*pinnedRange)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if r := p.overlapping(b.Host); r != nil && r.buffer == b {
		edit(r)
	}
}

func (p *pinnedRanges) markUsable(b *Buffer) { p.change(b, func(r *pinnedRange) { r.state = usable }) }

func (p *pinnedRanges) markUnpinning(b *Buffer) {
	p.change(b, func(r *pinnedRange) { r.state, r.gone = unpinning, make(chan struct{}) })
}

func (p *pinnedRanges) remove(b *Buffer) {
	p.change(b, func(r *pinnedRange) {
		close(r.gone)
		p.byEnd.Delete(r.end)
		p.live.Add(-1)
	})
}

// Pin says what a device makes of a range of host memory.
type Pin struct {
	// Buffer, if set, holds the whole range and has been acquired.
	Buffer *Buffer
	// Region is the range as the device reaches it directly. It is zero if the device does not.
	Region hal.Region
	// Aliased says that the device may write to part of the range, although it cannot reach all of it.
	Aliased bool
	// Count is the [PinCount] for which this holds.
	Count uint64
}

// FindPin looks up a range that is not empty.
func FindPin(host []byte, d *Device) Pin {
	pin := Pin{Count: PinCount()}
	if pinned.live.Load() == 0 {
		return pin
	}
	pinned.mu.RLock()
	defer pinned.mu.RUnlock()
	r := pinned.overlapping(host)
	if r == nil {
		return pin
	}
	start, end := boundsOf(host)
	if r.state != usable || start < r.start || end > r.end || !r.buffer.Acquire() {
		pin.Aliased = true
		return pin
	}
	pin.Buffer = r.buffer
	if slot := slices.Index(r.buffer.Context.Devices, d); slot >= 0 {
		region := r.buffer.copies[slot].region
		if _, plain := region.Memory.(hal.Slice); !plain {
			pin.Region = region.Sub(start-r.start, end-start)
		}
	}
	return pin
}
