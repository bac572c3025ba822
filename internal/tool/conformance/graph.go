package conformance

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/internal/tool/testkernels"
	"github.com/gpuq-go/gpuq/platform"
)

var graphRules = []func(*rig){
	replayRunsTheCommandsAgain, recordingUsesCommandsUp, mistakesLeaveCommandsAsTheyWere, branchesKeepTheirEdges,
	slicesAreUsedAtEachReplay, boxesAndLongPatternsReplay, hostStepsHoldBackOnlyTheirDependants, replaysNeverOverlap,
	failureFailsOnlyItsReplay, graphsNest, updateChangesLaterReplays, updateNeedsTheSameShape, closedThingsRejectAReplay,
	graphAllocatesAndFrees, replayCanBeTimed, longChainKeepsItsOrder,
}

func (r *rig) record(cmds ...*command.Command) *command.Graph {
	return must(command.Record(cmds...))(r)
}

// expectAll adds the launches of these salts to what the buffer should hold.
func (t *tally) expectAll(salts ...uint32) {
	for _, salt := range salts {
		t.expect(salt)
	}
}

func replayRunsTheCommandsAgain(r *rig) {
	x := r.tally(64)
	g := r.record(x.launch(1), x.launch(2), command.Marker(), x.launch(3))
	x.check()
	r.bothOrders(func(q *hostqueue.Queue) {
		last := r.enqueue(q, x.slowly())
		for range 20 {
			x.expectAll(1, 2, 3)
			last = r.enqueue(q, x.advance().After(r.enqueue(q, g.Replay().After(last))))
		}
		r.wait(last)
		x.check()
	})
	r.run(r.record().Replay(), r.record(command.Barrier()).Replay())
}

// longChainKeepsItsOrder is for devices that start a small kernel before its predecessor has ended.
func longChainKeepsItsOrder(r *rig) {
	const length = 40
	for _, n := range []int{64, 10_000} {
		x := r.tally(n)
		chain := func(first uint32) (cmds []*command.Command) {
			for i := range uint32(length) {
				cmds = append(cmds, x.launch(first+i))
			}
			return cmds
		}
		g := r.record(chain(0)...)
		for first := range uint32(3) {
			require.NoError(r, g.Update(chain(first)...))
			r.run(g.Replay(), g.Replay())
			for i := range uint32(2 * length) {
				x.expect(first + i%length)
			}
		}
		x.check()
	}
}

func recordingUsesCommandsUp(r *rig) {
	c := r.tally(1).spoil()
	r.record(c)
	require.ErrorContains(r, c.Event().Wait(r.ctx), "recorded into a graph")
	r.rejects(c, platform.ErrInvalid, "recorded")
	_, err := command.Record(c)
	require.ErrorIs(r, err, platform.ErrInvalid)
}

func mistakesLeaveCommandsAsTheyWere(r *rig) {
	x := r.tally(64)
	good, other := x.advance(), r.sibling(r.device)
	for words, bad := range map[string]*command.Command{
		"earlier command": command.Marker().After(event.NewUser().Event),
		"lengths differ":  command.Write(x.buffer, make([]uint32, 1)),
		"another context": command.Fill(alloc[uint32](other, 1), 1),
		"is nil":          nil,
	} {
		_, err := command.Record(good, bad)
		require.ErrorIs(r, err, platform.ErrInvalid)
		require.ErrorContains(r, err, words)
	}
	r.run(good)
	x.check()
}

func branchesKeepTheirEdges(r *rig) {
	a, b, sum := r.tally(64), r.tally(64), alloc[uint32](r, 64)
	slow := command.Launch(r.kernel("churn"), oneThread, a.buffer, r.slowRounds())
	left, right := a.launch(1).After(slow.Event()), b.launch(2)
	join := command.Launch(r.kernel("combine"), over(64), sum, a.buffer, b.buffer, int32(64)).After(left.Event(), right.Event())
	g := must(command.RecordOutOfOrder(slow, right, left, join, command.Barrier(), b.launch(3)))(r)
	for range 3 {
		r.run(g.Replay())
		a.want[0] = testkernels.Churn(a.want[0], r.slowRounds())
		a.expect(1)
		b.expect(2)
		want := make([]uint32, 64)
		for i := range want {
			want[i] = testkernels.Combine(a.want[i], b.want[i])
		}
		b.expect(3)
		holds(r, sum, want)
		b.check()
	}
}

