package cmdstate

import (
	"fmt"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/eventstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
)

// Use is a command's use of a view.
type Use struct {
	View    resource.View
	Write   bool
	Foreign bool // the buffer may belong to another context than the queue's, as in a Copy
	// Placed says that the constructor has set Slot, and Unordered that an earlier Use of the same buffer on another
	// device orders the command in its place.
	Placed, Unordered bool
	Arg               int // which of a kernel's arguments it is, from 1, or 0

	Slot   int        // set by Acquire: which device of the buffer's context is used
	Region hal.Region // set by Bind
}

// Device returns the device whose storage is used.
func (u *Use) Device() *resource.Device { return u.View.Buffer.Context.Devices[u.Slot] }

// Resources is what must stay alive, and be on the device, while a command runs.
type Resources struct {
	Uses    []Use
	Program *resource.Program
	queue   resource.QueueID // for which Program has been acquired
	Frees   bool             // the command is a Free: enqueuing it closes the buffers

	Pointers *Pointers // nil unless it is a launch with a platform.Ptr among its values
	Replay   *ReplayResources
	Parties  []Party
}

// ReplayResources is what the replay of a graph has beyond other commands.
type ReplayResources struct {
	Serials []*resource.Serial // keep it from overlapping other replays
	Freed   Resources          // enqueuing it closes these of its buffers
}

// Pointers are the addresses in a launch's arguments.
type Pointers struct {
	Words    []*uint64
	Indirect bool // some point to further ones
}

// Acquire keeps everything alive until Release, or else nothing. Self is the event of the command.
func (r *Resources) Acquire(t *Target, self *eventstate.Event) error {
	if p := r.Program; p != nil {
		if p.Context != t.Context {
			return hal.Invalid("the kernel belongs to another context, on %s, and the queue is on %s", p.Context.Object.Device, t.Device.ID)
		}
		if r.queue = t.Queue; !p.AcquireFor(r.queue) {
			return resource.ErrProgramClosed
		}
	}
	for i := range r.Uses {
		if err := r.Uses[i].acquire(t, self); err != nil {
			r.release(i)
			if arg := r.Uses[i].Arg; arg > 0 {
				return fmt.Errorf("argument %d: %w", arg, err)
			}
			return err
		}
	}
	if r.Parties == nil {
		return nil
	}
	err := enterAll(r.Parties)
	if err != nil {
		r.release(len(r.Uses))
	}
	return err
}

func (u *Use) acquire(t *Target, self *eventstate.Event) error {
	b := u.View.Buffer
	own := b.Context == t.Context
	if !own && !u.Foreign {
		return hal.Invalid("the %s belongs to another context, on %s, and the queue is on %s; only Copy crosses contexts",
			b.Noun(), b.Context.Object.Device, t.Device.ID)
	}
	if b.IsReusable() && !b.AtHome(t.Queue) {
		b.NoteUse(self)
	}
	if !b.Acquire() {
		return b.ClosedError()
	}
	if u.Placed {
		return nil
	}
	if own {
		u.Slot = t.Slot
	} else if slot := slices.Index(b.Context.Devices, t.Device); slot >= 0 {
		u.Slot = slot
	} else {
		u.Slot = b.Home()
	}
	return nil
}

// AreFixed reports whether Commit has nothing to do for a launch, and Bind has the same result whenever it is called.
func (r *Resources) AreFixed() bool {
	return r.Pointers == nil && !slices.ContainsFunc(r.Uses, func(u Use) bool { return !u.View.Buffer.IsFixed() })
}

// Release undoes Acquire.
func (r *Resources) Release() {
	leaveAll(r.Parties)
	r.release(len(r.Uses))
}

func (r *Resources) release(uses int) {
	for i := range r.Uses[:uses] {
		r.Uses[i].View.Buffer.Release()
	}
	if r.Program != nil {
		r.Program.ReleaseFor(r.queue)
	}
}

