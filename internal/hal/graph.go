package hal

// Node is one operation of a graph. Its verb is any but a Wait, a Signal or a Replay, and it has no Timing and no Guard.
// A [VerbNop] only joins its predecessors.
type Node struct {
	Op
	// After lists the earlier nodes that must have ended first, each once. Nothing else orders the nodes.
	After []int
	// Library is set for a [VerbLibrary]. It is the user's code, and puts work on the stream that it is given.
	Library func(Native) error
}

// Recorder is a [Device] that runs a graph more cheaply than its operations one by one, or runs its branches side by
// side. On any other device the runtime submits the nodes in order.
type Recorder interface {
	// Record prepares nodes for [VerbReplay] on any of the device's streams. It may block. What the nodes point to stays
	// unchanged until the recording is closed, but their memory and modules may be freed once no replay is to come.
	//
	// It gets a [VerbLibrary] only with [RecordsLibraries]. It calls that node's function once, and makes the function's
	// work part of every replay.
	//
	// Like, if not nil, is an open recording that probably differs only in its arguments. The two may share what is
	// costly to make, and their replays never overlap.
	//
	// After any error but the loss of the device, the runtime does without a recording. So a graph that would gain
	// nothing may be refused with [ErrUnsupported].
	Record(nodes []Node, like Recording) (Recording, error)
}

// Recording is a graph in a back end's own form. Each of its replays is ordered behind the one before.
type Recording interface {
	// Close frees it when no operation uses it. It may block, and may follow the loss of the device.
	Close()
}

// Lender is a [Stream] that another library can put work on while earlier work is still pending.
type Lender interface {
	// Lend calls fn on a thread where the vendor's context is current. Resolve, Submits of nothing but Signals, and Submits by
	// fn itself may come meanwhile. Afterwards the runtime submits a [VerbLibrary], or calls Lend again, or else calls Drain.
	Lend(fn func(Native) error) error

	// Relend is Submit for Lend's fn, when one library has returned and another is next. The operations begin with a
	// [VerbLibrary] that is not timed, and have no Wait. If the stream takes them all, it is lent as when fn began. Otherwise fn
	// must return.
	Relend(ops []Op) (int, error)

	// Drain blocks until all work on the stream has ended, or the device is lost. Only Close follows.
	Drain()
}
