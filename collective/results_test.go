package collective_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/collective"
	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/hip"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
	"github.com/gpuq-go/gpuq/internal/test/testenv"
	"github.com/gpuq-go/gpuq/internal/tool/conformance"
	"github.com/gpuq-go/gpuq/internal/tool/testkernels"
	"github.com/gpuq-go/gpuq/platform"
)

// reduces uses elements that tell the operations apart, and signed types from others, and whose results are
// exact in each.
func reduces[T collective.Number](r *rank, signed bool, of func(float32) T) {
	inputs := func(rank int) []float32 {
		if signed {
			return []float32{float32(rank%2*2 + 1), float32(1 - rank%2*4)}
		}
		return []float32{float32(rank%2*2 + 1), 2}
	}
	converted := func(values []float32) []T { return []T{of(values[0]), of(values[1])} }
	src := upload(r, converted(inputs(r.Rank()))...)
	for op, combine := range []func(a, b float32) float32{
		collective.Sum: func(a, b float32) float32 { return a + b }, collective.Prod: func(a, b float32) float32 { return a * b },
		collective.Max: func(a, b float32) float32 { return max(a, b) }, collective.Min: func(a, b float32) float32 { return min(a, b) },
		collective.Avg: func(a, b float32) float32 { return a + b },
	} {
		want := inputs(0)
		for rank := 1; rank < r.Size(); rank++ {
			want = []float32{combine(want[0], inputs(rank)[0]), combine(want[1], inputs(rank)[1])}
		}
		if collective.Op(op) == collective.Avg {
			want = []float32{want[0] / float32(r.Size()), want[1] / float32(r.Size())}
		}
		dst := upload(r, make([]T, 2)...)
		r.enqueue(collective.AllReduce(r.Group, dst, src, collective.Op(op)))
		assert.Equal(r.T, converted(want), download(r, dst), "operation %d of %T", op, want[0])
	}
}

func plain[T int8 | uint8 | int32 | uint32 | int64 | uint64 | float32 | float64](f float32) T {
	return T(f)
}

func everyPattern(r *rank) {
	const n = 3000
	me, size, last := r.Rank(), r.Size(), r.Size()-1
	of := func(rank, count int) (values []int32) {
		for i := range count {
			values = append(values, int32(rank*1000003+i))
		}
		return values
	}
	sums, all := make([]int32, size*n), []int32{}
	for rank := range size {
		for i, v := range of(rank, size*n) {
			sums[i] += v
		}
		all = append(all, of(rank, n)...)
	}
	fresh := func(count int) *platform.Buffer[int32] { return upload(r, of(me, count)...) }
	expect := func(what string, c *command.Command, b *platform.Buffer[int32], want []int32) {
		r.enqueue(c)
		require.True(r.T, slices.Equal(want, download(r, b)), what)
	}

	x := fresh(size * n)
	expect("AllReduce in place", collective.AllReduce(r.Group, x, x, collective.Sum), x, sums)
	if x = fresh(n); me == last {
		expect("Reduce", collective.Reduce(r.Group, x, fresh(n), collective.Sum, last), x, sums[:n])
		expect("Broadcast", collective.Broadcast(r.Group, x, fresh(n), last), x, of(last, n))
	} else {
		r.enqueue(collective.Reduce(r.Group, nil, x, collective.Sum, last))
		expect("Broadcast", collective.Broadcast(r.Group, x, nil, last), x, of(last, n))
	}
	expect("ReduceScatter", collective.ReduceScatter(r.Group, x, fresh(size*n), collective.Sum), x, sums[me*n:][:n])
	x = fresh(size * n)
	own := x.Slice(me*n, me*n+n)
	expect("ReduceScatter in place", collective.ReduceScatter(r.Group, own, x, collective.Sum), own, sums[me*n:][:n])
	r.enqueue(command.Write(own, of(me, n)))
	expect("AllGather in place", collective.AllGather(r.Group, x, own), x, all)
	x = fresh(n)
	ring := collective.Together(collective.Send(r.Group, fresh(n), (me+1)%size), collective.Together(), collective.Recv(r.Group, x, (me+last)%size))
	expect("a ring", ring, x, of((me+last)%size, n))
	expect("nothing", collective.AllReduce(r.Group, x.Slice(0, 0), x.Slice(0, 0), collective.Max), x, of((me+last)%size, n))

	type point struct{ x, y, z int16 }
	if p := upload(r, point{1, 2, int16(me)}); me == 0 {
		r.run(collective.Send(r.Group, p, last))
	} else if me == last {
		r.enqueue(collective.Recv(r.Group, p, 0))
		require.Equal(r.T, []point{{1, 2, 0}}, download(r, p))
	}
}

