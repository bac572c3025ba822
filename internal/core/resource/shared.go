package resource

import (
	"fmt"
	"slices"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// allocShared gives a pinned or managed buffer one range of host memory, which all devices use in place.
func (b *Buffer) allocShared() error {
	feature := hal.Pinned
	if b.Kind == hal.ManagedMemory {
		feature = hal.Managed
	}
	devices := b.Context.Devices
	lacks := func(d *Device) bool { return !d.Info.Features.Has(feature) }
	if i := slices.IndexFunc(devices, lacks); i >= 0 && feature == hal.Managed {
		return fmt.Errorf("%w: %s has no managed memory", hal.ErrUnsupported, devices[i].ID)
	}
	// A GPU's driver should do the allocating, because the host device can use any driver's memory.
	slot := slices.IndexFunc(devices, func(d *Device) bool { return !lacks(d) && !d.Info.InProcess })
	if feature == hal.Managed {
		// A device that cannot register memory reaches only what it has allocated itself.
		for i, d := range devices {
			if _, registers := d.Native.(hal.Registrar); registers {
				continue
			}
			if _, ownerRegisters := devices[slot].Native.(hal.Registrar); slot != i && !ownerRegisters {
				return fmt.Errorf("%w: %s and %s cannot share managed memory", hal.ErrUnsupported, devices[slot].ID, d.ID)
			}
			slot = i
		}
	}
	if slot < 0 {
		slot = slices.IndexFunc(devices, func(d *Device) bool { return !lacks(d) })
	}
	if slot < 0 {
		return fmt.Errorf("%w: %s has no pinned memory", hal.ErrUnsupported, devices[0].ID)
	}
	block, err := devices[slot].alloc(b.Kind, b.Size)
	if err != nil {
		return err
	}
	b.copies[slot] = b.storageOf(block)
	return b.share(b.copies[slot].region.Bytes())
}

// Register makes a buffer of the user's own memory.
func (c *Context) Register(host []byte, readOnly bool) (*Buffer, error) {
	b := c.newBuffer(uint64(len(host)), BufferOptions{Kind: hal.PinnedMemory, ReadOnly: readOnly})
	return b.adopt(func() error {
		if len(host) == 0 {
			return nil
		}
		return b.share(host)
	})
}

// share registers host with each device that has no storage yet. A device that cannot pin it treats it as a Go slice.
func (b *Buffer) share(host []byte) error {
	b.Host = host
	if err := pinned.reserve(b); err != nil {
		return err
	}
	for slot, d := range b.Context.Devices {
		s := &b.copies[slot]
		if s.region.Memory != nil {
			continue
		}
		s.region = hal.Slice(host).Region()
		if registrar, ok := d.Native.(hal.Registrar); ok {
			var memory hal.Memory
			err := d.WithMemory(func() (err error) {
				memory, err = registrar.Register(host)
				return err
			})
			if err != nil {
				return d.RecordIfLost(fmt.Errorf("%s: pinning %d bytes: %w", d.ID, len(host), err))
			}
			s.region.Memory, s.registered = memory, true
		}
	}
	pinned.markUsable(b)
	return nil
}

// freeShared unpins and withdraws advice in the background, because a driver may wait for the whole device there.
func (b *Buffer) freeShared() {
	release := func() {
		b.withdrawAdvice()
		for _, s := range b.copies {
			if s.registered {
				_ = s.region.Memory.Free() // only a lost device fails here, and its queues report that
			}
		}
		pinned.remove(b)
		b.returnBlocks()
	}
	pinned.markUnpinning(b)
	if b.undo != nil || slices.ContainsFunc(b.copies, func(s storage) bool { return s.registered }) {
		b.Context.InBackground(release)
	} else {
		release()
	}
}

// KernelsReach reports whether the buffer can be an argument on the device in slot.
func (b *Buffer) KernelsReach(slot int) bool {
	if b.Host == nil {
		return true
	}
	_, plain := b.copies[slot].region.Memory.(hal.Slice)
	return !plain && (b.Kind == hal.ManagedMemory || b.Context.Devices[slot].Info.Features.Has(hal.HostArguments))
}
