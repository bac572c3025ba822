package cmdstate

import "sync/atomic"

// Epoch holds the failures of a queue's commands between one Resume and the next. Only commands of the same epoch
// inherit them.
type Epoch struct {
	Queue   Queue
	First   Failure // of all its commands
	Barrier Failure // of its barriers

	// Outer is set for the epoch of one Queue.Run. Its commands inherit from that too, and pass nothing on to it.
	Outer *Epoch
	// Spent, if set, takes the launches and transfers that succeed, for the Run's caller to recycle on its own processor, where its next
	// request will look for them. The queue's lock guards it.
	Spent *[]Action
}

// Failure keeps the failure of the command that was enqueued first, in whatever order commands fail.
type Failure struct{ earliest atomic.Pointer[failure] }

type failure struct {
	seq uint64
	err error
}

// Record notes that the command at seq fails.
func (f *Failure) Record(seq uint64, err error) {
	for {
		old := f.earliest.Load()
		if old != nil && old.seq <= seq || f.earliest.CompareAndSwap(old, &failure{seq, err}) {
			return
		}
	}
}

// Before returns the earliest failure among the commands before seq, or nil.
func (f *Failure) Before(seq uint64) error {
	if first := f.earliest.Load(); first != nil && first.seq < seq {
		return first.err
	}
	return nil
}
