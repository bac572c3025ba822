package ipc_test

import (
	"encoding/hex"
	"errors"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/hip"
	"github.com/gpuq-go/gpuq/internal/core/resource"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
	"github.com/gpuq-go/gpuq/internal/test/testenv"
	"github.com/gpuq-go/gpuq/internal/tool/conformance"
	"github.com/gpuq-go/gpuq/ipc"
	"github.com/gpuq-go/gpuq/platform"
)

// The tests go through package hip, and so cover its calls too. They run on the double of libcuda, or with
// GPUQ_DEVICE=cuda on a GPU.

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errorOf[T any](_ T, err error) error { return err }

// start returns a process for each role. In those it plays one, and returns nil.
func start(t *testing.T, roles ...func(parent *testenv.Pipe)) (all []*testenv.Process) {
	if testenv.InChild(t) {
		roles[len(os.Getenv("GPUQ_TEST_ROLE"))](testenv.ToParent())
		return nil
	}
	var env []string
	if !strings.HasPrefix(os.Getenv("GPUQ_DEVICE"), "cuda") {
		env = []string{fakecuda.Install(t, fakecuda.Latest), "GPUQ_DEVICE=cuda"}
	}
	for i := range roles {
		all = append(all, testenv.Start(t, append(env, "GPUQ_TEST_ROLE="+strings.Repeat("i", i))...))
	}
	return all
}

func say(p *testenv.Pipe, h ipc.Handle) { p.Say(hex.EncodeToString(h[:])) }
func hear(p *testenv.Pipe) ipc.Handle   { return ipc.Handle(must(hex.DecodeString(p.Hear()))) }

func download(b *platform.Buffer[uint8]) []uint8 {
	values := make([]uint8, b.Len())
	return must(values, hip.MemcpyDtoH(values, b, len(values)))
}

func seenElsewhere(b *platform.Buffer[uint8]) bool {
	region, _ := (*resource.Typed[uint8])(b).View().Buffer.Resident(0, false)
	return region.SeenElsewhere()
}

func TestProcessesTakeTurnsAtMemory(t *testing.T) {
	slowly := func(s *hip.Stream, b *platform.Buffer[uint8], value byte, e *hip.Event) {
		require.NoError(t, hip.LaunchHostFunc(s, func() { time.Sleep(100 * time.Millisecond) }))
		require.NoError(t, hip.MemsetAsync(b, value, b.Len(), s))
		require.NoError(t, hip.EventRecord(e, s))
	}
	p := start(t, func(parent *testenv.Pipe) {
		b, s, e := must(hip.Malloc[uint8](5)), must(hip.StreamCreate()), must(hip.EventCreateWithFlags(hip.EventInterprocess|hip.EventDisableTiming))
		require.False(t, seenElsewhere(b))
		say(parent, must(hip.IpcGetMemHandle(b.Slice(2, 4))))
		require.True(t, seenElsewhere(b))
		slowly(s, b, 1, e)
		say(parent, must(hip.IpcGetEventHandle(e)))
		parent.Hear()
		require.NoError(t, hip.EventSynchronize(e))
		require.NoError(t, hip.StreamSynchronize(s))
		require.Equal(t, []uint8{1, 1, 2, 2, 1}, download(b))
		parent.Say("done")
		parent.Hear()
	}, func(parent *testenv.Pipe) {
		b, e := must(hip.IpcOpenMemHandle[uint8](hear(parent), hip.IpcMemLazyEnablePeerAccess)), must(hip.IpcOpenEventHandle(hear(parent)))
		require.True(t, seenElsewhere(b))
		require.NoError(t, hip.StreamWaitEvent(nil, e, 0))
		require.Equal(t, []uint8{1, 1}, download(b))
		slowly(must(hip.StreamCreate()), b, 2, e)
		parent.Say("recorded")
		parent.Hear()
		require.NoError(t, hip.EventQuery(e))
		require.ErrorContains(t, errorOf(hip.IpcGetMemHandle(b)), "imported")
		require.ErrorIs(t, hip.Free(b), hip.ErrorInvalidValue)
		require.NoError(t, hip.IpcCloseMemHandle(b))
		require.ErrorIs(t, hip.IpcCloseMemHandle(b), hip.ErrorInvalidValue)
		require.NoError(t, hip.DeviceReset())
	})
	if p != nil {
		p[1].Say(p[0].Hear())
		p[1].Say(p[0].Hear())
		p[0].Say(p[1].Hear())
		p[1].Say(p[0].Hear())
		p[1].Passes()
		p[0].Say("leave")
		p[0].Passes()
	}
}

