package hip_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/hip"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/platform"
)

// inCallback returns what call returns in a callback of s.
func inCallback(t *testing.T, s *hip.Stream, call func() error) error {
	t.Helper()
	result := make(chan error, 1)
	require.NoError(t, hip.StreamAddCallback(s, func(*hip.Stream, error) { result <- call() }, 0))
	return receive(t, result)
}

func TestCallbackHoldsItsStreamAndNoOther(t *testing.T) {
	begin(t)
	held, other := looseStream(), looseStream()
	x := upload[uint32](0)
	entered, leave := make(chan struct{}), make(chan struct{})
	require.NoError(t, step(held, x, 1))
	require.NoError(t, hip.StreamAddCallback(held, func(s *hip.Stream, status error) {
		assert.Same(t, held, s)
		assert.NoError(t, status)
		close(entered)
		<-leave
	}, 0))
	require.NoError(t, step(held, x, 4))
	receive(t, entered)

	require.NoError(t, step(other, x, 2))
	require.NoError(t, inCallback(t, other, func() error { return nil }))
	require.NoError(t, step(nil, x, 3))
	assert.Equal(t, stepped(1, 2, 3), download(x))
	assert.Equal(t, hip.ErrorNotReady, hip.StreamQuery(held))

	close(leave)
	require.NoError(t, hip.StreamSynchronize(held))
	assert.Equal(t, stepped(1, 2, 3, 4), download(x))
}

func TestCallbacksAlternateWithCopies(t *testing.T) {
	begin(t)
	s, x, host := looseStream(), upload[uint32](0), must(hip.HostMalloc[uint32](1, 0))
	var salts []uint32
	for salt := range uint32(100) {
		salts = append(salts, salt, 7)
		require.NoError(t, step(s, x, salt))
		require.NoError(t, hip.MemcpyAsync[uint32](host, x, 1, hip.MemcpyDeviceToHost, s))
		require.NoError(t, hip.LaunchHostFunc(s, func() { host[0] = host[0]*31 + 7 }))
		require.NoError(t, hip.MemcpyAsync[uint32](x, host, 1, hip.MemcpyHostToDevice, s))
	}
	require.NoError(t, hip.StreamSynchronize(s))
	assert.Equal(t, stepped(salts...), download(x))
}

func TestCallbackThatWaitsForItselfGetsAnError(t *testing.T) {
	begin(t)
	s, follower := must(hip.StreamCreate()), looseStream()
	x, e, host := upload[uint32](5), must(hip.EventCreate()), []uint32{0}
	for name, call := range map[string]func() error{
		"its stream":      func() error { return hip.StreamSynchronize(s) },
		"the null stream": func() error { return hip.StreamSynchronize(nil) },
		"the device":      hip.DeviceSynchronize,
		"a later event":   func() error { return errors.Join(hip.EventRecord(e, s), hip.EventSynchronize(e)) },
		"a stream that follows it": func() error {
			return errors.Join(hip.EventRecord(e, s), hip.StreamWaitEvent(follower, e, 0), hip.StreamSynchronize(follower))
		},
		"a copy on the null stream": func() error { return hip.MemcpyDtoH(host, x, 1) },
		"a copy to pageable memory": func() error { return hip.MemcpyAsync[uint32](host, x, 1, hip.MemcpyDefault, s) },
	} {
		err := inCallback(t, s, call)
		assert.ErrorIs(t, err, hip.ErrorIllegalState, name)
		assert.ErrorIs(t, err, hostqueue.ErrDeadlock, name)
		require.NoError(t, hip.DeviceSynchronize(), name)
		assert.Zero(t, host[0], "%s: a refused copy must not run later", name)
	}
}

