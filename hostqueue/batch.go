package hostqueue

import (
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/fifo"
)

// openBatch is the operations that have not been submitted to a stream yet, in stream order.
type openBatch struct {
	state  batchState
	ops    fifo.List[hal.Op]
	owners fifo.List[uint64] // for each operation, the point of its command
}

type batchState uint8

const (
	empty          batchState = iota
	gathering                 // it has only operations that may wait for more
	due                       // it has something that must not wait: a marker, a long transfer or a replay
	streamFull                // the stream took only part of it, and the flusher offers the rest again
	awaitingMemory            // the driver had no memory for its first operation, and the device is giving some back
)

func (b *openBatch) len() int { return b.ops.Len() }

// push appends an operation of the command at owner.
func (b *openBatch) push(op *hal.Op, owner uint64) {
	b.ops.Push(*op)
	b.owners.Push(owner)
	b.state = max(b.state, stateFor(op))
}

// stateFor returns whether an operation gains by sharing a submission with launches.
func stateFor(op *hal.Op) batchState {
	switch op.Verb {
	case hal.VerbLaunch, hal.VerbFill, hal.VerbWait, hal.VerbNop:
		return gathering
	case hal.VerbCopy:
		if _, inline := op.Copy.Src.Memory.(hal.Slice); !inline && !op.Copy.IsLong() {
			return gathering
		}
	}
	return due
}

// pushWait makes the command at owner wait for a point of another stream. It raises that command's recent wait for
// the same stream if there is one. Finding every repeat in a long wait list is not worth quadratic time.
func (b *openBatch) pushWait(other hal.Stream, point, owner uint64) {
	const lookBack = 16
	ops, owners := b.ops.Items(), b.owners.Items()
	for i := len(ops) - 1; i >= max(len(ops)-lookBack, 0) && owners[i] == owner; i-- {
		if ops[i].Other == other {
			ops[i].Point = max(ops[i].Point, point)
			return
		}
	}
	b.push(&hal.Op{Verb: hal.VerbWait, Other: other, Point: point}, owner)
}

// insertMarker puts a signal right behind the operations of the command at point, or first if those have been
// submitted. It returns the signal's value, which also covers later commands that have no operation left to submit.
// Last is the point of the stream's last command.
func (b *openBatch) insertMarker(point, last uint64, forStreams bool) uint64 {
	marker := hal.Op{Verb: hal.VerbSignal, Point: last, ForStreams: forStreams}
	b.push(&marker, last)
	ops, owners := b.ops.Items(), b.owners.Items()
	at := len(ops) - 1
	for at > 0 && owners[at-1] > point {
		at--
	}
	if at < len(ops)-1 {
		marker.Point = owners[at] - 1
		copy(ops[at+1:], ops[at:])
		copy(owners[at+1:], owners[at:])
		ops[at], owners[at] = marker, marker.Point
	}
	return marker.Point
}

// accepted drops the first count operations, which the stream has taken.
func (b *openBatch) accepted(count int) {
	b.ops.Drop(count)
	b.owners.Drop(count)
	b.settle()
}

// throughLastMarker returns how many operations there are up to the last Signal, with it.
func (b *openBatch) throughLastMarker() int {
	ops := b.ops.Items()
	count := len(ops)
	for count > 0 && ops[count-1].Verb != hal.VerbSignal {
		count--
	}
	return count
}

// held is accepted for a stream that was offered no more than count operations.
func (b *openBatch) held(count int) {
	b.ops.Drop(count)
	b.owners.Drop(count)
	b.state = empty
	for i := range b.ops.Items() {
		b.state = max(b.state, stateFor(&b.ops.Items()[i]))
	}
}

// mergeMarkers drops each marker for the host that only brief operations part from the next, so that the requests between
// them make one run.
func (b *openBatch) mergeMarkers() {
	ops, owners := b.ops.Items(), b.owners.Items()
	kept, redundant := len(ops), false
	for i := len(ops) - 1; i >= 0; i-- {
		isMarker := ops[i].Verb == hal.VerbSignal
		if isMarker && redundant && !ops[i].ForStreams {
			continue
		}
		redundant = isMarker || redundant && ops[i].IsBrief()
		kept--
		ops[kept], owners[kept] = ops[i], owners[i]
	}
	b.ops.Drop(kept)
	b.owners.Drop(kept)
}

// isBrief reports whether the operations of the last command, which is at point, are all brief.
func (b *openBatch) isBrief(point uint64) bool {
	ops, owners := b.ops.Items(), b.owners.Items()
	for i := len(ops) - 1; i >= 0 && owners[i] == point; i-- {
		if !ops[i].IsBrief() {
			return false
		}
	}
	return true
}

// withdraw drops the work of the commands that have failed. Their waits and markers stay, because later commands
// count on them.
func (b *openBatch) withdraw(failed func(owner uint64) bool) {
	ops, owners, kept := b.ops.Items(), b.owners.Items(), 0
	for i, op := range ops {
		if keepsOrder(op.Verb) || !failed(owners[i]) {
			ops[kept], owners[kept] = op, owners[i]
			kept++
		}
	}
	b.ops.Truncate(kept)
	b.owners.Truncate(kept)
	b.settle()
}

func (b *openBatch) awaitMemory() { b.state = awaitingMemory }

// memoryReclaimed has the batch offered again, unless the loss of the device has emptied it meanwhile.
func (b *openBatch) memoryReclaimed() {
	if b.state == awaitingMemory {
		b.state = due
	}
}

// settle sets the state of a batch that has been offered to the stream.
func (b *openBatch) settle() {
	if b.len() == 0 {
		b.state = empty
	} else {
		b.state = streamFull
	}
}

// keepsOrder reports whether later commands count on an operation, even if its own command fails.
func keepsOrder(v hal.Verb) bool {
	return v == hal.VerbSignal || v == hal.VerbWait || v == hal.VerbLibrary
}
