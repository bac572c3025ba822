package command

import (
	"context"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/hal/rectcopy"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// spareTransfers recycles actions. They are most of a command's memory, and allocating one is a measurable part of a
// small transfer.
var spareTransfers = sync.Pool{New: func() any { return new(transfer) }}

// transfer is a Write, a Read or a Copy, plain or rectangular.
type transfer struct {
	cmdstate.Base
	uses        [2]cmdstate.Use // the destination first
	slice       []byte
	toSlice     bool
	size        uint64
	rect        hal.Rect
	interleaved bool // the rows of one side lie between those of the other, which drivers may take for an overlap

	plain    bool             // see plaintransfer.go
	pin      resource.Pin     // of the slice
	pinned   *resource.Buffer // the pin's buffer, if this command holds the reference
	op       hal.Copy
	piece    stagingPiece
	unstage  hal.Copy // the host step of a staged Read: from the piece to the slice
	detached bool     // that step has been called off
}

func (t *transfer) Clone() cmdstate.Recordable {
	clone := new(*t)
	clone.Resources().Uses = clone.uses[:len(t.Resources().Uses)]
	return clone
}

func (t *transfer) ListMemory(list prefetch.List) prefetch.List {
	return prefetch.Add(list, prefetch.One(t))
}

func (t *transfer) Note(c *tap.Command) {
	c.Bytes = rectcopy.Bytes(hal.Copy{Dst: hal.Region{Size: t.size}, Rect: t.rect})
}

func (t *transfer) Accept(target *cmdstate.Target) (cmdstate.Route, error) {
	if len(t.slice) > 0 {
		t.pin = target.FindPin(t.slice, t.toSlice)
		if target.Recording == nil {
			t.pinned = t.pin.Buffer
		}
		t.plain = t.checkPlain(target)
	}
	if t.pin.Aliased && target.Device.Info.HostAccess != hal.HostOrdered {
		return cmdstate.OnHost, nil
	}
	return cmdstate.OnDevice, nil
}

// end is one side of a transfer once it has storage. Its device is nil for memory that is copied as the host's own.
type end struct {
	region hal.Region
	device *resource.Device
}

func endAt(region hal.Region, owner, local *resource.Device) end {
	if _, plain := region.Memory.(hal.Slice); plain {
		return end{region: region}
	}
	if bytes := region.Bytes(); owner != local && bytes != nil {
		return end{region: hal.Slice(bytes).Region()}
	}
	return end{region, owner}
}

func endOf(u *cmdstate.Use, local *resource.Device) end { return endAt(u.Region, u.Device(), local) }

func (t *transfer) sliceEnd(local *resource.Device) end {
	if t.pin.Region.Memory == nil {
		return end{region: hal.Slice(t.slice).Region()}
	}
	return end{t.pin.Region, local}
}

func (t *transfer) ends(local *resource.Device) (dst, src end) {
	first := endOf(&t.uses[0], local)
	switch {
	case len(t.Resources().Uses) == 2:
		return first, endOf(&t.uses[1], local)
	case t.toSlice:
		return t.sliceEnd(local), first
	default:
		return first, t.sliceEnd(local)
	}
}

// Lower chooses the transfer's way. Only a copy that the queue's own device can do with one operation stays on the
// stream. Any other is left to Run.
func (t *transfer) Lower(target *cmdstate.Target, ops []hal.Op, idle bool) ([]hal.Op, cmdstate.Route) {
	if t.plain {
		return t.lowerPlain(target, ops)
	}
	if t.size == 0 {
		return ops, cmdstate.OnDevice
	}
	local, route := target.Device, cmdstate.OnDevice
	dst, src := t.ends(local)
	t.op = rectcopy.Simplify(hal.Copy{Dst: dst.region, Src: src.region, Rect: t.rect})
	other := dst.device
	if other == local {
		other = src.device
	} else if src.device != local {
		return ops, cmdstate.OnHost
	}
	switch access := local.Info.HostAccess; {
	case access == hal.HostStaged && dst.region.Bytes() != nil && src.region.Bytes() != nil:
		return ops, cmdstate.OnHost // for a copy within host memory, CUDA would wait for the whole stream within the call
	case src.device == nil && target.Recording == nil && t.goesInline(local.Info, idle):
		// A piece lets a few bytes join the launches beside them, which is worth more.
		if size := t.op.Dst.Size; target.InBatch && size <= local.Info.InlineBytes && t.stage(target, false) == cmdstate.OnHost {
			local.Stager.RestockSoon(size)
		}
	case other == nil && access == hal.HostStaged:
		route = t.stage(target, dst.device == nil)
		if route == cmdstate.OnHost {
			return ops, route
		}
	case other != nil && other != local && (t.op.Rect.Rows != 0 || t.op.HasArray() || t.betweenVariables() || !local.Reaches(other)):
		return ops, cmdstate.OnHost
	case other == local && t.op.NeedsHost():
		return ops, cmdstate.OnHost
	case access == hal.HostEager && dst.region.Bytes() != nil:
		route = cmdstate.ThenHost // a later Write reads its slice when it is submitted, so it must wait for these bytes
	}
	return rectcopy.AppendOps(ops, &t.op, t.takesBoxes(local)), route
}

// goesInline reports whether a source slice should go to the driver as it is, and not through a pinned piece. That is
// at least as quick for a few bytes. It is also quicker on an idle stream for the largest pieces, because the driver
// overlaps copying and sending them: a program that uploads frames of 0.6 to 1 MB and analyses each gains 10 to 16%
// on an H200.
func (t *transfer) goesInline(d *hal.Info, idle bool) bool {
	size := t.op.Dst.Size
	pageable := t.slice != nil && t.pin.Buffer == nil // and not another device's, which the driver would read late
	return d.InlineBytes > 0 && pageable && t.op.Rect.Rows == 0 && !t.op.Dst.IsArray() &&
		(size <= d.InlineBytes || idle && size > staging.MaxPiece/4 && size <= staging.MaxPiece)
}

// takesBoxes reports whether d can do a rectangular copy as one operation, and not row by row.
func (t *transfer) takesBoxes(d *resource.Device) bool {
	return d.Info.Features.Has(hal.RectCopy) && !t.interleaved
}

// stage replaces the host's side of the copy by a piece of pinned memory. A source slice can be copied there at once:
// any earlier command that writes such a slice has a host step, and so has ended before this one is lowered.
func (t *transfer) stage(target *cmdstate.Target, toHost bool) cmdstate.Route {
	if !t.piece.borrow(target, rectcopy.Bytes(t.op), toHost) {
		return cmdstate.OnHost
	}
	in, out := rectcopy.Via(t.op, t.piece.Region)
	if toHost {
		in.Staged = true
		t.op, t.unstage = in, out
		return cmdstate.ThenHost
	}
	if target.Recording != nil {
		target.Recording.BeforeEach(copyOnHost(in))
	} else {
		rectcopy.OnHost(in)
	}
	t.op = out
	t.op.Staged = true
	return cmdstate.OnDevice
}

func copyOnHost(c hal.Copy) func() { return func() { rectcopy.OnHost(c) } }

func (t *transfer) Run(_ context.Context, target *cmdstate.Target) error {
	if t.size == 0 {
		return nil
	}
	dst, src := t.ends(target.Device)
	if d := dst.device; d != nil && d == src.device {
		t.op = rectcopy.Simplify(hal.Copy{Dst: dst.region, Src: src.region, Rect: t.rect})
		if t.op.NeedsHost() {
			return staging.Between(d.Stager, d.Stager, t.op)
		}
		return d.Streams.Run(rectcopy.AppendOps(nil, &t.op, t.takesBoxes(d))...)
	}
	if dst.device != nil && src.device != nil && t.betweenVariables() {
		return staging.Between(dst.device.Stager, src.device.Stager, rectcopy.Simplify(hal.Copy{Dst: dst.region, Src: src.region, Rect: t.rect}))
	}
	return move(dst, src, t.rect)
}

// betweenVariables reports whether both sides belong to programs. An AMD GPU cannot reach a peer's variables.
func (t *transfer) betweenVariables() bool {
	return len(t.Resources().Uses) == 2 && t.uses[0].View.Buffer.IsVariable() && t.uses[1].View.Buffer.IsVariable()
}

// move copies between ends that are not on one device, and returns when the bytes have arrived.
func move(dst, src end, rect hal.Rect) error {
	c := rectcopy.Simplify(hal.Copy{Dst: dst.region, Src: src.region, Rect: rect})
	switch {
	case dst.device != nil && src.device != nil:
		return resource.CopyBetween(dst.device, src.device, c)
	case dst.device != nil:
		dst.device.Stager.Restock(rectcopy.Bytes(c))
		return dst.device.Stager.Transfer(staging.ToDevice, c)
	case src.device != nil:
		src.device.Stager.Restock(rectcopy.Bytes(c))
		return src.device.Stager.Transfer(staging.FromDevice, c)
	}
	rectcopy.OnHost(c)
	return nil
}

// HostMemory does not know for a Copy from or to another context, whose buffer may be the host's memory.
func (t *transfer) HostMemory() ([]byte, bool) {
	uses := t.Resources().Uses
	return t.slice, len(uses) == 1 || uses[0].Device() == uses[1].Device() && !uses[0].Device().Info.InProcess
}

func (t *transfer) UsesSlices() bool { return t.slice != nil }

func (t *transfer) Destination() ([]byte, uint64) {
	if t.unstage.Src.Memory == nil || t.pin.Buffer != nil || t.pin.Aliased {
		return nil, 0
	}
	return t.slice, t.pin.Count
}

func (t *transfer) Detach() bool {
	t.detached = t.unstage.Src.Memory != nil && t.slice != nil
	return t.slice == nil || t.op.Staged
}

func (t *transfer) Finish() error {
	if t.detached {
		return context.Canceled
	}
	switch {
	case t.unstage.Src.Memory == nil:
	case t.plain:
		copy(t.slice, t.unstage.Src.Bytes())
	default:
		rectcopy.OnHost(t.unstage)
	}
	return nil
}

func (t *transfer) Release(outcome cmdstate.Outcome) {
	t.piece.giveBack()
	if t.pinned != nil {
		t.pinned.Release()
		t.pinned = nil
	}
	if outcome == cmdstate.Succeeded {
		*t = transfer{}
		spareTransfers.Put(t)
	}
}