func TestMemoryIsKeptUntilItsImporterHasGone(t *testing.T) {
	p := start(t, func(parent *testenv.Pipe) {
		b, pool := must(hip.Malloc[uint8](4)), must(platform.Default()).PoolStats
		require.NoError(t, hip.MemcpyHtoD(b, []uint8{1, 2, 3, 4}, 4))
		handle := must(hip.IpcGetMemHandle(b))
		require.Equal(t, handle, must(hip.IpcGetMemHandle(b)))
		say(parent, handle)
		parent.Hear()
		require.NoError(t, hip.FreeAsync(b, nil))
		next := must(hip.MallocAsync[uint8](4, nil))
		require.NoError(t, hip.Memset(next, 9, 4))
		require.NoError(t, hip.Free(next))
		require.NoError(t, hip.DeviceReset())
		require.Positive(t, pool().InUseBytes)
		parent.Say("freed")
		parent.Hear()
		require.Eventually(t, func() bool { return pool().InUseBytes == 0 }, 10*time.Second, time.Millisecond)
		require.False(t, seenElsewhere(b))
	}, func(parent *testenv.Pipe) {
		handle := hear(parent)
		b := must(hip.IpcOpenMemHandle[uint8](handle, 0))
		parent.Say("opened")
		parent.Hear()
		require.Equal(t, []uint8{1, 2, 3, 4}, download(b))
		err := errorOf(hip.IpcOpenMemHandle[uint8](handle, 0))
		require.ErrorIs(t, err, ipc.ErrStale)
		require.ErrorIs(t, err, hip.ErrorInvalidHandle)
		parent.Say("intact")
		parent.Hear()
	})
	if p != nil {
		p[1].Say(p[0].Hear())
		p[0].Say(p[1].Hear())
		p[1].Say(p[0].Hear())
		require.Equal(t, "intact", p[1].Hear())
		p[1].Kill()
		p[0].Say("killed")
		p[0].Passes()
	}
}

func TestADeadExporterFailsWaitsAndImports(t *testing.T) {
	p := start(t, func(parent *testenv.Pipe) {
		memory, e := must(hip.IpcGetMemHandle(must(hip.Malloc[uint8](4)))), must(hip.EventCreateWithFlags(hip.EventInterprocess|hip.EventDisableTiming))
		require.NoError(t, hip.LaunchHostFunc(nil, func() { select {} }))
		require.NoError(t, hip.EventRecord(e, nil))
		say(parent, memory)
		say(parent, must(hip.IpcGetEventHandle(e)))
		parent.Hear()
	}, func(parent *testenv.Pipe) {
		memory, e := hear(parent), must(hip.IpcOpenEventHandle(hear(parent)))
		for range 3000 { // a poll must not hold on to a connection
			require.ErrorIs(t, hip.EventQuery(e), hip.ErrorNotReady)
		}
		require.Less(t, len(must(os.ReadDir("/proc/self/fd"))), 200)
		require.NoError(t, hip.StreamWaitEvent(nil, e, 0))
		parent.Say("waiting")
		require.ErrorContains(t, hip.StreamSynchronize(nil), "has ended before the event did")
		parent.Hear()
		require.ErrorIs(t, errorOf(hip.IpcOpenMemHandle[uint8](memory, 0)), ipc.ErrStale)
		require.ErrorIs(t, hip.EventQuery(e), hip.ErrorInvalidHandle)
	})
	if p != nil {
		p[1].Say(p[0].Hear())
		p[1].Say(p[0].Hear())
		p[1].Hear()
		p[0].Kill()
		p[1].Say("killed")
		p[1].Passes()
	}
}

