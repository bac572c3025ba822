package command

import (
	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/staging"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// stagingPiece is pinned memory through which a command's bytes go. It is the device's, or that of the command's graph.
type stagingPiece struct {
	hal.Region
	lender   *staging.Stager // set while it is the device's
	borrower uint64
}

// borrow reports false if there is no piece of at least size bytes to be had without blocking a queue.
func (p *stagingPiece) borrow(t *cmdstate.Target, size uint64, toHost bool) (ok bool) {
	if t.Recording != nil {
		p.Region, ok = t.Recording.Stage(size)
		return ok
	}
	// Each direction borrows under its own number, so that a repeated request gets the same pieces, and its graph no patch.
	borrower := 2 * uint64(t.Queue)
	if toHost {
		borrower++
	}
	if p.Region, ok = t.Device.Stager.Borrow(borrower, size); ok {
		p.lender, p.borrower = t.Device.Stager, borrower
	}
	return ok
}

func (p *stagingPiece) giveBack() {
	if p.lender != nil {
		p.lender.Return(p.borrower, p.Region)
		p.lender = nil
	}
}
