package resource

import (
	"fmt"
	"slices"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// hint is one call of [hal.Adviser.Advise], but for its range.
type hint struct {
	advice hal.Advice
	about  hal.Device // nil for the host
}

// Advise passes advice on v's range of a managed buffer to the driver that allocated it, if that takes any. About is nil
// for the host.
func (v View) Advise(advice hal.Advice, about *Device) error {
	b := v.Buffer
	if b.Kind != hal.ManagedMemory {
		return hal.Invalid("the buffer was not made with platform.Managed")
	}
	if !b.Acquire() {
		return ErrBufferClosed
	}
	defer b.Release()
	owner, whole := b.allocator()
	if v.Size == 0 || owner == nil {
		return nil
	}
	adviser, ok := owner.Native.(hal.Adviser)
	if !ok {
		return owner.Lost()
	}
	undo := hint{advice: advice.Undo()}
	if about != nil && !about.Info.InProcess {
		undo.about = about.Native
	}
	if err := adviser.Advise(whole.Sub(v.Offset, v.Size), advice, undo.about); err != nil {
		return owner.RecordIfLost(fmt.Errorf("%s: %w", owner.ID, err))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if advice == undo.advice {
		return nil
	}
	if b.undo == nil {
		b.undo = new(undoing)
	}
	if !slices.Contains(b.undo.hints, undo) {
		b.undo.hints = append(b.undo.hints, undo)
	}
	return nil
}

// undoing is apart from its buffer, since few have any.
type undoing struct{ hints []hint }

// allocator returns the device whose pool a pinned or managed buffer came from, or nil, and the storage there.
func (b *Buffer) allocator() (*Device, hal.Region) {
	for slot, s := range b.copies {
		if s.block.Memory != nil {
			return b.Context.Devices[slot], s.region
		}
	}
	return nil, hal.Region{}
}

// withdrawAdvice keeps the next buffer that gets the block from the pool from inheriting advice.
func (b *Buffer) withdrawAdvice() {
	if b.undo == nil {
		return
	}
	owner, whole := b.allocator()
	for _, undo := range b.undo.hints {
		_ = owner.Native.(hal.Adviser).Advise(whole, undo.advice, undo.about) // only a lost device fails here, and its queues report that
	}
}