// randomProgram is the same on every rank. Its all-reduces are spread over queues and graphs, and each rank holds other ones
// back, so only the group's own order matches them up. Each buffer has a length of its own, which a mismatch shows in.
func randomProgram(r *rank, seed uint64, steps int) {
	shared, own := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, uint64(1+r.Rank())))
	queues := []*hostqueue.Queue{r.q, must(hostqueue.New(r.gpu)), must(hostqueue.New(r.gpu, hostqueue.OutOfOrder(), hostqueue.Profiling()))}
	const count = 4
	var buffers [count]*platform.Buffer[uint32]
	var want [count]uint32
	var latest [count][]*event.Event
	for i := range buffers {
		buffers[i] = upload(r, make([]uint32, 1+i)...)
	}
	sum := func(i int, salt uint32) []*command.Command {
		launch := r.advance(buffers[i], salt)
		return []*command.Command{launch, collective.AllReduce(r.Group, buffers[i], buffers[i], collective.Sum).After(launch.Event())}
	}
	graphs := []*command.Graph{
		must(command.Record(slices.Concat(sum(0, 7), sum(1, 8), []*command.Command{r.advance(buffers[0], 0)})...)),
		must(command.RecordOutOfOrder(slices.Concat(sum(0, 7), sum(1, 8))...)),
	}
	expect := func(i int, salt uint32) { want[i] = testkernels.Advance(want[i], salt) * uint32(r.Size()) }
	for range steps {
		i, salt, q := shared.IntN(count), shared.Uint32(), queues[own.IntN(len(queues))]
		cmds, touched := sum(i, salt), []int{i}
		if g := shared.IntN(3 * len(graphs)); g < len(graphs) {
			cmds, touched = []*command.Command{graphs[g].Replay()}, []int{0, 1}
			expect(0, 7)
			expect(1, 8)
			if g == 0 {
				want[0] = testkernels.Advance(want[0], 0)
			}
		} else {
			expect(i, salt)
		}
		if own.IntN(4) == 0 {
			gate := event.NewUser()
			cmds[0].After(gate.Event)
			time.AfterFunc(time.Duration(own.IntN(3000))*time.Microsecond, func() { _ = gate.Complete() })
		}
		for _, i := range touched {
			cmds[0].After(latest[i]...)
			latest[i] = []*event.Event{cmds[len(cmds)-1].Event()}
		}
		must(q.Enqueue(cmds...))
	}
	for i, b := range buffers {
		r.enqueue(command.Marker().After(latest[i]...))
		require.Equal(r.T, slices.Repeat(want[i:i+1], 1+i), download(r, b), "seed %d", seed)
	}
}

func TestRanksGetTheRightResults(t *testing.T) {
	for _, size := range []int{2, 4} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			onRanks(t, size, func(r *rank) {
				reduces(r, true, plain[int8])
				reduces(r, false, plain[uint8])
				reduces(r, true, plain[int32])
				reduces(r, false, plain[uint32])
				reduces(r, true, plain[int64])
				reduces(r, false, plain[uint64])
				reduces(r, true, plain[float32])
				reduces(r, true, plain[float64])
				reduces(r, true, hip.Float2Half)
				reduces(r, true, hip.Float2BFloat16)
				everyPattern(r)
				for seed := range uint64(3) {
					randomProgram(r, seed, 40)
				}
			}, "GPUQ_MEETING_TOKEN=open sesame")
		})
	}
}

