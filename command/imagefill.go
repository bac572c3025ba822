package command

import (
	"context"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/hal/rectcopy"
	"github.com/gpuq-go/gpuq/internal/tap"
	"github.com/gpuq-go/gpuq/platform"
)

// FillImage sets every pixel of dst to v.
func FillImage[T any](dst *platform.Image[T], v T) *Command {
	width, height, depth := dst.Size()
	return fillRegion("FillImage", regionOf(dst, Origin{}), Dim(width, max(height, 1), max(depth, 1)), v)
}

// FillImageRect sets every pixel of a region of dst to v.
func FillImageRect[T any](dst *platform.Image[T], at Origin, extent Size, v T) *Command {
	return fillRegion("FillImageRect", regionOf(dst, at), extent, v)
}

// cutRegion narrows an image to a region, and returns that as the destination of a box. The box is zero if it is empty.
func (p *placed) cutRegion(extent Size) (box hal.Rect, err error) {
	if p.missing() {
		return box, errNilImage
	}
	n, filled, err := boxOf(extent)
	if !filled {
		p.side = p.sub(0, 0)
		return box, err
	}
	pixelBytes := p.image().Format.Bytes()
	box = hal.Rect{Width: n[0] * pixelBytes, Rows: n[1], Layers: n[2]}
	box.Dst, err = p.cut(n, pixelBytes)
	return box, err
}

func fillRegion[T any](kind cmdstate.Kind, dst placed, extent Size, v T) *Command {
	box, err := dst.cutRegion(extent)
	if err != nil {
		return invalid(kind, err)
	}
	if bytes := box.Width * box.Rows * box.Layers; bytes == 0 || bytes == dst.size() && !dst.view.Buffer.HasArrays() {
		c := Fill((*platform.Buffer[T])(resource.NewTyped[T](dst.view)), v)
		c.node().Kind = kind
		return c
	}
	seed := sliceSide(slices.Repeat([]T{v}, int(min(box.Width, seedBytes)/resource.SizeOf[T]())))
	c := newTransfer(kind, dst.sub(0, seed.size()), seed, hal.Rect{})
	n := c.node()
	n.Action = &imageFill{n.Action.(*transfer), box}
	return c
}

// imageFill writes the start of a box's first row, and doubles that with copies along the row, the rows and the layers.
// CUDA has no call that fills an array, and OpenCL's converts the value, which does not keep every bit.
type imageFill struct {
	*transfer // of the seed; it is never plain, since an image is no fixed buffer
	box       hal.Rect
}

func (f *imageFill) Clone() cmdstate.Recordable {
	return &imageFill{f.transfer.Clone().(*transfer), f.box}
}

func (f *imageFill) Note(c *tap.Command) { c.Bytes = f.box.Width * f.box.Rows * f.box.Layers }

func (f *imageFill) doubling(d *resource.Device) (ops []hal.Op) {
	first, pitch := f.uses[0].Region, f.box.Dst
	done, want := [3]uint64{first.Size, 1, 1}, [3]uint64{f.box.Width, f.box.Rows, f.box.Layers}
	for axis, step := range [...]uint64{1, pitch.Row, pitch.Layer} {
		for done[axis] < want[axis] {
			n := done
			n[axis] = min(done[axis], want[axis]-done[axis])
			r := hal.Rect{Width: n[0], Rows: n[1], Layers: n[2], Dst: pitch, Src: pitch}
			span := rectcopy.Span(r, pitch)
			c := rectcopy.Simplify(hal.Copy{Dst: first.Sub(done[axis]*step, span), Src: first.Sub(0, span), Rect: r})
			ops = rectcopy.AppendOps(ops, &c, d.Info.Features.Has(hal.RectCopy))
			done[axis] += n[axis]
		}
	}
	return ops
}

func needsHost(op hal.Op) bool { return op.Copy.NeedsHost() }

func (f *imageFill) Lower(t *cmdstate.Target, ops []hal.Op, idle bool) ([]hal.Op, cmdstate.Route) {
	doubling := f.doubling(t.Device)
	if slices.ContainsFunc(doubling, needsHost) {
		return ops, cmdstate.OnHost
	}
	ops, route := f.transfer.Lower(t, ops, idle)
	if route == cmdstate.OnHost {
		return ops, route
	}
	return append(ops, doubling...), route
}

func (f *imageFill) Run(ctx context.Context, t *cmdstate.Target) error {
	d, ops := t.Device, f.doubling(t.Device)
	err := f.transfer.Run(ctx, t)
	onDevice := slices.IndexFunc(ops, needsHost)
	if onDevice < 0 {
		onDevice = len(ops)
	}
	if err == nil {
		err = d.Streams.Run(slices.Clip(ops[:onDevice])...)
	}
	for _, op := range ops[onDevice:] {
		if err == nil {
			err = staging.Between(d.Stager, d.Stager, *op.Copy)
		}
	}
	return err
}
