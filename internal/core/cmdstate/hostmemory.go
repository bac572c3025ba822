package cmdstate

// HostUser is an action that knows which ordinary host memory it touches. Any other action may touch all.
type HostUser interface {
	// HostMemory returns nil if it touches none. It may fail to know.
	HostMemory() (slice []byte, known bool)
}

// HostMemoryOf is [HostUser.HostMemory] for any action, or none.
func HostMemoryOf(a Action) (slice []byte, known bool) {
	if user, ok := a.(HostUser); ok {
		return user.HostMemory()
	}
	return nil, a == nil
}

// SliceUser is an action for which gpuq itself may read or write a slice or a file that its constructor was given.
type SliceUser interface{ UsesSlices() bool }

// UsesSlices is [SliceUser.UsesSlices] for any action, or none.
func UsesSlices(a Action) bool {
	user, ok := a.(SliceUser)
	return ok && user.UsesSlices()
}

// StagedRead is a transfer, whose host step may be nothing but a copy into ordinary host memory.
type StagedRead interface {
	// Destination returns that memory once the action is lowered, or nil if it is any other transfer. No part of the memory
	// was pinned while resource.PinCount was pins.
	Destination() (slice []byte, pins uint64)
	// Detach makes a lowered transfer leave its slice alone from now on, and reports whether it could. A Read then fails.
	Detach() bool
}
