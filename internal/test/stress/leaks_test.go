package stress

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/platform"
)

// census is what the process holds. What the system does not tell is 0.
type census struct {
	threads, heap, deviceBytes int
	descriptors                []string // what each refers to
}

func threads() int {
	entries, _ := os.ReadDir("/proc/self/task") // only Linux has it
	return len(entries)
}

func descriptors() (targets []string) {
	links, _ := filepath.Glob("/proc/self/fd/*") // only Linux has them
	for _, link := range links {
		if target, err := os.Readlink(link); err == nil { // the one that listed the folder is closed by now
			targets = append(targets, target)
		}
	}
	return targets
}

func takeCensus(d *platform.Device) census {
	c := census{threads: threads(), descriptors: descriptors(), heap: liveHeap()}
	if free, err := d.FreeMemory(); err == nil {
		c.deviceBytes = int(infoOf(d).MemoryBytes - free)
	}
	return c
}

// requireLevel allows for the threads that Go keeps, and for the pages in which a driver counts its memory.
func requireLevel(t require.TestingT, before, after census) {
	require.LessOrEqual(t, after.threads, before.threads+2*runtime.GOMAXPROCS(0)+8, "threads")
	require.LessOrEqual(t, len(after.descriptors), len(before.descriptors),
		"descriptors: %q before, %q after", before.descriptors, after.descriptors)
	require.LessOrEqual(t, after.heap, before.heap+512<<10, "heap")
	require.LessOrEqual(t, after.deviceBytes, before.deviceBytes+8<<20, "device memory")
}

// requireHeapFalls waits, because a flusher keeps the queues that it has yet to visit, and a busy system may hold it up.
func requireHeapFalls(t require.TestingT, limit int, otherwise string) {
	require.EventuallyWithT(t, func(t *assert.CollectT) { assert.Less(t, liveHeap(), limit) }, 20*time.Second, time.Millisecond, otherwise)
}

// checkLeaks runs a tenth of the cycles to fill what is kept for good, and requires the rest to add nothing.
func checkLeaks(t *testing.T, cycles int, run func(t *testing.T, d *platform.Device, cycles int)) {
	eachID(t, func(t *testing.T, id string) {
		if !inChild(t, id) {
			return
		}
		others, d := goleak.IgnoreCurrent(), find(t, id)
		defer watchdog(t.Name())()
		settle := func() census {
			until(func() bool { return goleak.Find(others) == nil })
			require.Zero(t, allPools(d))
			return takeCensus(d)
		}
		run(t, d, max(cycles/10, len(queueKinds)))
		before := settle()
		run(t, d, cycles)
		requireLevel(t, before, settle())
	})
}

var queueKinds = [][]hostqueue.Option{
	nil, {hostqueue.Worker()}, {hostqueue.Profiling()}, {hostqueue.Waiting(hostqueue.Block)}, {hostqueue.Priority(1)},
}

func TestQueuesLeaveNothingBehind(t *testing.T) {
	checkLeaks(t, scaled(10_000), func(t *testing.T, d *platform.Device, cycles int) {
		r := newRig(t, d)
		defer r.close()
		before := liveHeap()
		for i := range cycles {
			require.NoError(r, r.roundTrip(uint32(i), 16, queueKinds[i%len(queueKinds)]...))
		}
		requireHeapFalls(r, before+512<<10+hostMemoryOfStaging(d), "an open context keeps closed queues")
	})
}

// hostMemoryOfStaging is what an open context may keep on Go's heap, where a fake GPU has its pinned memory.
func hostMemoryOfStaging(d *platform.Device) int {
	if d.ID() == "fake" {
		return 6 << 20
	}
	return 0
}

func TestContextsLeaveNothingBehind(t *testing.T) {
	checkLeaks(t, scaled(100), func(t *testing.T, d *platform.Device, cycles int) {
		for i := range cycles {
			r := newRig(t, d)
			require.NoError(r, r.roundTrip(uint32(i), 1<<18+1, queueKinds[i%len(queueKinds)]...))
			r.enqueue(r.queue(hostqueue.OutOfOrder()), r.churn(r.cell(1)), r.churn(r.cell(2))) // left for Close
			r.alloc(1<<18, platform.Pinned())
			r.close()
		}
	})
}
