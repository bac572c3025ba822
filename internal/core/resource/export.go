package resource

import (
	"fmt"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// Exporter returns the one device of a context, if its memory can be shared between processes.
func (c *Context) Exporter() (*Device, hal.Exporter, error) {
	d := c.Devices[0]
	exporter, ok := d.Native.(hal.Exporter)
	switch {
	case !ok:
		return nil, nil, fmt.Errorf("%w: %s shares no memory between processes; that needs an NVIDIA GPU, as a cuda device", hal.ErrUnsupported, d.ID)
	case len(c.Devices) > 1:
		return nil, nil, fmt.Errorf("%w: sharing between processes needs a context of one device", hal.ErrUnsupported)
	}
	return d, exporter, d.Lost()
}

// Export returns v's storage, and the back end's handle for all of that memory. The buffer then follows the rules of
// [View.Address]. The caller holds a reference, and takes one for each process that opens the memory.
func (v View) Export() (hal.Region, []byte, error) {
	b := v.Buffer
	d, exporter, err := b.Context.Exporter()
	switch {
	case err != nil:
		return hal.Region{}, nil, err
	case b.Size == 0 || b.Kind != hal.DeviceMemory || b.Host != nil || b.IsVariable() || b.isLoan || b.isImported:
		return hal.Region{}, nil, hal.Invalid("only device memory that this process has allocated can be exported, " +
			"and not a buffer that is empty, pinned, managed, imported, OpenGL's or a program's variable")
	}
	b.Withhold()
	if _, err := v.Address(); err != nil {
		return hal.Region{}, nil, err
	}
	whole, _ := b.Resident(0, false)
	handle, withdraw, err := exporter.Export(whole.Memory)
	if err != nil {
		return hal.Region{}, nil, d.RecordIfLost(err)
	}
	b.BeforeFree(withdraw)
	return whole.Sub(v.Offset, v.Size), handle, nil
}

// BeforeFree has fn, which does not block, called just before the storage is given up. The caller holds a reference.
func (b *Buffer) BeforeFree(fn func()) {
	b.moving.Lock()
	defer b.moving.Unlock()
	b.withdrawals = &withdrawal{fn, b.withdrawals}
}

// Import returns a buffer over memory that is somebody else's. Release, which may block, is called once in any case.
func (c *Context) Import(region hal.Region, release func()) (*Buffer, error) {
	b := c.newBuffer(region.Size, BufferOptions{})
	b.copies[0].region, b.isImported = region, true
	b.BeforeFree(func() { c.InBackground(release) })
	if _, err := b.adopt(func() error { return nil }); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}
