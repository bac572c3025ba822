package resource

import (
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// IsFixed reports whether b is plain device memory that stays where it is, and orders no command that uses it. Nothing but
// commands can see such memory, so no program can tell if it is kept for a while after Close.
func (b *Buffer) IsFixed() bool {
	isPlain := b.Host == nil && b.Image == nil && !b.isObject && !b.isLoan && !b.isImported
	return isPlain && !b.migrates && !b.IsReusable() && !b.SpansDevices() && !b.HoldsPointers()
}

// Resident returns the buffer's storage on the device in slot, for a command that starts now. It reports false if the
// driver must allocate or the contents must move. Conflicting uses on other devices have ended; see order.go.
func (b *Buffer) Resident(slot int, write bool) (hal.Region, bool) {
	if !b.migrates {
		return b.copies[slot].region, true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	here := &b.copies[slot]
	if !here.current {
		if b.currentSlot() >= 0 || !b.moving.TryLock() {
			return hal.Region{}, false
		}
		defer b.moving.Unlock()
		if here.region.Memory == nil {
			block, ok := b.Context.Devices[slot].pools[hal.DeviceMemory].TryGet(b.Size)
			if !ok {
				return hal.Region{}, false
			}
			*here = b.storageOf(block)
		}
	}
	return b.markCurrent(slot, write), true
}

// MakeResident is [Buffer.Resident], but allocates storage and moves the contents there if it has to.
func (b *Buffer) MakeResident(slot int, write bool) (hal.Region, error) {
	if region, ok := b.Resident(slot, write); ok {
		return region, nil
	}
	b.moving.Lock()
	defer b.moving.Unlock()
	b.mu.Lock()
	here, from := b.copies[slot], b.currentSlot()
	source := b.copies[max(from, 0)].region
	b.mu.Unlock()

	devices := b.Context.Devices
	var err error
	if here.region.Memory == nil {
		block, err := devices[slot].alloc(hal.DeviceMemory, b.Size)
		if err != nil {
			return hal.Region{}, err
		}
		here = b.storageOf(block)
	}
	if !here.current && from >= 0 {
		err = CopyBetween(devices[slot], devices[from], hal.Copy{Dst: here.region, Src: source})
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.copies[slot] = here
	if err != nil {
		return hal.Region{}, err
	}
	return b.markCurrent(slot, write), nil
}

// currentSlot returns a slot that holds the contents, or -1 if the buffer has not been used yet.
func (b *Buffer) currentSlot() int {
	return slices.IndexFunc(b.copies, func(s storage) bool { return s.current })
}

// markCurrent records that slot holds the contents and, after a write, that no other slot does.
func (b *Buffer) markCurrent(slot int, write bool) hal.Region {
	if write {
		for i := range b.copies {
			b.copies[i].current = false
		}
	}
	b.copies[slot].current = true
	return b.copies[slot].region
}

// Home returns the slot through which a device outside the buffer's context should reach it: where the contents
// were last seen. Any slot would be right, but others cost a move.
func (b *Buffer) Home() int {
	if !b.migrates {
		return 0
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(b.currentSlot(), 0)
}

// Direct returns the bytes of a buffer that the host can use in place, or nil.
func (b *Buffer) Direct() []byte {
	if b.Host == nil && !b.migrates && len(b.copies) == 1 && b.Context.Devices[0].Info.InProcess {
		return b.copies[0].region.Bytes()
	}
	return b.Host
}

// CopyBetween performs c, from the memory of one device to that of another, and returns when it has ended.
func CopyBetween(to, from *Device, c hal.Copy) error {
	if c.Dst.Bytes() == nil && c.Src.Bytes() == nil && c.Rect.Rows == 0 && !c.HasArray() && to.Reaches(from) {
		return to.Streams.Run(hal.Op{Verb: hal.VerbCopy, Copy: &c})
	}
	return staging.Between(to.Stager, from.Stager, c)
}
