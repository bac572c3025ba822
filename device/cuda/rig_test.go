package cuda

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

// PTX declares the kernels that the double knows by name. It is exported for the tests of package cuda_test.
const PTX = `.version 8.0
.target sm_75
.address_size 64
.visible .entry advance(.param .u64 x, .param .u32 salt, .param .u32 n) { ret; }
.visible .entry churn(.param .u64 x, .param .u32 rounds) { ret; }
.visible .entry insist(.param .u32 holds) { ret; }
`

const cellCount = 64

// rig is one stream on the double, with cells of pinned memory and what they should hold.
type rig struct {
	*testing.T
	*fakecuda.Double
	device *device
	stream hal.Stream
	module hal.Module
	cells  hal.Region

	advance hal.Kernel
	want    [cellCount]uint32
	salt    uint32
	point   uint64
}

func onDouble(t *testing.T, version int, test func(*rig), env ...string) {
	fakecuda.Run(t, version, func(double *fakecuda.Double) {
		devices, err := driver{}.Devices()
		require.NoError(t, err)
		r := &rig{T: t, Double: double, device: devices[0].(*device)}
		require.NoError(t, r.device.Open())
		r.stopPairing()
		r.stream = r.newStream()
		r.cells = r.alloc(hal.PinnedMemory, 4*cellCount)
		clear(r.cells.Bytes())
		r.load()
		test(r)
		threadsAreRestored := func() bool { return r.Count("pushed contexts") == 0 && r.Count("relaxed threads") == 0 }
		require.Eventually(t, threadsAreRestored, 10*time.Second, time.Millisecond)
	}, append([]string{"GPUQ_CUDA_GRAPHS=1"}, env...)...)
}

// stopPairing keeps the clock's goroutine from starting, since its calls would be counted, and would use up the failures
// that are meant for the test's own.
func (r *rig) stopPairing() {
	require.Eventually(r, func() bool { return r.device.clock.pairing.CompareAndSwap(false, true) }, time.Minute, time.Millisecond)
}

// pairClock lets that goroutine run until stamps can be used.
func (r *rig) pairClock() {
	r.device.clock.pairing.Store(false)
	require.Eventually(r, r.device.canStamp, time.Minute, time.Millisecond)
	r.stopPairing()
}

func (r *rig) newStream() hal.Stream {
	s, err := r.device.NewStream(hal.StreamOptions{})
	require.NoError(r, err)
	return s
}

func (r *rig) alloc(kind hal.MemoryKind, size uint64) hal.Region {
	memory, err := r.device.Alloc(kind, size)
	require.NoError(r, err)
	return hal.Region{Memory: memory, Size: size}
}

func (r *rig) load() { r.loadWith(nil) }

func (r *rig) loadWith(companion []byte) {
	var err error
	r.module, err = r.device.Load(&hal.Image{Code: []byte(PTX), Companion: companion})
	require.NoError(r, err)
	r.advance = r.kernel("advance")
}

func (r *rig) kernel(name string) hal.Kernel {
	k, err := r.module.Kernel(name)
	require.NoError(r, err)
	return k
}

func value(v uint32) hal.Arg { return hal.Arg{Value: binary.LittleEndian.AppendUint32(nil, v)} }

func launchOf(k hal.Kernel, groups uint32, args ...hal.Arg) hal.Op {
	shape := hal.Shape{Groups: [3]uint32{groups, 1, 1}, Local: [3]uint32{1, 1, 1}}
	return hal.Op{Verb: hal.VerbLaunch, Launch: &hal.Launch{Kernel: k, Shape: shape, Args: args}}
}

// step returns a launch that advances the first cells, one for each group.
func (r *rig) step(groups int, salt uint32) hal.Op {
	for i := range r.want[:min(groups, cellCount)] {
		r.want[i] = r.want[i]*31 + salt
	}
	return launchOf(r.advance, uint32(groups), hal.Arg{Kind: hal.ArgBuffer, Region: r.cells}, value(salt), value(cellCount))
}

// steps returns count steps of one size, each with a new salt.
func (r *rig) steps(count, groups int) (ops []hal.Op) {
	for range count {
		r.salt++
		ops = append(ops, r.step(groups, r.salt))
	}
	return ops
}

func (r *rig) signal() hal.Op {
	r.point++
	return hal.Op{Verb: hal.VerbSignal, Point: r.point}
}

func (r *rig) submit(ops ...hal.Op) {
	r.Helper()
	for len(ops) > 0 {
		n, err := r.stream.Submit(ops)
		require.NoError(r, err)
		ops = ops[n:]
	}
}

// run submits ops, waits for them, and checks the cells.
func (r *rig) run(ops ...hal.Op) {
	r.Helper()
	r.submit(append(ops, r.signal())...)
	require.NoError(r, r.stream.Wait(r.point))
	var got [cellCount]uint32
	_, err := binary.Decode(r.cells.Bytes(), binary.LittleEndian, &got)
	require.NoError(r, err)
	require.Equal(r, r.want, got)
}

// during returns by how much a count rises while fn runs.
func (r *rig) during(name string, fn func()) int {
	before := r.Count(name)
	fn()
	return r.Count(name) - before
}