func slicesAreUsedAtEachReplay(r *rig) {
	for _, n := range []int{1, 1000, 600_000} {
		for _, pinned := range []bool{false, true} {
			in, middle, out := make([]uint32, n), make([]uint32, n), make([]uint32, n)
			if pinned {
				in, middle = alloc[uint32](r, n, platform.Pinned()).Host(), alloc[uint32](r, n, platform.Pinned()).Host()
			}
			a, b := alloc[uint32](r, n), alloc[uint32](r, n)
			g := r.record(command.Write(a, in), command.Read(middle, a), command.Write(b, middle), command.Read(out, b))
			for range 2 {
				want := noise(n)
				r.run(command.Read(in, upload(r, want)), g.Replay())
				same(r, want, out)
			}
		}
	}
}

func boxesAndLongPatternsReplay(r *rig) {
	type pixel [3]uint32
	a, b, out := alloc[pixel](r, 4000), alloc[pixel](r, 4000), make([]pixel, 6)
	rows := command.Layout{X: 1, Y: 2, RowPitch: 100}
	g := r.record(command.Fill(a, pixel{1, 2, 3}), command.CopyRect(b, rows, a, rows, command.Dim(3, 2)),
		command.ReadRect(out, command.Layout{}, b, rows, command.Dim(3, 2)))
	for range 2 {
		clear(out)
		r.run(command.Fill(a, pixel{}), command.Fill(b, pixel{}), g.Replay())
		same(r, slices.Repeat([]pixel{{1, 2, 3}}, 6), out)
	}
}

func hostStepsHoldBackOnlyTheirDependants(r *rig) {
	x, y, otherBranchEnded := r.tally(64), r.tally(64), make(chan struct{}, 1)
	before, aside := x.launch(1), y.launch(5)
	waits := command.HostFunc(func(context.Context) error {
		<-otherBranchEnded
		return nil
	}).After(before.Event())
	tells := hostFunc(func() { otherBranchEnded <- struct{}{} }).After(aside.Event())
	g := must(command.RecordOutOfOrder(before, waits, x.launch(2).After(waits.Event()), aside, tells))(r)
	r.run(g.Replay(), g.Replay())
	x.expectAll(1, 2, 1, 2)
	y.expectAll(5, 5)
	x.check()
	y.check()
}

func replaysNeverOverlap(r *rig) {
	x := r.tally(64)
	var inside, overlaps atomic.Int32
	enter, leave := hostFunc(func() { overlaps.Add(inside.Add(1) - 1) }), hostFunc(func() { inside.Add(-1) })
	slow := func() *command.Command { return command.Launch(r.kernel("churn"), oneThread, x.buffer, r.slowRounds()) }
	for _, g := range []*command.Graph{r.record(slow(), x.launch(1)), r.record(enter, slow(), x.launch(1), leave)} {
		var ends []*event.Event
		for _, q := range []*hostqueue.Queue{r.q, r.queue(), r.queue(hostqueue.OutOfOrder())} {
			for range 2 {
				ends = append(ends, r.enqueue(q, g.Replay()))
				x.want[0] = testkernels.Churn(x.want[0], r.slowRounds())
				x.expect(1)
			}
		}
		r.wait(ends...)
		x.check()
	}
	require.Zero(r, overlaps.Load())
}

func failureFailsOnlyItsReplay(r *rig) {
	x := r.tally(64)
	var step func() error
	g := r.record(x.launch(1), command.HostFunc(func(context.Context) error { return step() }).Label("middle"), x.launch(2))
	for words, failing := range map[string]func() error{
		errPlanted.Error(): func() error { return errPlanted },
		"panic: oops":      func() error { panic("oops") },
		"Goexit":           func() error { runtime.Goexit(); return nil },
	} {
		step = failing
		err := r.enqueue(r.queue(), g.Replay()).Wait(r.ctx)
		require.ErrorContains(r, err, words)
		require.ErrorContains(r, err, "middle")
		step = func() error { return nil }
		r.run(g.Replay())
		x.expectAll(1, 1, 2)
	}
	x.check()
}