func TestNeitherACommandNorAReplayWaitsOnTheHost(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		x, y := upload[uint32](a, 1), upload[uint32](b, 2)
		graph := must(command.Record(a.advance(x, 0), collective.AllReduce(a.Group, x, x, collective.Max), a.advance(x, 0)))
		before, sum, replay, after := a.advance(x, 0), collective.AllReduce(a.Group, x, x, collective.Sum).Timed(), graph.Replay(), a.advance(x, 0)
		heard := make(chan error, 1)
		sum.Event().OnStatus(event.Complete, func(_ event.Status, err error) { heard <- err })
		a.enqueue(before, sum, replay, after)
		require.Eventually(t, func() bool { return after.Event().Status() == event.Submitted }, 10*time.Second, time.Millisecond)
		require.NoError(t, before.Event().Wait(a.ctx), "what precedes a collective must not wait for the other ranks")
		require.Less(t, sum.Event().Status(), event.Complete)

		b.run(collective.AllReduce(b.Group, y, y, collective.Sum), collective.AllReduce(b.Group, y, y, collective.Max))
		assert.Equal(t, []uint32{33 * 31 * 31 * 31}, download(a, x))
		assert.NoError(t, <-heard)
		assert.Positive(t, must(sum.Event().Profile()).End.Sub(must(sum.Event().Profile()).Start))
		assert.Equal(t, "AllReduce", sum.Event().Kind())
	})
}

func TestALongLoopIsThrottledWithFewMarkers(t *testing.T) {
	onTheDouble(t, func(double *fakecuda.Double) {
		const pairs = 2500
		r := newRank(t, "cuda")
		r.Group = must(collective.JoinAll(r.ctx, r.gpu))[0]
		x, q, want := upload[uint32](r, 0), must(hostqueue.New(r.gpu, hostqueue.MaxPending(3000))), uint32(0)
		for range pairs {
			must(q.Enqueue(r.advance(x, 1))) // a collective is none of the user's code, so Enqueue waits and never gives ErrFull
			must(q.Enqueue(collective.AllReduce(r.Group, x, x, collective.Sum)))
			want = testkernels.Advance(want, 1)
		}
		require.NoError(t, q.Finish(r.ctx))
		assert.Equal(t, []uint32{want}, download(r, x))
		assert.Less(t, double.Count("cuStreamWriteValue64_v2")+double.Count("cuEventRecord"), pairs/2)
	})
}

// The queue recycles what it makes for each collective of a loop, but not the context that a user's function may keep.
func TestLibraryCallsAmongCollectivesKeepTheirContexts(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		const steps = 600
		r := newRank(t, "cuda")
		r.Group = must(collective.JoinAll(r.ctx, r.gpu))[0]
		x, y, gate, want := upload[uint32](r, 0), upload[uint32](r, 0), event.NewUser(), uint32(0)
		kept := map[context.Context]bool{}
		r.enqueue(command.Marker().After(gate.Event))
		for i := range uint32(steps) {
			r.enqueue(r.advance(x, i))
			r.enqueue(collective.AllReduce(r.Group, y, x, collective.Sum))
			r.enqueue(command.InStream(func(ctx context.Context, _ command.Handles) error {
				kept[ctx] = true
				return nil
			}))
			x, y, want = y, x, testkernels.Advance(want, i)
		}
		require.NoError(t, gate.Complete())
		assert.Equal(t, []uint32{want}, download(r, x))
		assert.Len(t, kept, steps)
		for ctx := range kept {
			require.NoError(t, ctx.Err())
		}
	})
}