func TestARecordThatHasEndedOutlivesItsProcess(t *testing.T) {
	const processes = 3
	// With one processor, and nothing after the last call, no goroutine has a chance to send the record's end.
	recorder := func(last func(*hip.Event)) func(*testenv.Pipe) {
		return func(parent *testenv.Pipe) {
			e := must(hip.IpcOpenEventHandle(hear(parent)))
			runtime.GOMAXPROCS(1)
			require.NoError(t, hip.EventRecord(e, nil))
			last(e)
			syscall.Exit(0)
		}
	}
	p := start(t, func(parent *testenv.Pipe) {
		e := must(hip.EventCreateWithFlags(hip.EventInterprocess | hip.EventDisableTiming))
		for range processes {
			say(parent, must(hip.IpcGetEventHandle(e)))
			parent.Hear()
			require.NoError(t, hip.EventSynchronize(e))
		}
	}, recorder(func(e *hip.Event) { require.NoError(t, hip.EventSynchronize(e)) }), recorder(func(e *hip.Event) {
		for errors.Is(hip.EventQuery(e), hip.ErrorNotReady) {
		}
	}), recorder(func(e *hip.Event) { require.NoError(t, errors.Join(hip.StreamSynchronize(nil), hip.EventDestroy(e))) }))
	if p != nil {
		for _, recorder := range p[1:] {
			recorder.Say(p[0].Hear())
			require.NoError(t, recorder.Wait())
			p[0].Say("it has ended")
		}
		p[0].Passes()
	}
}

func TestWrongHandlesAndBuffersAreNamed(t *testing.T) {
	for _, p := range start(t, func(*testenv.Pipe) {
		b, plain := must(hip.Malloc[uint8](6)), must(hip.EventCreate())
		good, e := must(hip.IpcGetMemHandle(b)), must(ipc.NewEvent())
		otherKey, otherName := good, good
		otherKey[63]++
		otherName[8]++
		host := must(platform.NewContext(must(platform.Find("host"))))
		for words, err := range map[string]error{
			"none that gpuq has exported": errorOf(hip.IpcOpenMemHandle[uint8](ipc.Handle{}, 0)),
			"stale or foreign":            errorOf(hip.IpcOpenMemHandle[uint8](otherKey, 0)),
			"on another machine":          errorOf(hip.IpcOpenMemHandle[uint8](otherName, 0)),
			"is an event's":               errorOf(hip.IpcOpenMemHandle[uint8](e.Handle(), 0)),
			"is a buffer's":               errorOf(hip.IpcOpenEventHandle(good)),
			"no array of float32":         errorOf(hip.IpcOpenMemHandle[float32](good, 0)),
			"needs an NVIDIA GPU":         errorOf(ipc.Import[uint8](host, good)),
			"buffer is nil":               errorOf(ipc.Export[uint8](nil)),
			"pinned, managed":             errorOf(hip.IpcGetMemHandle(must(hip.MallocManaged[uint8](4)))),
			"is empty":                    errorOf(hip.IpcGetMemHandle(must(hip.Malloc[uint8](0)))),
			"without EventInterprocess":   errorOf(hip.IpcGetEventHandle(plain)),
			"needs EventDisableTiming":    errorOf(hip.EventCreateWithFlags(hip.EventInterprocess)),
		} {
			assert.ErrorContains(t, err, words)
		}
		require.NoError(t, e.Close())
		assert.ErrorIs(t, errorOf(ipc.ImportEvent(e.Handle())), ipc.ErrStale)
		for _, check := range conformance.Checks() {
			if strings.HasPrefix(check.Name, "ipc/") {
				verdict, message := check.Run(t.Context(), must(platform.Default()))
				assert.Equal(t, conformance.Passed, verdict, "%s: %s", check.Name, message)
			}
		}
	}) {
		p.Passes()
	}
}
