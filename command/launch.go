package command

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
	"github.com/gpuq-go/gpuq/internal/tap"
	"github.com/gpuq-go/gpuq/platform"
)

// Launch runs k over r. It copies the arguments, and checks them for count and size, and for type where the
// kernel's is known.
//
// An argument is a *platform.Buffer, nil for a null pointer, a [LocalBytes], or a value with no Go pointers in it: a
// number of fixed size, a bool, a platform.Ptr, or an array or struct of these. Go's int and uint are rejected; write int32(n).
// A buffer of structs is rejected for a pointer to a struct of another size, unless one size divides the other.
//
// An OpenCL kernel also takes a *platform.Image and a platform.Sampler, and a HIP kernel a platform.Texture and a
// platform.Surface.
func Launch(k *platform.Kernel, r Range, args ...any) *Command {
	const kind = cmdstate.Launch
	kernel := (*resource.KernelHandle)(k).Kernel()
	if kernel == nil {
		return invalid(kind, hal.Invalid("the kernel is nil"))
	}
	l := launchOf(kernel)
	if err := l.capture(&r, args); err != nil {
		return newCommand(kind, &cmdstate.Invalid{About: kernel.Name, Err: err})
	}
	return newCommand(kind, l)
}

// launch is the action of a Launch. It is most of a command's memory, and the event does not need it, so it goes back
// to its kernel for reuse. It keeps the layout of its arguments and its geometry, because a loop's next launch is likely
// to have the same and can then skip their checks.
type launch struct {
	cmdstate.Base
	kernel     *resource.Kernel
	types      []*resource.ArgType
	values     []uint64 // backs the arguments' Values
	localBytes uint64
	threads    Range
	shapedFor  *resource.Variant // the variant for which op.Shape was resolved from threads and localBytes, or nil
	op         hal.Launch
}

func launchOf(k *resource.Kernel) *launch {
	l, ok := k.Spare.Get().(*launch)
	if !ok {
		l = &launch{kernel: k}
		l.Resources().Program = k.Program
	}
	return l
}

// capture checks and copies the range and the arguments.
func (l *launch) capture(r *Range, args []any) error {
	if l.shapedFor == nil || l.threads != *r {
		if err := r.check(); err != nil {
			return err
		}
		l.threads, l.shapedFor = *r, nil
	}
	if want := len(l.kernel.Accepted); len(args) != want {
		return hal.Invalid("got %d argument(s), but the kernel takes %d", len(args), want)
	}
	if !l.isLaidOutFor(args) {
		l.types = slices.Grow(l.types[:0], len(args))
		for i := range args {
			t, err := argType(l.kernel, i, reflect.TypeOf(args[i]))
			if err != nil {
				return fmt.Errorf("argument %d: %w", i+1, err)
			}
			l.types = append(l.types, t)
		}
		l.layOut()
	}
	return l.copyArguments(args)
}

func (l *launch) isLaidOutFor(args []any) bool {
	for i, t := range l.types {
		if !resource.HasType(&args[i], &t.Type) {
			return false
		}
	}
	return len(l.types) == len(args)
}

// layOut makes room for arguments of l.types.
func (l *launch) layOut() {
	words, uses := 0, l.Resources().Uses[:0]
	for _, t := range l.types {
		words += t.Words()
	}
	l.values, l.op.Args = make([]uint64, words), make([]hal.Arg, len(l.types))
	free := l.values
	l.Resources().Pointers, l.op.Images = nil, false
	for i, t := range l.types {
		l.op.Args[i].Kind = t.Kind
		switch {
		case t.Kind == hal.ArgValue, t.Kind == hal.ArgSampler:
			l.notePointers(t, free)
			l.op.Args[i].Value, free = resource.Bytes(free)[:t.Size], free[t.Words():]
		case t.Kind == hal.ArgBuffer && t.Type != nil:
			uses = append(uses, cmdstate.Use{Arg: i + 1})
		case t.Kind == hal.ArgImage:
			uses, l.op.Images = append(uses, cmdstate.Use{Arg: i + 1}), true
		case t.Kind == hal.ArgTexture: // the pixels, and then the object, which is the one that Lower passes
			uses, l.op.Images = append(uses, cmdstate.Use{Arg: i + 1}, cmdstate.Use{Arg: i + 1}), true
		}
	}
	l.Resources().Uses = uses
}

// notePointers tells the queue where the addresses are in a value of type t.
func (l *launch) notePointers(t *resource.ArgType, value []uint64) {
	r := l.Resources()
	for _, word := range t.PointerWords {
		if r.Pointers == nil {
			r.Pointers = new(cmdstate.Pointers)
		}
		r.Pointers.Words = append(r.Pointers.Words, &value[word])
		r.Pointers.Indirect = r.Pointers.Indirect || t.Indirect
	}
}

