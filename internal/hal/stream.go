package hal

import "time"

// StreamOptions are fixed when a stream is made.
type StreamOptions struct {
	Priority  int  // -1 low, 0 normal, 1 high
	Profiling bool // a hint that most operations will be timed; any stream must be able to time any operation
}

// Stream runs operations one after another: each sees everything that the earlier ones wrote.
//
// It has a timeline, a number that starts at 0 and rises as its Signal operations are executed. The values
// of successive Signals rise, by any step. A point is reached once the timeline is at or above it.
type Stream interface {
	// Submit hands over operations and returns how many of them were accepted. Those run with no
	// further call. Submit is not called concurrently with itself or with Resolve.
	//
	// Its caller holds a queue's lock, so it must not wait for earlier work. A stream that is full returns a
	// short count and no error, and is offered the rest again a little later.
	//
	// With an error, ops[n] was refused and the stream is otherwise unharmed, unless the error wraps
	// [ErrDeviceLost]. A verb that the stream does not implement is refused with [UnknownVerb], and never skipped.
	//
	// An operation that lacks memory, as a launch may for its stack, is refused with an error that wraps
	// [ErrOutOfMemory]. The runtime may then free memory and offer ops[n:] again, Timing included. A refused launch
	// has not run; a refused copy or fill may have done a part of its work, which it does no harm to repeat.
	//
	// Later work counts on every Signal and Wait, so the runtime takes a refusal of one for the loss of the device.
	// If the failure may pass, the stream returns a short count instead; see [Outage].
	//
	// The slice is reused after the call. What its elements point to stays valid and unchanged until a later
	// Signal is reached, and no longer.
	Submit(ops []Op) (n int, err error)

	// Reached returns the timeline's value. Waiters spin on it, so it is cheap and never blocks. It must not
	// move past work that failed.
	Reached() uint64

	// Wait blocks, using next to no CPU, until Reached is at least point, or returns an error that wraps
	// [ErrDeviceLost]. A Signal of at least that value has been accepted. One Wait runs at a time, concurrently
	// with the other methods. It outlasts any other failure of the driver; see [Outage].
	Wait(point uint64) error

	// Resolve fills in the times of an accepted operation and frees what measured them. It is called once for
	// each Timing, in order, after a later Signal was reached, and not at all once the device is lost.
	Resolve(*Timing) error

	// Close frees the stream. Either the device is lost, or all of the stream's work has ended and so has every
	// operation that waits for it. It may block.
	Close() error
}

// Verb is what an operation does.
type Verb uint8

// The verbs.
const (
	// VerbNop does nothing. It carries a Timing or a Guard for a command that has no work.
	VerbNop Verb = iota
	VerbLaunch
	VerbCopy
	VerbFill
	// VerbPrefetch moves managed memory; see [Prefetch].
	VerbPrefetch
	// VerbWait holds back the rest of the stream until Other, a different stream of the same device, has
	// reached Point. Other has already accepted a Signal of at least that value, so streams that share a
	// hardware queue in the order of their Submits cannot deadlock. The point may have been reached long ago.
	VerbWait
	// VerbSignal raises the timeline to Point, once all earlier operations have ended and what they wrote is
	// visible to the host and to every stream of every device.
	VerbSignal
	// VerbReplay runs a [Recording] of the stream's device. Its nodes start after all earlier operations, and end before any
	// later one starts. A stream that is full may take a part of it, and is then offered the same operation again.
	VerbReplay
	// VerbLibrary stands for the work that [Lender.Lend] has just let another library put on the stream. The next Signal
	// covers that work, and the end of a Timing is its end.
	VerbLibrary
)

// Op is one operation. The verb says which fields count.
type Op struct {
	Verb     Verb
	Launch   *Launch
	Copy     *Copy
	Fill     *Fill
	Prefetch *Placement
	Replay   Recording
	Other    Stream
	Point    uint64

	// ForStreams is a hint that a Signal was made for other streams to wait for, and that the host does not poll it
	// yet. A back end may then choose a kind of signal that is cheaper to wait for and dearer to poll.
	ForStreams bool
	// Timing, if set, asks for the times of this operation. A Wait, a Signal or a Replay has none.
	Timing *Timing
	// Guard is set only for [Info.InProcess] devices, and not on a Wait or a Signal.
	Guard Guard
}

// AppendLaunch appends the operation for l, unless that is nil.
func AppendLaunch(ops []Op, l *Launch) []Op {
	if l == nil {
		return ops
	}
	ops = append(ops, Op{}) // a literal with fields would be built on the stack, and copying that stalls
	ops[len(ops)-1].Verb, ops[len(ops)-1].Launch = VerbLaunch, l
	return ops
}

// AppendCopy appends the operation for c.
func AppendCopy(ops []Op, c *Copy) []Op {
	ops = append(ops, Op{})
	ops[len(ops)-1].Verb, ops[len(ops)-1].Copy = VerbCopy, c
	return ops
}

// Copy moves Dst.Size == Src.Size > 0 bytes between ranges that do not overlap. At least one side is memory of
// the stream's device, of any kind. The other is the same, a [Slice], or memory of a peer (see [Peer]).
// Either may also be an [Array]; see [Copy.HasArray].
//
// If Rect.Rows is not 0 it moves a box instead, and each region runs from the box's first byte to its last.
type Copy struct {
	Dst, Src Region
	Rect     Rect
	// Staged says that the side in host memory is the runtime's own, which nothing else touches meanwhile.
	Staged bool
}

// IsLong reports whether the copy takes much longer than a Signal. A queue puts a marker on each side of such a copy,
// so that work which depends only on what precedes it, or only on the copy, need not wait for more.
func (c *Copy) IsLong() bool { return c.Dst.Size >= LongCopyBytes }

// LongCopyBytes is the size of the shortest long copy.
const LongCopyBytes = 128 << 10

// Rect is a box of Layers × Rows rows, each of Width bytes. No field is 0, a row pitch is at least Width, and a
// layer pitch is a multiple of its row pitch that holds at least Rows rows.
type Rect struct {
	Width, Rows, Layers uint64
	Dst, Src            Pitch
}

// Pitch is the distance in bytes from a row to the next, and from a layer to the next.
type Pitch struct{ Row, Layer uint64 }

// Fill repeats Pattern over Dst, whose size is a multiple of it; see [Info.MaxFillPattern].
type Fill struct {
	Dst     Region
	Pattern []byte
}

// Placement is the operand of a prefetch. It asks for managed memory to be moved to the stream's device, or to the host.
type Placement struct {
	Region Region
	ToHost bool
}

// Timing is when one operation ran, on the host's clock.
type Timing struct {
	Start, End time.Time
	Token      uint64 // the back end's own, between Submit and Resolve
}

// Guard lets one operation fail, and those that depend on it be skipped, while the stream goes on. The stream
// calls it with no lock held.
type Guard interface {
	// Begin is called when the operation's turn has come. If it returns false the operation is skipped.
	Begin() bool
	// Fail reports that the operation failed. It is called before the next operation begins.
	Fail(error)
}
