package cuda

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
)

// The random loops of the stress tests check the results of these techniques. Here each must be seen to be used, or not.

const comesBack = 12 // times, after which every shape has its graph

// confine gives advance the footprint that its real code has.
func (r *rig) confine() {
	r.advance.Info().Footprint = hal.Footprint{Confined: true, Reads: 1, Writes: 1, NeverWaits: true}
}

func (r *rig) advanceOn(x hal.Region) hal.Op {
	return launchOf(r.advance, 1, hal.Arg{Kind: hal.ArgBuffer, Region: x}, value(1), value(1))
}

// count returns by how much a count rises in one run of ops, once their shape is known.
func (r *rig) count(name string, ops ...hal.Op) int {
	for range comesBack {
		r.run(ops...)
	}
	return r.during(name, func() { r.run(ops...) })
}

func (r *rig) independent(kind hal.MemoryKind) (ops []hal.Op) {
	for range 24 {
		ops = append(ops, r.advanceOn(r.alloc(kind, 4)))
	}
	return ops
}

// poll puts a kernel that may be waiting for anything on another stream, and returns what ends it.
func (r *rig) poll() (end func()) {
	other, insist := r.newStream(), r.kernel("insist")
	insist.Info().Footprint = hal.Footprint{}
	_, err := other.Submit([]hal.Op{launchOf(insist, 1, value(1))})
	require.NoError(r, err)
	return func() {
		_, err := other.Submit([]hal.Op{{Verb: hal.VerbSignal, Point: 1}})
		require.NoError(r, err)
		require.NoError(r, other.Wait(1))
	}
}

func TestOnlyLaunchesThatNobodyCouldTellApartAreBranched(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		ops := r.independent(hal.DeviceMemory)
		assert.Positive(r, r.count("branches", ops...))
		assert.Zero(r, r.count("branches", r.independent(hal.PinnedMemory)...), "the host sees it")
		assert.Zero(r, r.count("branches", r.independent(hal.ManagedMemory)...), "the host sees it")

		whole, views := r.alloc(hal.DeviceMemory, 4*24), []hal.Op(nil)
		for i := range uint64(24) {
			views = append(views, r.advanceOn(whole.Sub(4*i, 4)))
		}
		assert.Zero(r, r.count("branches", views...), "the same kernels, on one allocation")

		end := r.poll()
		assert.Zero(r, r.count("branches", ops...), "another stream may be watching")
		end()
		assert.Positive(r, r.count("branches", ops...))

		for _, op := range ops {
			op.Launch.Args[0].Region.Memory.(*memory).shares.Add(1)
		}
		assert.Zero(r, r.count("branches", ops...), "another process sees it")
	})
}

// loadWithTwins is load for a module with a Companion. The double looks for the wait anywhere in the text.
func (r *rig) loadWithTwins() { r.loadWith([]byte(PTX + "\n// griddepcontrol.wait\n")) }

// replayOf records nodes, and returns the operation that replays them.
func (r *rig) replayOf(nodes ...hal.Node) hal.Op {
	recording, err := r.device.Record(nodes, nil)
	require.NoError(r, err)
	r.Cleanup(recording.Close)
	return hal.Op{Verb: hal.VerbReplay, Replay: recording}
}

func TestRecordedKernelsStartEarlyOnlyWithinABranch(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.loadWithTwins()
		x := r.alloc(hal.DeviceMemory, 4)
		step := func(after ...int) hal.Node { return hal.Node{Op: r.advanceOn(x), After: after} }
		fill := hal.Node{Op: hal.Op{Verb: hal.VerbFill, Fill: &hal.Fill{Dst: x, Pattern: []byte{1}}}}
		library := hal.Node{Op: hal.Op{Verb: hal.VerbLibrary}, After: []int{2}, Library: func(hal.Native) error { return nil }}
		large := step(0)
		large.Launch.Groups[0] = maxEarlyBlocks*uint32(r.device.info.ComputeUnits) + 1
		for name, c := range map[string]struct {
			nodes []hal.Node
			early int
		}{
			"a chain":           {[]hal.Node{step(), step(0), step(1), step(2)}, 3},
			"a fork and a join": {[]hal.Node{step(), step(0), step(0), step(1), step(2, 3)}, 1},
			"behind a fill":     {[]hal.Node{fill, step(0), step(1)}, 1},
			"around a library":  {[]hal.Node{step(), step(0), step(1), library, step(3)}, 1},
			"a large grid":      {[]hal.Node{step(), large}, 0},
		} {
			assert.Equal(r, c.early, r.count("early starts", r.replayOf(c.nodes...)), name)
		}
	})
}

func TestReorderingCanBeTurnedOff(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.loadWithTwins()
		r.confine()
		x := r.alloc(hal.DeviceMemory, 4)
		ops := append(r.independent(hal.DeviceMemory), hal.Op{Verb: hal.VerbFill, Fill: &hal.Fill{Dst: x, Pattern: []byte{1}}})
		r.run(r.replayOf(hal.Node{Op: r.advanceOn(x)}, hal.Node{Op: r.advanceOn(x), After: []int{0}}))
		assert.Zero(r, r.count("branches", ops...)+r.Count("early starts"))
	}, "GPUQ_REORDER=0")
}

