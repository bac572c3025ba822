package command

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/hal/rectcopy"
	"github.com/gpuq-go/gpuq/platform"
)

// Write copies src into dst, which has the same length.
func Write[T any](dst *platform.Buffer[T], src []T) *Command {
	if t := withSlice(viewOf(dst), resource.Bytes(src), false); t != nil {
		return newCommand("Write", t)
	}
	return whole("Write", bufferSide(dst), sliceSide(src), resource.SizeOf[T]())
}

// Read copies src into dst, which has the same length.
func Read[T any](dst []T, src *platform.Buffer[T]) *Command {
	if t := withSlice(viewOf(src), resource.Bytes(dst), true); t != nil {
		return newCommand("Read", t)
	}
	return whole("Read", sliceSide(dst), bufferSide(src), resource.SizeOf[T]())
}

// Copy copies src into dst, which has the same length and does not overlap it. Either may belong to any context:
// the bytes go from device to device where the hardware allows, and otherwise through the host.
func Copy[T any](dst, src *platform.Buffer[T]) *Command {
	return whole("Copy", bufferSide(dst), bufferSide(src), resource.SizeOf[T]())
}

// side is one end of a transfer: a view, or else a slice.
type side struct {
	view     resource.View
	slice    []byte
	isBuffer bool
	isImage  bool // the view is of an image
}

func bufferSide[T any](b *platform.Buffer[T]) side { return side{view: viewOf(b), isBuffer: true} }
func sliceSide[T any](values []T) side             { return side{slice: resource.Bytes(values)} }

func (s side) missing() bool { return s.isBuffer && !s.view.Valid() }
func (s side) size() uint64  { return s.view.Size + uint64(len(s.slice)) }

func (s side) sub(offset, size uint64) side {
	if s.isBuffer {
		s.view = s.view.Sub(offset, size)
	} else {
		s.slice = s.slice[offset : offset+size]
	}
	return s
}

// hostRange returns the side's addresses as an offset and a size, if the host can see it.
func (s side) hostRange() (hal.Region, bool) {
	bytes := s.slice
	if s.isBuffer && !s.view.Buffer.Closed() { // a closed buffer's addresses may be another's by now
		bytes = s.view.Within(s.view.Buffer.Direct())
	}
	return hal.Region{Offset: hal.Slice(bytes).Address(), Size: s.size()}, bytes != nil
}

// inOneSpace returns both sides as ranges of one address space, so that they can be checked for overlap. It reports
// false if they share none, and so cannot overlap.
func inOneSpace(dst, src side, rect hal.Rect) (c hal.Copy, ok bool) {
	c.Rect = rect
	if dst.isBuffer && src.isBuffer && dst.view.Buffer == src.view.Buffer {
		c.Dst = hal.Region{Offset: dst.view.Offset, Size: dst.size()}
		c.Src = hal.Region{Offset: src.view.Offset, Size: src.size()}
		return c, true
	}
	c.Dst, ok = dst.hostRange()
	if ok {
		c.Src, ok = src.hostRange()
	}
	return c, ok
}

// whole is the constructor of a transfer of all of both sides.
func whole(kind cmdstate.Kind, dst, src side, elemSize uint64) *Command {
	if dst.missing() || src.missing() {
		return invalid(kind, errNilBuffer)
	}
	if dst.size() != src.size() {
		return invalid(kind, hal.Invalid("the lengths differ: the destination has %d elements and the source %d",
			dst.size()/elemSize, src.size()/elemSize))
	}
	return newTransfer(kind, dst, src, hal.Rect{})
}

func newTransfer(kind cmdstate.Kind, dst, src side, rect hal.Rect) *Command {
	t := spareTransfers.Get().(*transfer)
	t.rect, t.slice, t.toSlice, t.size = rect, dst.slice, !dst.isBuffer, dst.size()
	if c, ok := inOneSpace(dst, src, rect); ok && t.size > 0 {
		if rectcopy.Overlaps(c) {
			return invalid(kind, hal.Invalid("the source and the destination overlap"))
		}
		t.interleaved = rectcopy.Interleaved(c) && (!dst.isImage || !dst.view.Buffer.HasArrays())
	}
	uses, both := t.uses[:0], dst.isBuffer && src.isBuffer
	if dst.isBuffer {
		uses = append(uses, cmdstate.Use{View: dst.view, Write: true, Foreign: both})
		t.slice = src.slice
	}
	if src.isBuffer {
		uses = append(uses, cmdstate.Use{View: src.view, Foreign: both})
	}
	t.Resources().Uses = uses
	return newCommand(kind, t)
}