func graphsNest(r *rig) {
	x := r.tally(64)
	inner := r.record(x.launch(1), x.launch(2))
	outer := must(command.RecordOutOfOrder(inner.Replay(), inner.Replay(), command.Barrier(), x.launch(3)))(r)
	require.NoError(r, inner.Close())
	r.run(outer.Replay(), outer.Replay())
	x.expectAll(1, 2, 1, 2, 3, 1, 2, 1, 2, 3)
	x.check()
}

func updateChangesLaterReplays(r *rig) {
	x, y, gate := r.tally(64), r.tally(200), event.NewUser()
	g := r.record(x.launch(1), x.launch(2))
	r.enqueue(r.q, g.Replay().After(gate.Event))
	early := g.Replay()
	x.expectAll(1, 2)
	for salt := range uint32(5) {
		require.NoError(r, g.Update(x.launch(salt), y.launch(salt)))
		r.enqueue(r.q, g.Replay())
		x.expect(salt)
		y.expect(salt)
	}
	require.NoError(r, g.Close())
	r.release(gate)
	r.run(early)
	x.expectAll(1, 2)
	x.check()
	y.check()
	r.rejects(g.Replay(), platform.ErrClosed)
	require.ErrorIs(r, g.Update(), platform.ErrClosed)
}

func updateNeedsTheSameShape(r *rig) {
	x := r.tally(64)
	first := x.launch(1)
	g := must(command.RecordOutOfOrder(first, x.launch(2).After(first.Event())))(r)
	kept := x.launch(3)
	for _, cmds := range [][]*command.Command{
		{kept}, {kept, x.spoil()}, {kept, command.Fill(x.buffer, 0).After(kept.Event())},
		{kept, x.spoil().After(kept.Event()), x.spoil()},
	} {
		require.ErrorIs(r, g.Update(cmds...), platform.ErrInvalid)
	}
	r.run(g.Replay(), kept)
	x.expectAll(1, 2, 3)
	x.check()
}

func closedThingsRejectAReplay(r *rig) {
	x, y, gate := r.tally(64), r.tally(64), event.NewUser()
	got := make([]uint32, 64)
	usesBuffer, usesProgram := r.record(x.advance(), command.Read(got, x.buffer)), r.record(y.advance())
	pending := r.enqueue(r.queue(), usesBuffer.Replay().After(gate.Event), usesProgram.Replay())
	require.NoError(r, x.buffer.Close())
	r.rejects(usesBuffer.Replay(), platform.ErrClosed, "buffer")
	require.NoError(r, r.program.Close())
	r.rejects(usesProgram.Replay(), platform.ErrClosed, "program")
	r.release(gate)
	r.wait(pending)
	same(r, x.want, got)
	y.check()
}

func graphAllocatesAndFrees(r *rig) {
	const n = 1000
	var cmds []*command.Command
	got := make([][]uint32, 3)
	for i := range got {
		got[i] = make([]uint32, n)
		b := alloc[uint32](r, n, platform.Deferred())
		cmds = append(cmds, command.Allocate(b), command.Fill(b, uint32(i+1)), command.Read(got[i], b), command.Free(b))
	}
	g := r.record(cmds...)
	for range 2 {
		r.run(g.Replay())
		for i := range got {
			same(r, slices.Repeat([]uint32{uint32(i + 1)}, n), got[i])
			clear(got[i])
		}
	}

	x := r.tally(n)
	frees := r.record(command.Read(got[0], x.buffer), command.Free(x.buffer))
	r.run(frees.Replay())
	same(r, x.want, got[0])
	r.rejects(frees.Replay(), platform.ErrClosed)
}

func replayCanBeTimed(r *rig) {
	x := r.tally(1)
	replay := r.record(x.slowly()).Replay().Timed()
	r.run(replay)
	p := must(replay.Event().Profile())(r)
	require.Greater(r, p.End.Sub(p.Start).Microseconds(), int64(200), "it runs a kernel of some milliseconds")
	x.check()
}