func (l *launch) copyArguments(args []any) error {
	uses, localBytes := l.Resources().Uses, uint64(0)
	for i, t := range l.types {
		switch arg := &l.op.Args[i]; t.Kind {
		case hal.ArgValue:
			if value := resource.BytesIn(&args[i], t.Size); len(value) == 4 { // most are, and this spares them a call
				*(*[4]byte)(arg.Value) = [4]byte(value)
			} else {
				copy(arg.Value, value)
			}
		case hal.ArgBuffer:
			if t.Type == nil {
				continue // a null pointer
			}
			use := &uses[0]
			use.View, uses = resource.ViewIn(&args[i]), uses[1:]
			if !use.View.Valid() {
				return hal.Invalid("argument %d: the buffer is nil; for a null pointer pass a plain nil", i+1)
			}
			use.Write = !t.ReadOnly && !use.View.Buffer.ReadOnly
		case hal.ArgLocal:
			bytes := args[i].(LocalBytes)
			if bytes <= 0 || bytes > math.MaxInt32 {
				return hal.Invalid("argument %d: LocalBytes(%d) is no size of local memory", i+1, int(bytes))
			}
			arg.Region.Size = uint64(bytes)
			localBytes += uint64(bytes)
		default:
			var err error
			if uses, err = l.copyImage(uses, i, &args[i]); err != nil {
				return fmt.Errorf("argument %d: %w", i+1, err)
			}
		}
	}
	if l.localBytes != localBytes {
		l.localBytes, l.shapedFor = localBytes, nil
	}
	return nil
}

func (l *launch) Clone() cmdstate.Recordable {
	clone := launchOf(l.kernel)
	if !slices.Equal(clone.types, l.types) {
		clone.types = append(clone.types[:0], l.types...)
		clone.layOut()
	}
	if clone.threads != l.threads || clone.localBytes != l.localBytes {
		clone.threads, clone.localBytes, clone.shapedFor = l.threads, l.localBytes, nil
	}
	copy(clone.values, l.values)
	copy(clone.Resources().Uses, l.Resources().Uses)
	for i := range clone.op.Args {
		clone.op.Args[i].Region.Size = l.op.Args[i].Region.Size // of local memory
	}
	return clone
}

func (*launch) HostMemory() ([]byte, bool) { return nil, true }

func (l *launch) ListMemory(list prefetch.List) prefetch.List {
	list = prefetch.Add(list, prefetch.One(l))
	list = prefetch.Add(list, l.Resources().Uses)
	list = prefetch.Add(list, l.op.Args)
	return prefetch.Add(list, l.values)
}

func (l *launch) Subject() string { return l.kernel.Name }

func (l *launch) Note(c *tap.Command) {
	c.Kernel, c.Global, c.Local = l.kernel.Name, l.op.Global, l.op.Local
}

func (l *launch) Accept(t *cmdstate.Target) (cmdstate.Route, error) {
	uses := l.Resources().Uses
	for i := range uses {
		view := &uses[i].View
		if alignment := uint64(t.Device.Info.Alignment); view.Offset&(alignment-1) != 0 {
			return 0, hal.Invalid("argument %d: the view starts at byte %d, and the alignment on %s is %d",
				uses[i].Arg, view.Offset, t.Device.ID, alignment)
		}
		if !view.Buffer.KernelsReach(t.Slot) {
			return 0, fmt.Errorf("argument %d: %w: kernels on %s cannot use this host memory; copy it to a buffer",
				uses[i].Arg, hal.ErrUnsupported, t.Device.ID)
		}
	}
	if l.op.Images {
		if err := l.acceptImages(t); err != nil {
			return 0, err
		}
	}
	if variant := &l.kernel.Variants[t.Slot]; l.shapedFor != variant {
		l.op.Kernel, l.shapedFor = variant.Native, nil
		if err := l.threads.resolve(&l.op.Shape, t.Device, variant, l.localBytes); err != nil {
			return 0, err
		}
		l.shapedFor = variant
	}
	return cmdstate.OnDevice, nil
}

func (l *launch) Lower(_ *cmdstate.Target, ops []hal.Op, _ bool) ([]hal.Op, cmdstate.Route) {
	return hal.AppendLaunch(ops, l.Operation()), cmdstate.OnDevice
}

func (l *launch) Operation() *hal.Launch {
	if l.op.Global[0] == 0 {
		return nil
	}
	uses := l.Resources().Uses
	for i := range uses {
		l.op.Args[uses[i].Arg-1].Region = uses[i].Region
	}
	return &l.op
}

func (l *launch) Run(_ context.Context, t *cmdstate.Target) error { return cmdstate.RunLowered(l, t) }

func (l *launch) Release(outcome cmdstate.Outcome) {
	if outcome != cmdstate.Succeeded {
		return
	}
	resources := l.Resources()
	for i := range resources.Uses { // a spare launch must not keep buffers alive
		use := &resources.Uses[i]
		use.View, use.Region.Memory, l.op.Args[use.Arg-1].Region.Memory = resource.View{}, nil, nil
	}
	l.kernel.Spare.Put(l)
}
