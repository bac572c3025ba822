package command

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// Most transfers are small, and between an ordinary slice and plain memory of the queue's own GPU. Choosing among all of the
// ways that a transfer may take would cost those more than their copying does, so they are lowered here.

// withSlice returns the action of a transfer between a view and a slice, unless they might overlap or are not alike in size.
func withSlice(view resource.View, slice []byte, toSlice bool) *transfer {
	if !view.Valid() || view.Size != uint64(len(slice)) || view.Buffer.Direct() != nil {
		return nil
	}
	t := spareTransfers.Get().(*transfer)
	t.slice, t.toSlice, t.size = slice, toSlice, view.Size
	t.uses[0].View, t.uses[0].Write = view, !toSlice
	t.Resources().Uses = t.uses[:1]
	return t
}

// checkPlain is called by Accept, once the slice has been looked up.
func (t *transfer) checkPlain(target *cmdstate.Target) bool {
	b := t.uses[0].View.Buffer
	if t.pin.Buffer != nil || t.pin.Aliased || t.rect.Rows != 0 || t.size >= hal.LongCopyBytes ||
		target.Recording != nil || target.Device.Info.HostAccess != hal.HostStaged || !b.IsFixed() {
		return false
	}
	whole, _ := b.Resident(target.Slot, false)
	return whole.Memory.Bytes() == nil
}

func (t *transfer) IsPlain() bool { return t.plain }

func (t *transfer) lowerPlain(target *cmdstate.Target, ops []hal.Op) ([]hal.Op, cmdstate.Route) {
	op, route := &t.op, cmdstate.OnDevice
	fewBytes := !t.toSlice && t.size <= target.Device.Info.InlineBytes
	switch op.Staged = (!fewBytes || target.InBatch) && t.piece.borrow(target, t.size, t.toSlice); {
	case op.Staged && t.toSlice:
		op.Dst, op.Src, route = t.piece.Sub(0, t.size), t.uses[0].Region, cmdstate.ThenHost
		t.unstage.Src = op.Dst
	case op.Staged:
		op.Dst, op.Src = t.uses[0].Region, t.piece.Sub(0, t.size)
		copy(op.Src.Bytes(), t.slice)
	case fewBytes:
		op.Dst, op.Src = t.uses[0].Region, hal.Slice(t.slice).Region()
		if target.InBatch {
			target.Device.Stager.RestockSoon(t.size)
		}
	default:
		return ops, cmdstate.OnHost
	}
	return hal.AppendCopy(ops, op), route
}
