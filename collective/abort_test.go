package collective_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/gpuq-go/gpuq/collective"
	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/internal/test/fakecuda"
	"github.com/gpuq-go/gpuq/internal/test/testenv"
	"github.com/gpuq-go/gpuq/platform"
)

const silent = "GPUQ_TEST_NCCL_SILENT=1"

var errPlanted = errors.New("planted failure")

func TestARankDiesInMidRun(t *testing.T) {
	for name, c := range map[string]struct {
		size int
		env  string
	}{"NCCL notices": {2, "GPUQ_MEETING_FILE=" + filepath.Join(t.TempDir(), "meet")}, "the meeting notices": {4, silent}} {
		t.Run(name, func(t *testing.T) {
			ranks := startRanks(t, c.size, func(r *rank) {
				parent, x, got := testenv.ToParent(), upload(r, make([]uint32, 1<<14)...), make([]uint32, 1)
				var err error
				for round := 0; err == nil; round++ {
					if round == 3 {
						parent.Say("running")
					}
					var done *event.Event
					done, err = r.q.Enqueue(command.Fill(x, 1), collective.AllReduce(r.Group, x, x, collective.Sum), command.Read(got, x.Slice(0, 1)))
					if err == nil {
						err = done.Wait(r.ctx)
					}
					require.True(t, err != nil || got[0] == uint32(c.size), "a wrong sum has passed for a right one")
				}
				t.Log(err)
				require.ErrorIs(t, err, collective.ErrAborted)
				require.Regexp(t, "remote process|unhandled system|rank 1 has ended", err.Error())
				r.staysUsable()
			}, c.env)
			for _, p := range ranks {
				require.Equal(t, "running", p.Hear())
			}
			for i, p := range ranks {
				if i == 0 {
					ranks[1].Kill()
				}
				if i != 1 {
					p.Passes()
				}
			}
		})
	}
}

func TestACancelledCommandAbortsEveryRank(t *testing.T) {
	ranks := startRanks(t, 2, func(r *rank) {
		parent, x := testenv.ToParent(), upload[int32](r, 1)
		r.run(collective.AllReduce(r.Group, x, x, collective.Sum))
		sum := collective.AllReduce(r.Group, x, x, collective.Sum)
		if r.Rank() == 1 {
			parent.Hear()
			r.enqueue(sum.After(event.NewUser().Event))
			require.True(t, sum.Cancel())
			require.ErrorIs(t, r.Err(), context.Canceled)
		} else {
			done := r.enqueue(sum)
			require.Eventually(t, func() bool { return done.Status() >= event.Submitted }, 10*time.Second, time.Millisecond)
			parent.Say("on the device")
			err := done.Wait(r.ctx)
			require.ErrorIs(t, err, collective.ErrAborted)
			require.ErrorContains(t, err, "AllReduce was cancelled")
		}
		r.staysUsable()
	}, silent)
	if ranks != nil {
		ranks[1].Say(ranks[0].Hear())
		ranks[0].Passes()
		ranks[1].Passes()
	}
}

func TestARankThatClosesEarlyAbortsOnlyThoseWhoNeedIt(t *testing.T) {
	for what, needsRank2 := range map[string]func(*rank, *platform.Buffer[int32]) *command.Command{
		"collective": func(r *rank, x *platform.Buffer[int32]) *command.Command {
			return collective.AllReduce(r.Group, x, x, collective.Sum)
		},
		"Recv": func(r *rank, x *platform.Buffer[int32]) *command.Command { return collective.Recv(r.Group, x, 2) },
	} {
		t.Run(what, func(t *testing.T) {
			ranks := startRanks(t, 3, func(r *rank) {
				parent, x := testenv.ToParent(), upload(r, int32(r.Rank()))
				exchange := func(with int) { // it also makes NCCL's connections
					y := upload[int32](r, -1)
					r.run(collective.Together(collective.Send(r.Group, x, with), collective.Recv(r.Group, y, with)))
					require.Equal(t, []int32{int32(with)}, download(r, y))
				}
				r.run(collective.AllReduce(r.Group, upload[int32](r, 0), x, collective.Sum))
				if r.Rank() != 2 {
					exchange(1 - r.Rank())
				}
				if r.Rank() != 0 {
					exchange(3 - r.Rank())
				}
				if r.Rank() == 2 {
					return
				}
				parent.Hear()
				exchange(1 - r.Rank())
				parent.Say("still in order")
				if parent.Hear(); r.Rank() == 1 {
					require.ErrorIs(t, r.enqueue(needsRank2(r, x)).Wait(r.ctx), collective.ErrAborted)
				}
				require.Eventually(t, func() bool { return r.Err() != nil }, 10*time.Second, time.Millisecond)
				if !onAGPU { // where NCCL may be the first to notice
					require.ErrorContains(t, r.Err(), "rank 2 has closed the group without matching a "+what+" of rank 1")
				}
				r.staysUsable()
			}, silent)
			if ranks == nil {
				return
			}
			ranks[2].Passes()
			for _, step := range []func(*testenv.Process){
				func(p *testenv.Process) { p.Say("rank 2 has left") }, func(p *testenv.Process) { p.Hear() },
				func(p *testenv.Process) { p.Say("go on") }, (*testenv.Process).Passes,
			} {
				step(ranks[0])
				step(ranks[1])
			}
		})
	}
}

