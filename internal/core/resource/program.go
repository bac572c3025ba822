package resource

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/compile"
	"github.com/gpuq-go/gpuq/internal/compile/symbols"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/tap"
)

// ErrProgramClosed is the error of whatever needs a program that is closed.
var ErrProgramClosed = fmt.Errorf("the program is %w", hal.ErrClosed)

// Module is a program's code on one device.
type Module struct {
	Native hal.Module
	Image  *hal.Image // nil for Go kernels
	// Instances compiles the instances of kernel templates that Image lacks. It is nil if there can be none.
	Instances *compile.Instances

	kernelNames, globalNames *symbols.Index
}

// Load makes a module of an image.
func (d *Device) Load(image *hal.Image) (Module, error) {
	if d.Info.LoadStalls {
		d.awaitLull()
	}
	module := Module{Image: image}
	err := d.WithMemory(func() (err error) {
		module.Native, err = d.Native.Load(image)
		return err
	})
	return module, err
}

// index lists the module's symbols once, so that a lookup does not cost more in a larger program.
func (m *Module) index() {
	var instances map[string]string
	if m.Image != nil {
		instances = m.Image.Instances
	}
	m.kernelNames = symbols.NewIndex(m.Native.Symbols(), instances)
	if globals, ok := m.Native.(hal.Globals); ok {
		m.globalNames = symbols.NewIndex(globals.GlobalSymbols(), nil)
	}
}

// Program is a module on each device of a context.
type Program struct {
	Context *Context
	Modules []Module

	refs     Refs
	commands queueRefs
	exposure exposure // of its variables
	object   *tap.Object
	mu       sync.Mutex
	byName   map[string]*KernelHandle
	globals  map[uint64]*Buffer      // by address, so that a Copy can tell when its sides are one variable
	kernels  []map[string]hal.Kernel // by symbol, for each device
	added    addedInstances
}

// ProgramHandle is the underlying type of platform.Program.
type ProgramHandle struct{ program Program }

// Program returns the state behind the handle, which may be nil.
func (h *ProgramHandle) Program() (*Program, error) {
	if h == nil || h.program.Context == nil {
		return nil, hal.Invalid("the program is nil, or did not come from Build")
	}
	return &h.program, nil
}

// NewProgram takes over a module for each device, also if it fails.
func (c *Context) NewProgram(modules []Module) (*ProgramHandle, error) {
	h := new(ProgramHandle)
	p := &h.program
	p.Context, p.Modules, p.byName = c, modules, map[string]*KernelHandle{}
	p.globals = map[uint64]*Buffer{}
	p.added.init()
	p.commands.init(&p.refs)
	for i := range modules {
		modules[i].index()
		p.kernels = append(p.kernels, map[string]hal.Kernel{})
	}
	p.object = c.created(tap.Program, 0)
	if err := add(c, c.programs, p); err != nil {
		p.added.cancel()
		p.object.Freed()
		Unload(modules)
		return nil, err
	}
	return h, nil
}

// Unload closes modules that nothing uses.
func Unload(modules []Module) {
	for _, m := range modules {
		_ = m.Native.Close() // only a lost device fails here, and its queues report that
	}
}

// Acquire keeps the code loaded until Release. It fails if the program is closed.
func (p *Program) Acquire() bool { return p.refs.Acquire() }

// Release undoes Acquire. It never blocks.
func (p *Program) Release() {
	if p.refs.Release() {
		p.free()
	}
}

// AcquireFor is Acquire for a command of a queue.
func (p *Program) AcquireFor(q QueueID) bool { return p.commands.of(q).Acquire() }

// ReleaseFor undoes AcquireFor. It never blocks.
func (p *Program) ReleaseFor(q QueueID) {
	if p.commands.of(q).Release() {
		p.Release()
	}
}

// Close unloads the code once nothing uses it and the device is idle. It never blocks.
func (p *Program) Close() {
	p.added.cancel()
	if p.refs.Close() {
		p.free()
	}
	p.commands.close(p)
	p.exposure.end(p, p.Context)
}

func (p *Program) free() {
	for slot, d := range p.Context.Devices {
		modules := append([]Module{p.Modules[slot]}, p.added.modules[slot]...)
		d.WhenIdle(0, func() { Unload(modules) })
	}
	p.object.Freed()
	remove(p.Context, p.Context.programs, p)
}

// Kernel is an entry point on each device of a context.
type Kernel struct {
	Program  *Program
	Name     string
	Variants []Variant
	// Accepted remembers, for each parameter, the last type of argument that passed its checks.
	Accepted []atomic.Pointer[ArgType]
	// Spare holds launches that have ended, for package command to use again.
	Spare sync.Pool
}

// Variant is a kernel on one device.
type Variant struct {
	Native hal.Kernel
	Info   *hal.KernelInfo
	Params []hal.Param
}

// ArgType is how arguments of one Go type are passed to one parameter.
type ArgType struct {
	Type     reflect.Type
	Kind     hal.ArgKind
	Size     uintptr
	ReadOnly bool

	PointerWords []int // which of a value's words are each a platform.Ptr
	Indirect     bool  // one of those points to further ones
}

