package command

import (
	"bytes"
	"context"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
	"github.com/gpuq-go/gpuq/platform"
)

// Fill sets every element of dst to v.
func Fill[T any](dst *platform.Buffer[T], v T) *Command {
	const kind = "Fill"
	view := viewOf(dst)
	if !view.Valid() {
		return invalid(kind, errNilBuffer)
	}
	f := spareFills.Get().(*fill)
	f.use[0] = cmdstate.Use{View: view, Write: true}
	f.op.Pattern = append(f.short[:0], resource.Bytes([]T{v})...)
	f.Resources().Uses = f.use[:]
	return newCommand(kind, f)
}

// A device fills with short patterns only. For any other, the host uploads a seed of about seedBytes, and the device
// doubles that with copies until the buffer is full.
const seedBytes = 4096

type fill struct {
	cmdstate.Base
	use   [1]cmdstate.Use
	op    hal.Fill
	short [16]byte  // holds most patterns
	start hal.Slice // the seed, which a driver may read long after it was submitted
	piece stagingPiece
}

func (f *fill) Clone() cmdstate.Recordable {
	clone := &fill{use: f.use, op: f.op}
	clone.op.Pattern = bytes.Clone(f.op.Pattern)
	clone.Resources().Uses = clone.use[:]
	return clone
}

func (*fill) HostMemory() ([]byte, bool) { return nil, true }

func (f *fill) Note(c *tap.Command) { c.Bytes = f.use[0].View.Size }

// narrow shortens the pattern to one that the device fills with and that gives the same bytes, if there is one.
func (f *fill) narrow(d *hal.Info) bool {
	pattern := f.op.Pattern
	for _, n := range [...]int{4, 2, 1, 8, 16, 32, 64, 128} { // words first: they are the fastest
		if n <= d.MaxFillPattern && len(pattern)%n == 0 && f.op.Dst.Address()%uint64(n) == 0 &&
			bytes.Equal(pattern[n:], pattern[:len(pattern)-n]) {
			f.op.Pattern = pattern[:n]
			return true
		}
	}
	return false
}

func (f *fill) seed() hal.Region {
	size := uint64(len(f.op.Pattern))
	f.start = bytes.Repeat(f.op.Pattern, int(min(max(seedBytes/size, 1), f.op.Dst.Size/size)))
	return f.start.Region()
}

// appendDoubling appends the copies that spread the first done bytes over the rest.
func (f *fill) appendDoubling(ops []hal.Op, done uint64) []hal.Op {
	for dst := f.op.Dst; done < dst.Size; done *= 2 {
		n := min(done, dst.Size-done)
		ops = append(ops, hal.Op{Verb: hal.VerbCopy, Copy: &hal.Copy{Dst: dst.Sub(done, n), Src: dst.Sub(0, n)}})
	}
	return ops
}

func (f *fill) Lower(t *cmdstate.Target, ops []hal.Op, _ bool) ([]hal.Op, cmdstate.Route) {
	f.op.Dst = f.use[0].Region
	info := t.Device.Info
	switch {
	case f.op.Dst.Size == 0:
		return ops, cmdstate.OnDevice
	case f.op.Dst.Bytes() != nil && !info.Features.Has(hal.HostArguments) || endOf(&f.use[0], t.Device).device == nil:
		return ops, cmdstate.OnHost
	case f.narrow(info):
		return append(ops, hal.Op{Verb: hal.VerbFill, Fill: &f.op}), cmdstate.OnDevice
	case f.op.Dst.Bytes() != nil && info.HostAccess == hal.HostStaged:
		return ops, cmdstate.OnHost // the seed would be a copy within host memory; see transfer.Lower
	}
	seed := f.seed()
	if info.HostAccess == hal.HostStaged {
		if !f.piece.borrow(t, seed.Size, false) {
			return ops, cmdstate.OnHost
		}
		copy(f.piece.Bytes(), seed.Bytes())
		seed = f.piece.Sub(0, seed.Size)
	}
	ops = append(ops, hal.Op{Verb: hal.VerbCopy, Copy: &hal.Copy{Dst: f.op.Dst.Sub(0, seed.Size), Src: seed}})
	return f.appendDoubling(ops, seed.Size), cmdstate.OnDevice
}

func (f *fill) Run(_ context.Context, t *cmdstate.Target) error {
	f.op.Dst = f.use[0].Region
	if f.op.Dst.Size == 0 {
		return nil
	}
	if memory := f.op.Dst.Bytes(); memory != nil {
		for done := copy(memory, f.op.Pattern); done < len(memory); {
			done += copy(memory[done:], memory[:done])
		}
		return nil
	}
	if f.narrow(t.Device.Info) {
		return cmdstate.RunLowered(f, t)
	}
	seed := f.seed()
	if err := move(end{f.op.Dst.Sub(0, seed.Size), t.Device}, end{region: seed}, hal.Rect{}); err != nil {
		return err
	}
	return t.Device.Streams.Run(f.appendDoubling(nil, seed.Size)...)
}

// spareFills recycles actions, as spareTransfers does.
var spareFills = sync.Pool{New: func() any { return new(fill) }}

func (f *fill) Release(outcome cmdstate.Outcome) {
	f.piece.giveBack()
	if outcome == cmdstate.Succeeded {
		*f = fill{}
		spareFills.Put(f)
	}
}