// Commit is called when the command's Enqueue can no longer fail. It appends to deps the earlier commands that use
// the same memory and must end first: on other devices, or through a buffer whose storage was handed on.
func (r *Resources) Commit(t *Target, self *eventstate.Event, deps []Dep) []Dep {
	spans, indirect := false, false
	for i := range r.Uses {
		view := &r.Uses[i].View
		spans = spans || view.Buffer.SpansDevices()
		if view.Buffer.IsReusable() {
			deps = r.commitReusable(view.Buffer, t, deps)
		}
		if r.Frees {
			view.CloseInQueue()
		} else if view.Buffer.HoldsPointers() {
			indirect = true
		}
	}
	if indirect || r.Pointers != nil {
		deps = r.commitPointers(t, indirect, deps)
	}
	if !spans && r.Replay == nil && r.Parties == nil {
		return deps
	}
	resource.OrderLock.Lock()
	defer resource.OrderLock.Unlock()
	if r.Replay != nil {
		for _, serial := range r.Replay.Serials {
			deps = follow(serial, t, self, deps)
		}
	}
	for _, p := range r.Parties {
		deps = follow(p.Serial(), t, self, deps)
	}
	for i := range r.Uses {
		u := &r.Uses[i]
		// Both sides of a Copy may be one buffer, whose Home can change between them.
		if first := &r.Uses[0]; first.View.Buffer == u.View.Buffer && !u.Placed {
			u.Slot = first.Slot
		}
		if b := u.View.Buffer; b.SpansDevices() && !u.Unordered {
			for _, earlier := range b.Order(u.Slot, u.Write, self) {
				deps = append(deps, Dep{Event: earlier, OrderOnly: true})
			}
		}
	}
	return deps
}

// follow appends what keeps a command behind the earlier ones of serial.
func follow(serial *resource.Serial, t *Target, self *eventstate.Event, deps []Dep) []Dep {
	var queue resource.QueueID
	if t.InOrder {
		queue = t.Queue
	}
	if earlier := serial.Order(queue, self); earlier != nil {
		deps = append(deps, Dep{Event: earlier, OrderOnly: true})
	}
	return deps
}

func (r *Resources) commitReusable(b *resource.Buffer, t *Target, deps []Dep) []Dep {
	if b.Closed() && !r.Frees { // the command follows the buffer's Free within one Enqueue
		b.Withhold()
	}
	if !b.AtHome(t.Queue) {
		if ready := b.Ready(); ready != nil {
			deps = append(deps, Dep{Event: ready, OrderOnly: true})
		}
	}
	return deps
}

// commitPointers orders a command that carries addresses behind the earlier buffers that had the same ones. Indirect says
// that it uses a buffer with addresses in it.
func (r *Resources) commitPointers(t *Target, indirect bool, deps []Dep) []Dep {
	if indirect || r.Pointers.Indirect {
		for _, ready := range t.Context.ReadyAnywhere(t.Queue) {
			deps = append(deps, Dep{Event: ready, OrderOnly: true})
		}
		return deps
	}
	for _, word := range r.Pointers.Words {
		if ready := t.Context.ReadyAt(resource.Address(*word), t.Queue); ready != nil {
			deps = append(deps, Dep{Event: ready, OrderOnly: true})
		}
	}
	return deps
}

// Bind sets each use's Region. It returns false if a buffer has to be allocated or moved first, which may block.
func (r *Resources) Bind() bool {
	if r.Frees {
		return true
	}
	for i := range r.Uses {
		u := &r.Uses[i]
		whole, ok := u.View.Buffer.Resident(u.Slot, u.Write)
		if !ok {
			return false
		}
		u.Region = whole.Sub(u.View.Offset, u.View.Size)
	}
	return true
}

// BindWaiting is Bind for a caller that can block.
func (r *Resources) BindWaiting() error {
	if r.Bind() {
		return nil
	}
	for i := range r.Uses {
		u := &r.Uses[i]
		whole, err := u.View.Buffer.MakeResident(u.Slot, u.Write)
		if err != nil {
			return err
		}
		u.Region = whole.Sub(u.View.Offset, u.View.Size)
	}
	return nil
}