// Words returns the room that a value takes, which keeps the next one aligned.
func (t *ArgType) Words() int { return int(t.Size+7) / 8 }

// KernelHandle is the underlying type of platform.Kernel.
type KernelHandle struct{ kernel Kernel }

// Kernel returns the state behind the handle, or nil if there is none.
func (h *KernelHandle) Kernel() *Kernel {
	if h == nil || h.kernel.Program == nil {
		return nil
	}
	return &h.kernel
}

// KernelNames lists the kernels that were built for the device in slot.
func (p *Program) KernelNames(slot int) []string { return p.Modules[slot].kernelNames.Names() }

// Kernel finds an entry point by the name that it has in the source, and compiles it if it is a missing instance.
func (p *Program) Kernel(name string) (*KernelHandle, error) {
	for slot, d := range p.Context.Devices {
		if err := p.instantiate(slot, name); err != nil {
			return nil, d.RecordIfLost(&DeviceError{d, err})
		}
	}
	if !p.Acquire() {
		return nil, ErrProgramClosed
	}
	defer p.Release()
	p.mu.Lock()
	defer p.mu.Unlock()
	if h := p.byName[name]; h != nil {
		return h, nil
	}
	variants := make([]Variant, len(p.Modules))
	for slot, d := range p.Context.Devices {
		native, err := p.load(slot, name)
		if err != nil {
			return nil, d.RecordIfLost(fmt.Errorf("on %s: %w", d.ID, err))
		}
		variants[slot] = Variant{native, native.Info(), symbols.Params(native.Info().Signature)}
		if got, first := len(variants[slot].Params), len(variants[0].Params); got != first {
			return nil, hal.Invalid("it has %d parameters on %s but %d on %s", first, p.Context.Devices[0].ID, got, d.ID)
		}
	}
	h := &KernelHandle{Kernel{Program: p, Name: name, Variants: variants, Accepted: make([]atomic.Pointer[ArgType], len(variants[0].Params))}}
	p.byName[name] = h
	return h, nil
}

func (p *Program) load(slot int, name string) (hal.Kernel, error) {
	m := p.Modules[slot]
	if native := p.added.kernels[instanceKey{slot, name}]; native != nil {
		return native, nil
	}
	symbol, err := m.kernelNames.Resolve(name)
	if err != nil && m.Image != nil && !m.kernelNames.Knows(name) {
		err = cmp.Or(compile.Unavailable(m.Image, name), err)
	}
	if err != nil {
		return nil, err
	}
	return p.prepare(slot, m, symbol)
}

// prepare returns the kernel of a symbol in m, which it asks for only once.
func (p *Program) prepare(slot int, m Module, symbol string) (hal.Kernel, error) {
	if p.kernels[slot][symbol] == nil {
		var native hal.Kernel
		err := p.Context.Devices[slot].WithMemory(func() (err error) { // a driver may load code only now
			native, err = m.Native.Kernel(symbol)
			return err
		})
		if err != nil {
			return nil, err
		}
		p.kernels[slot][symbol] = native
	}
	return p.kernels[slot][symbol], nil
}

// Global returns a variable of the program as a buffer. Each device has its own, so nothing moves between them.
func (p *Program) Global(name string) (*Buffer, error) {
	if !p.Acquire() {
		return nil, ErrProgramClosed
	}
	defer p.Release()
	b := &Buffer{Context: p.Context, program: p}
	for slot, d := range p.Context.Devices {
		var region hal.Region
		err := d.WithMemory(func() (err error) {
			region, err = p.Modules[slot].global(name)
			return err
		})
		if err != nil {
			return nil, d.RecordIfLost(fmt.Errorf("on %s: %w", d.ID, err))
		}
		if slot > 0 && region.Size != b.Size {
			return nil, hal.Invalid("it has %d bytes on %s but %d on %s", b.Size, p.Context.Devices[0].ID, region.Size, d.ID)
		}
		b.Size, b.copies = region.Size, append(b.copies, storage{region: region})
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	key := b.copies[0].region.Address()
	if p.globals[key] == nil {
		p.globals[key] = b
	}
	return p.globals[key], nil
}

func (m *Module) global(name string) (hal.Region, error) {
	globals, ok := m.Native.(hal.Globals)
	if !ok {
		return hal.Region{}, fmt.Errorf("%w: this form of program has no variables that the host can reach", hal.ErrUnsupported)
	}
	symbol, err := m.globalNames.Resolve(name)
	if err != nil {
		if region, unlisted := globals.Global(name); unlisted == nil {
			return region, nil
		}
		return hal.Region{}, err
	}
	return globals.Global(symbol)
}

// Slot is [Context.Slot] for a program that is still open.
func (p *Program) Slot(d *Device) (int, error) {
	if !p.Acquire() {
		return 0, ErrProgramClosed
	}
	defer p.Release()
	return p.Context.Slot(d)
}