func TestTwoCallbacksSynchroniseTheDevice(t *testing.T) {
	begin(t)
	var both sync.WaitGroup
	both.Add(2)
	results := make(chan error, 2)
	for range 2 {
		require.NoError(t, hip.LaunchHostFunc(looseStream(), func() {
			both.Done()
			both.Wait()
			results <- hip.DeviceSynchronize()
		}))
	}
	assert.ErrorIs(t, receive(t, results), hip.ErrorIllegalState)
	assert.ErrorIs(t, receive(t, results), hip.ErrorIllegalState)
}

func TestTwoCallbacksSynchroniseEachOthersStreams(t *testing.T) {
	begin(t)
	a, b, start, results := looseStream(), looseStream(), make(chan struct{}), make(chan error, 2)
	for own, other := range map[*hip.Stream]*hip.Stream{a: b, b: a} {
		require.NoError(t, hip.LaunchHostFunc(own, func() {
			<-start
			results <- hip.StreamSynchronize(other)
		}))
	}
	close(start)
	assert.ErrorIs(t, errors.Join(receive(t, results), receive(t, results)), hip.ErrorIllegalState)
}

func TestACopyInACallbackIgnoresWaitsThatComeAfterIt(t *testing.T) {
	begin(t)
	s, x, e, got := looseStream(), upload[uint32](5), must(hip.EventCreate()), []uint32{0}
	release, result := holdBack(t, nil), make(chan error, 1)
	require.NoError(t, hip.LaunchHostFunc(s, func() { result <- hip.MemcpyDtoH(got, x, 1) }))
	requireBlocked(t, result)
	require.NoError(t, errors.Join(hip.EventRecord(e, s), hip.StreamWaitEvent(nil, e, 0)))
	release()
	err := receive(t, result)
	require.NoError(t, hip.DeviceSynchronize())
	assert.Equal(t, err == nil, got[0] == 5, "the copy gave %v", err) // a slow callback may have come after the wait
}

