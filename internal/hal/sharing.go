package hal

// Sharer is a [Stream] whose work can go to the driver in one submission with that of the device's other streams. Its
// device is a [Combiner].
type Sharer interface {
	// Hold is Submit for operations that end with a Signal, except that it takes all or none, and may keep them on the
	// host. The caller sees to it that [Combiner.Flush] follows soon. A Submit that follows or waits for held operations
	// sends them on too.
	//
	// A Signal with ForStreams may be put off until the stream's next one, unless Hurry names it first.
	Hold(ops []Op) Held

	// HoldRequest is Hold for the whole request of a stream that has no other work, while many streams make such.
	HoldRequest(ops []Op) Held

	// Hurry sends on the stream's held operations, if it has any, because somebody wants to see point reached. It leaves
	// a failure for Flush to report.
	Hurry(point uint64)
}

// Held is the result of [Sharer.Hold].
type Held uint8

// The results.
const (
	NotHeld  Held = iota // the caller must Submit the operations
	HeldOpen             // their submission has room for more
	HeldFull             // a submission is full, and gains nothing by waiting
)

// Combiner is a [Device] whose streams are [Sharer]s.
type Combiner interface {
	// Holding reports whether any operation is held. It is cheap.
	Holding() bool

	// Flush submits some held operations, a full submission if there is any, and reports whether it did. Several
	// calls may run at once. After an error that does not wrap [ErrDeviceLost] the operations are still held.
	Flush() (bool, error)
}