func TestRunEndsWithItsContextWhileAPeerIsAbsent(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		x, y := upload[int32](a, 1), upload[int32](b, 0)
		sum := func() *command.Command { return collective.AllReduce(a.Group, x, x, collective.Sum) }
		for _, c := range []*command.Command{sum(), must(command.Record(sum())).Replay()} {
			brief, cancel := context.WithTimeout(a.ctx, 200*time.Millisecond)
			require.ErrorIs(t, a.q.Run(brief, c), context.DeadlineExceeded)
			cancel()
			b.run(command.Fill(y, 1), collective.AllReduce(b.Group, y, y, collective.Sum))
			require.NoError(t, c.Event().Wait(a.ctx))
		}
		assert.Equal(t, []int32{3}, download(a, x))
	})
}

func TestJoinHonoursItsContext(t *testing.T) {
	onRanks(t, 1, func(r *rank) {
		brief, cancel := context.WithTimeout(r.ctx, 300*time.Millisecond)
		defer cancel()
		_, err := collective.Join(brief, r.gpu, must(collective.NewID(r.q.Device())), 0, 2)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		x := upload[int32](r, 4)
		r.run(collective.AllReduce(r.Group, x, x, collective.Prod))
		require.Equal(t, []int32{4}, download(r, x))
	})
}

func TestWhateverEndsARankEndsTheOthersWait(t *testing.T) {
	failing := func() *command.Command { return command.HostFunc(func(context.Context) error { return errPlanted }) }
	onTheDouble(t, func(double *fakecuda.Double) {
		for cause, end := range map[string]func(b *rank, sum func() *command.Command){
			"planted failure": func(b *rank, sum func() *command.Command) { b.enqueue(failing(), sum()) },
			"command 1 of the graph": func(b *rank, sum func() *command.Command) {
				b.enqueue(must(command.Record(failing(), sum())).Replay())
			},
			"Replay was cancelled":    func(_ *rank, sum func() *command.Command) { must(command.Record(sum())).Replay().Cancel() },
			"AllReduce was cancelled": func(_ *rank, sum func() *command.Command) { sum().Cancel() },
			"not run, because": func(b *rank, sum func() *command.Command) { // the second must not take the place of the first
				gate := event.NewUser()
				b.enqueue(sum().After(gate.Event))
				second := must(must(hostqueue.New(b.gpu)).Enqueue(sum()))
				require.NoError(t, gate.Fail(errPlanted))
				require.ErrorIs(t, second.Wait(b.ctx), errPlanted)
			},
			"NCCL: failure (3)": func(b *rank, sum func() *command.Command) {
				double.Fail("ncclAllReduce", 1, 3)
				b.enqueue(sum())
			},
			"rank 1 has closed the group without matching a collective of rank 0": func(b *rank, _ func() *command.Command) {
				require.NoError(t, b.Close())
			},
			"Abort was called": func(b *rank, _ func() *command.Command) { b.Abort(nil) },
			"closed while commands were pending": func(b *rank, sum func() *command.Command) {
				b.enqueue(sum().After(event.NewUser().Event))
				require.NoError(t, b.gpu.Close())
			},
		} {
			a, b := pair(t)
			x, y := upload[int32](a, 1), upload[int32](b, 1)
			issued := double.Count("ncclAllReduce")
			first, after := a.enqueue(collective.AllReduce(a.Group, x, x, collective.Sum)), a.enqueue(command.Fill(x, 0))
			require.Eventually(t, func() bool { return double.Count("ncclAllReduce") > issued }, 10*time.Second, time.Millisecond)
			end(b, func() *command.Command { return collective.AllReduce(b.Group, y, y, collective.Sum) })
			require.ErrorContains(t, first.Wait(a.ctx), cause)
			require.ErrorIs(t, after.Wait(a.ctx), collective.ErrAborted)
			a.staysUsable()
			require.NoError(t, errors.Join(a.Close(), b.Close()))
			require.Zero(t, double.Count("live communicators"), cause)
		}
	}, silent)
}