func TestARunningCallbackKeepsPinnedMemoryThroughAReset(t *testing.T) {
	for name, before := range map[string]func(t *testing.T, pinned []byte){
		"alone":                  func(*testing.T, []byte) {},
		"beside a closed buffer": func(*testing.T, []byte) { check(must(hip.MallocManaged[byte](64)).Close()) },
		"freed in a callback": func(t *testing.T, pinned []byte) {
			check(inCallback(t, looseStream(), func() error { return hip.HostFree(pinned) }))
		},
		"being freed": func(t *testing.T, pinned []byte) {
			requireBlocked(t, inBackground(func() error { return hip.HostFree(pinned) }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := begin(t)
			if name == "beside a closed buffer" {
				needFeature(t, platform.FeatureManaged)
			}
			pinned := must(hip.HostMalloc[byte](1<<20, 0))
			entered, reset, read := make(chan struct{}), make(chan struct{}), make(chan byte)
			pinned[0] = 7
			require.NoError(t, hip.LaunchHostFunc(looseStream(), func() {
				close(entered)
				<-reset
				read <- pinned[0]
			}))
			receive(t, entered)
			before(t, pinned)
			require.NoError(t, hip.DeviceReset())
			time.Sleep(glance)
			assert.NotZero(t, hip.PinnedInUse(native(d)))
			close(reset)
			assert.EqualValues(t, 7, receive(t, read))
			assert.Eventually(t, func() bool { return hip.PinnedInUse(native(d)) == 0 }, patience, time.Millisecond)
		})
	}
}

func TestPinnedMemoryFreedInACallbackOutlastsAPendingCopy(t *testing.T) {
	begin(t)
	s, src, dst := looseStream(), must(hip.HostMalloc[uint32](1024, 0)), must(hip.HostMalloc[uint32](1024, 0))
	src[0] = 7
	exec := captured(t, s, func() { check(hip.MemcpyAsync[uint32](dst, src, 1024, hip.MemcpyHostToHost, s)) })
	release := holdBack(t, s)
	require.NoError(t, hip.GraphLaunch(exec, s))
	require.NoError(t, inCallback(t, looseStream(), func() error { return hip.HostFree(src) }))
	must(hip.HostMalloc[uint32](1024, 0))[0] = 99
	release()
	require.NoError(t, hip.StreamSynchronize(s))
	assert.EqualValues(t, 7, dst[0])
}

func TestCallbackDestroysItsStream(t *testing.T) {
	begin(t)
	s, x := must(hip.StreamCreate()), upload[uint32](0)
	release := holdBack(t, s)
	destroyed := make(chan error, 1)
	require.NoError(t, hip.StreamAddCallback(s, func(own *hip.Stream, _ error) { destroyed <- hip.StreamDestroy(own) }, 0))
	require.NoError(t, step(s, x, 9))
	release()
	require.NoError(t, receive(t, destroyed))
	assert.Equal(t, stepped(9), download(x))
	assert.ErrorIs(t, step(s, x, 1), hip.ErrorInvalidHandle)
}

func TestCallbackUsesTheAPI(t *testing.T) {
	begin(t)
	s, other, x := looseStream(), looseStream(), upload[uint32](0)
	require.NoError(t, inCallback(t, s, func() error {
		scratch, pinned := upload[uint32](1, 2), must(hip.HostMalloc[byte](8, 0))
		return errors.Join(step(other, x, 1), hip.StreamSynchronize(other), step(s, x, 2), hip.Free(scratch), hip.HostFree(pinned))
	}))
	require.NoError(t, hip.StreamSynchronize(s))
	assert.Equal(t, stepped(1, 2), download(x))
}

func TestCallbackResetsTheDevice(t *testing.T) {
	begin(t)
	var got []uint32
	require.NoError(t, inCallback(t, looseStream(), func() error {
		err := hip.DeviceReset()
		x := upload[uint32](0)
		err = errors.Join(err, step(nil, x, 3))
		got = download(x)
		return err
	}))
	assert.Equal(t, stepped(3), got)
}

func TestCallbacksAreToldOfAFailure(t *testing.T) {
	cause := errors.New("out of coffee")
	for name, fail := range map[string]func(){"panic": func() { panic(cause) }, "Goexit": runtime.Goexit} {
		t.Run(name, func(t *testing.T) {
			begin(t)
			s := looseStream()
			release := holdBack(t, s)
			require.NoError(t, hip.LaunchHostFunc(s, fail))
			require.NoError(t, hip.LaunchHostFunc(s, func() { t.Error("a host function ran after a failure") }))
			var order []int
			for i := range 20 {
				if i == 10 {
					release()
				}
				require.NoError(t, hip.StreamAddCallback(s, func(_ *hip.Stream, status error) {
					assert.ErrorIs(t, status, hip.ErrorLaunchFailure)
					assert.Error(t, hip.StreamSynchronize(s))
					order = append(order, i+1)
				}, 0))
			}
			err := hip.StreamSynchronize(s)
			assert.ErrorIs(t, err, hip.ErrorLaunchFailure)
			assert.ErrorContains(t, err, name)
			assert.Equal(t, name == "panic", errors.Is(err, cause))
			assert.Len(t, order, 20)
			assert.IsIncreasing(t, order)
		})
	}
}

func TestCallbackIsToldOfAReset(t *testing.T) {
	begin(t)
	s, status := looseStream(), make(chan error, 1)
	holdBack(t, s)
	require.NoError(t, hip.StreamAddCallback(s, func(_ *hip.Stream, err error) { status <- err }, 0))
	require.NoError(t, hip.DeviceReset())
	assert.ErrorIs(t, receive(t, status), hip.ErrorContextIsDestroyed)
}

func TestBadCallbacks(t *testing.T) {
	begin(t)
	assert.ErrorIs(t, hip.StreamAddCallback(nil, nil, 0), hip.ErrorInvalidValue)
	assert.ErrorIs(t, hip.StreamAddCallback(nil, func(*hip.Stream, error) {}, 1), hip.ErrorInvalidValue)
	assert.ErrorIs(t, hip.LaunchHostFunc(nil, nil), hip.ErrorInvalidValue)
}
