// Package rectcopy measures and splits rectangular copies, for devices and buffers that cannot take one whole.
// A box is the layers of rows that a [hal.Rect] describes, and a plain copy is one with no Rect.
package rectcopy

import (
	"iter"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// Span returns the distance from a box's first byte to just past its last, gaps included.
func Span(r hal.Rect, p hal.Pitch) uint64 { return (r.Layers-1)*p.Layer + (r.Rows-1)*p.Row + r.Width }

// Bytes returns how many bytes c moves.
func Bytes(c hal.Copy) uint64 {
	if c.Rect.Rows == 0 {
		return c.Dst.Size
	}
	return c.Rect.Width * c.Rect.Rows * c.Rect.Layers
}

// Packed returns the pitch of a box with no gaps.
func Packed(r hal.Rect) hal.Pitch { return hal.Pitch{Row: r.Width, Layer: r.Width * r.Rows} }

// Simplify makes c a plain copy if neither side has gaps.
func Simplify(c hal.Copy) hal.Copy {
	if size := Bytes(c); c.Dst.Size == size && c.Src.Size == size {
		c.Rect = hal.Rect{}
	}
	return c
}

// Via splits c into a copy to packed storage at the start of buffer, and one from there.
func Via(c hal.Copy, buffer hal.Region) (in, out hal.Copy) {
	if c.Rect.Rows == 0 {
		in.Dst, in.Src, out.Dst = buffer.Sub(0, c.Dst.Size), c.Src, c.Dst
		out.Src, in.Staged, out.Staged = in.Dst, c.Staged, c.Staged
		return in, out
	}
	in, out = c, c
	in.Dst = buffer.Sub(0, Bytes(c))
	out.Src = in.Dst
	in.Rect.Dst, out.Rect.Src = Packed(c.Rect), Packed(c.Rect)
	return Simplify(in), Simplify(out)
}

// Rows yields c as plain copies, in order of address.
func Rows(c hal.Copy) iter.Seq[hal.Copy] { return Pieces(c, 0) }

// Pieces yields c as copies of at most limit bytes each, in order of address. A limit of 0 yields whole rows.
func Pieces(c hal.Copy, limit uint64) iter.Seq[hal.Copy] {
	r := c.Rect
	if r.Rows == 0 {
		r = hal.Rect{Width: c.Dst.Size, Rows: 1, Layers: 1}
	}
	if limit == 0 {
		limit = r.Width
	}
	width, rows, layers := min(r.Width, limit), max(limit/r.Width, 1), max(limit/r.Width/r.Rows, 1)
	return func(yield func(hal.Copy) bool) {
		for z := uint64(0); z < r.Layers; z += layers {
			for y := uint64(0); y < r.Rows; y += rows {
				for x := uint64(0); x < r.Width; x += width {
					part := r
					part.Width, part.Rows, part.Layers = min(width, r.Width-x), min(rows, r.Rows-y), min(layers, r.Layers-z)
					at := func(side hal.Region, p hal.Pitch) hal.Region {
						return side.Sub(z*p.Layer+y*p.Row+x, Span(part, p))
					}
					if !yield(Simplify(hal.Copy{Dst: at(c.Dst, r.Dst), Src: at(c.Src, r.Src), Rect: part})) {
						return
					}
				}
			}
		}
	}
}

// OnHost performs c, both of whose sides the host can see.
func OnHost(c hal.Copy) {
	if c.Rect.Rows == 0 {
		copy(c.Dst.Bytes(), c.Src.Bytes())
		return
	}
	for row := range Rows(c) {
		copy(row.Dst.Bytes(), row.Src.Bytes())
	}
}

// Interleaved reports whether the spans of c's sides meet, given that they lie in one allocation.
func Interleaved(c hal.Copy) bool {
	return c.Dst.Offset < c.Src.Offset+c.Src.Size && c.Src.Offset < c.Dst.Offset+c.Dst.Size
}

// Overlaps reports whether c writes a byte that it reads, given that its sides lie in one allocation.
func Overlaps(c hal.Copy) bool {
	if !Interleaved(c) {
		return false
	}
	r := c.Rect
	if r.Rows == 0 {
		return true
	}
	// The rows of each side rise in address, so one pass over both lists finds any two that meet.
	start := func(side hal.Region, p hal.Pitch, row uint64) uint64 {
		return side.Offset + row/r.Rows*p.Layer + row%r.Rows*p.Row
	}
	for i, j, n := uint64(0), uint64(0), r.Rows*r.Layers; i < n && j < n; {
		switch dst, src := start(c.Dst, r.Dst, i), start(c.Src, r.Src, j); {
		case dst+r.Width <= src:
			i++
		case src+r.Width <= dst:
			j++
		default:
			return true
		}
	}
	return false
}

// AppendOps appends the operations that perform *c, which must stay unchanged until they have ended. Unless the
// device takes boxes, that is one for each row.
func AppendOps(ops []hal.Op, c *hal.Copy, takesBoxes bool) []hal.Op {
	if c.Rect.Rows == 0 || takesBoxes {
		return hal.AppendCopy(ops, c)
	}
	return appendRows(ops, c)
}

// appendRows is apart because its loop moves ops to the heap, which would cost every copy an allocation.
func appendRows(ops []hal.Op, c *hal.Copy) []hal.Op {
	for row := range Rows(*c) {
		ops = append(ops, hal.Op{Verb: hal.VerbCopy, Copy: &row})
	}
	return ops
}