func TestSmallTransfersAndTimesJoinTheGraphOfALaunch(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		x, out := r.alloc(hal.DeviceMemory, 8), r.alloc(hal.PinnedMemory, 8)
		fill := hal.Op{Verb: hal.VerbFill, Fill: &hal.Fill{Dst: x, Pattern: []byte{1, 0}}}
		read := hal.Op{Verb: hal.VerbCopy, Copy: &hal.Copy{Dst: out, Src: x}}
		const byEngine = "cuMemcpyDtoHAsync_v2"
		assert.Zero(r, r.count(byEngine, fill, r.advanceOn(x), read))
		assert.Equal(r, []byte{32, 0, 31, 0, 1, 0, 1, 0}, out.Bytes())
		assert.Positive(r, r.Count("early starts"))
		assert.Equal(r, 1, r.count(byEngine, fill, read), "no launch is beside it")
		end := r.poll()
		assert.Equal(r, 1, r.count(byEngine, fill, r.advanceOn(x), read), "another stream may hold every multiprocessor")
		end()

		r.pairClock()
		for round := range comesBack {
			before, timed, marker := time.Now(), r.advanceOn(x), hal.Op{Timing: new(hal.Timing)}
			timed.Timing = new(hal.Timing)
			events := r.during("cuEventRecord", func() { r.run(timed, marker) })
			require.NoError(r, r.stream.Resolve(timed.Timing))
			require.NoError(r, r.stream.Resolve(marker.Timing))
			assert.WithinRange(r, timed.Timing.Start, before, timed.Timing.End)
			assert.WithinRange(r, marker.Timing.End, before, time.Now())
			assert.Equal(r, round >= missesBeforeGraph(4), events == 0, "round %d", round)
		}
	})
}

// takeTurns holds launches on two streams, each of which waits for the other's last.
func (r *rig) takeTurns(streams [2]hal.Stream, points *[2]uint64, turns int) {
	for turn := range turns {
		own, other := turn%2, 1-turn%2
		points[own]++
		ops := []hal.Op{{Verb: hal.VerbWait, Other: streams[other], Point: points[other]}, r.steps(1, 1)[0], {Verb: hal.VerbSignal, Point: points[own], ForStreams: true}}
		require.NotEqual(r, hal.NotHeld, streams[own].(hal.Sharer).Hold(ops))
	}
}

func TestStreamsThatWaitForEachOtherShareAChain(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		streams, points := [2]hal.Stream{r.stream, r.newStream()}, new([2]uint64)
		for range comesBack {
			r.takeTurns(streams, points, 10)
			require.NoError(r, streams[1].Wait(points[1]), "a wait needs no Flush")
		}
		first := r.device.sharing.carriers.carriers[0]
		require.NoError(r, first.Wait(first.point))
		carriers, resume := len(r.device.sharing.carriers.carriers), r.Pause()
		assert.Equal(r, 3, r.during(replay, func() {
			for range 3 {
				r.takeTurns(streams, points, 10)
				sent, err := r.device.Flush()
				require.NoError(r, err)
				require.True(r, sent)
			}
		}))
		assert.False(r, r.device.Holding())
		assert.Zero(r, r.Count("branches"))
		assert.Len(r, r.device.sharing.carriers.carriers, carriers, "each graph needs all of the last")

		r.point = points[0] // its own work must follow what the carrier has
		r.submit(append([]hal.Op{{Verb: hal.VerbWait, Other: streams[1], Point: points[1]}}, r.steps(1, 1)...)...)
		resume()
		r.run()
	})
}

func TestHeldWorkOutlastsAFailureOfTheDriver(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		streams, points := [2]hal.Stream{r.stream, r.newStream()}, new([2]uint64)
		r.takeTurns(streams, points, 3)
		r.Fail(single, 2, int(outOfMemory))
		_, err := r.device.Flush()
		require.ErrorIs(r, err, hal.ErrOutOfMemory)
		assert.True(r, r.device.Holding())
		r.point = points[0]
		r.run()
	})
}

func TestAKernelThatMayWaitIsNotHeld(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.advance.Info().Footprint = hal.Footprint{}
		assert.Equal(r, hal.NotHeld, r.stream.(hal.Sharer).Hold(append(r.steps(1, 1), r.signal())))
	})
}

func TestAStreamWhoseGroupsQueueUpGetsFewerBranches(t *testing.T) {
	onDouble(t, fakecuda.Latest, func(r *rig) {
		r.confine()
		ops := slices.Concat(r.independent(hal.DeviceMemory), r.independent(hal.DeviceMemory), r.independent(hal.DeviceMemory))
		roots := func(groups int) int {
			for range groups {
				require.Equal(r, hal.HeldFull, r.stream.(hal.Sharer).Hold(append(slices.Clone(ops), r.signal())))
			}
			r.run()
			return len(ops) - len(r.stream.(*stream).brancher.lastEdges)
		}
		assert.Equal(r, maxBranches, roots(1))
		assert.Equal(r, cheapBranches, roots(2))
		assert.Equal(r, maxBranches, roots(1))
	})
}