func TestAStuckRankIsGivenUp(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, b := pair(t)
		x, y, gate := upload[int32](a, 1), upload[int32](b, 1), event.NewUser()
		b.enqueue(collective.AllReduce(b.Group, y, y, collective.Sum)) // first, so that a never waits for this goroutine
		a.SetTimeout(300 * time.Millisecond)
		a.enqueue(collective.AllReduce(a.Group, x, x, collective.Sum))
		require.NoError(t, b.q.Finish(b.ctx))
		stuck := a.enqueue(collective.AllReduce(a.Group, x, x, collective.Sum).After(gate.Event))
		time.Sleep(500 * time.Millisecond)
		require.NoError(t, a.Err(), "neither a command that has ended unobserved nor one that is held counts")
		require.NoError(t, gate.Complete())
		require.ErrorContains(t, stuck.Wait(a.ctx), "no command has ended for 300ms")
		a.staysUsable()
	})
}

func TestClosingLeavesNothingBehind(t *testing.T) {
	onTheDouble(t, func(double *fakecuda.Double) {
		a, b := pair(t)
		x, y := upload[int32](a, 1), upload[int32](b, 1)
		a.enqueue(collective.AllReduce(a.Group, x, x, collective.Sum))
		b.run(collective.AllReduce(b.Group, y, y, collective.Sum))
		require.NoError(t, errors.Join(a.q.Finish(a.ctx), a.Close(), a.Close()))
		assert.Equal(t, 1, double.Count("ncclCommDestroy"))
		_, err := a.q.Enqueue(collective.Send(a.Group, x, 1))
		assert.ErrorIs(t, err, platform.ErrClosed)
		require.NoError(t, b.Close())

		groups := must(collective.JoinAll(a.ctx, a.gpu, b.gpu))
		lonely := b.enqueue(collective.Recv(groups[1], y, 0))
		require.Eventually(t, func() bool { return double.Count("ncclRecv") == 1 }, 10*time.Second, time.Millisecond)
		require.NoError(t, errors.Join(b.gpu.Close(), a.gpu.Close()))
		assert.ErrorIs(t, lonely.Err(), platform.ErrClosed)
		assert.Zero(t, double.Count("live communicators"))
		goleak.VerifyNone(t)
	}, silent)
}

func TestJoiningNamesWhatIsWrong(t *testing.T) {
	onTheDouble(t, func(*fakecuda.Double) {
		a, twin := newRank(t, "cuda:0"), newRank(t, "cuda:0")
		both := must(platform.NewContext(must(platform.Find("cuda:0")), must(platform.Find("cuda:1"))))
		id := must(collective.NewID(a.q.Device()))
		join := func(gpu *platform.Context, id collective.ID, rank, size int) error {
			_, err := collective.Join(a.ctx, gpu, id, rank, size)
			return err
		}
		assert.ErrorContains(t, join(a.gpu, id, 2, 2), "rank 2 of 2")
		assert.ErrorContains(t, join(a.gpu, id, 0, 0), "size must be from 1")
		assert.ErrorContains(t, join(a.gpu, collective.ID{}, 0, 1), "ID is zero")
		assert.ErrorContains(t, join(nil, id, 0, 1), "context is nil")
		assert.ErrorContains(t, join(both, id, 0, 1), "a context of one")
		_, err := collective.JoinAll(a.ctx, a.gpu, twin.gpu)
		assert.ErrorContains(t, err, "NCCL: failure (5)")
	})
}

func TestWithoutNCCLTheErrorSaysWhatIsNeeded(t *testing.T) {
	fakecuda.Run(t, fakecuda.Latest, func(*fakecuda.Double) {
		for device, words := range map[string]string{"cuda": "set GPUQ_NCCL", "host": "need NCCL and an NVIDIA GPU"} {
			_, err := collective.NewID(must(platform.Find(device)))
			assert.ErrorIs(t, err, platform.ErrUnsupported)
			assert.ErrorContains(t, err, words)
		}
	}, "GPUQ_NCCL="+filepath.Join(os.DevNull, "absent"))
}