func TestACollectiveHasASpanInTheTrace(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "trace.json")
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		a.enqueue(collective.Send(a.Group, upload(a, make([]int16, 21)...), 1))
		b.run(collective.Recv(b.Group, upload(b, make([]int16, 21)...), 0))
	}, "GPUQ_TRACE="+trace)
	if !testenv.InChild(t) {
		assert.Regexp(t, `"name":"Recv","dur":[\d.]+,"args":\{[^}]*"bytes":42\b`, string(must(os.ReadFile(trace))))
	}
}

func TestCommandsRunWhereNoStreamIsLent(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		x, y, one, calls := must(platform.Alloc[int32](a.gpu, 1, platform.Deferred())), upload[int32](b, 9), upload[int32](a, 1), 0
		graph := must(command.Record(command.HostFunc(func(context.Context) error { calls++; return nil }), collective.AllReduce(a.Group, one, one, collective.Sum)))
		b.enqueue(collective.Send(b.Group, y, 0), collective.AllReduce(b.Group, y, y, collective.Sum), collective.AllReduce(b.Group, y, y, collective.Sum))
		a.run(collective.Recv(a.Group, x, 1), graph.Replay())
		require.NoError(t, must(must(hostqueue.New(a.gpu, hostqueue.Synchronous())).Enqueue(collective.AllReduce(a.Group, x, x, collective.Sum))).Wait(a.ctx))
		assert.Equal(t, []int32{19}, download(a, x))
		assert.Equal(t, 1, calls)
	})
}

func TestMistakesAreNamedAndAbortNothing(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		g, x, y := a.Group, upload(a, make([]float32, 8)...), upload(b, make([]float32, 8)...)
		kept := collective.Send(g, x, 1)
		for words, c := range map[string]*command.Command{
			"group is nil":                     collective.Send(nil, x, 0),
			"has no rank 2":                    collective.Send(g, x, 2),
			"has no rank -1":                   collective.Broadcast(g, x, x, -1),
			"none of Sum":                      collective.AllReduce(g, x, x, 5),
			"destination is nil":               collective.Reduce(g, nil, x, collective.Sum, 0),
			"source is nil":                    collective.Broadcast(g, x, nil, 0),
			"has 8 elements and the source 7":  collective.AllReduce(g, x, x.Slice(0, 7), collective.Sum),
			"size times as long as the source": collective.AllGather(g, x, x),
			"as long as the destination":       collective.ReduceScatter(g, x.Slice(0, 3), x.Slice(0, 7), collective.Sum),
			"overlap":                          collective.AllGather(g, x, x.Slice(4, 8)),
			"buffer belongs to another":        collective.AllReduce(g, y, y, collective.Sum),
			"group belongs to another":         collective.AllReduce(b.Group, x, x, collective.Sum),
			"another group or rank":            collective.Together(kept, collective.Recv(b.Group, y, 0)),
			"a Fill is no command":             collective.Together(kept, command.Fill(x, 0)),
			"command 2: Recv: ":                collective.Together(kept, collective.Recv(g, x, 9)),
			"command 2: it is nil":             collective.Together(kept, nil),
		} {
			_, err := a.q.Enqueue(c)
			assert.ErrorContains(t, err, words)
		}
		gate := event.NewUser()
		done := a.enqueue(collective.Together(kept.After(gate.Event)))
		assert.ErrorContains(t, kept.Event().Err(), "Together")
		assert.Equal(t, event.Queued, done.Status())
		require.NoError(t, gate.Complete())
		b.run(collective.Recv(b.Group, y, 0))
		require.NoError(t, done.Wait(a.ctx))
	})
}

func TestTheDoublesConform(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		checks := conformance.Checks()
		check := checks[slices.IndexFunc(checks, func(c conformance.Check) bool { return strings.HasPrefix(c.Name, "collective/") })]
		verdict, message := check.Run(t.Context(), must(platform.Find("cuda")))
		assert.Equal(t, conformance.Passed, verdict, message)
	})
}
