package stress

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/event"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/internal/test/fakegpu"
	"github.com/gpuq-go/gpuq/internal/tool/testkernels"
	"github.com/gpuq-go/gpuq/platform"
)

// libraryLoop is launches and library calls in turn, all enqueued before the first call returns, so that the queue lowers
// them ahead. Each call sets y, and the launches mix y into x.
type libraryLoop struct {
	*rig
	x, y     buffer
	commands []*command.Command
	after    []uint32 // x after each command
	hooks    map[int]func(context.Context) error
	start    chan struct{}
}

func (r *rig) libraryLoop(random *rand.Rand) *libraryLoop {
	l := &libraryLoop{rig: r, x: r.cell(0), y: r.cell(0), hooks: map[int]func(context.Context) error{}, start: make(chan struct{})}
	var x, y uint32
	for i := range 100 + random.IntN(400) {
		c := command.Launch(r.kernels["combine"], over(1), l.x, l.x, l.y, int32(1))
		if i == 0 || random.IntN(2) == 0 {
			y, c = uint32(i), command.InStream(func(ctx context.Context, h command.Handles) error {
				<-l.start
				if hook := l.hooks[i]; hook != nil {
					if err := hook(ctx); err != nil {
						return err
					}
				}
				return libraryFor(r.device)(h, uint32(i))
			}, l.y)
		} else {
			x = testkernels.Combine(x, y)
		}
		l.commands, l.after = append(l.commands, c), append(l.after, x)
	}
	return l
}

// callAfter returns the first library call from i on, or the last command.
func (l *libraryLoop) callAfter(i int) int {
	for i < len(l.commands)-1 && l.commands[i].Event().Kind() != "InStream" {
		i++
	}
	return i
}

// check requires that the commands have succeeded up to some point and failed from there, and that x agrees.
func (l *libraryLoop) check() (succeeded int) {
	for i, c := range l.commands {
		if c.Event().Wait(background) == nil {
			require.Equal(l, succeeded, i, "it has run after a failure")
			succeeded++
		}
	}
	require.Equal(l, append([]uint32{0}, l.after...)[succeeded], l.read(l.x)[0], "%d commands have succeeded", succeeded)
	return succeeded
}

func TestALoopOfLibraryCallsIsMeddledWith(t *testing.T) {
	meddle := func(r *rig) {
		if r.device.Supports(platform.FeatureInStream) != platform.Native || libraryFor(r.device) == nil {
			return
		}
		for seed := range uint64(max(scaled(100), 12)) {
			random := rand.New(rand.NewPCG(seed, 0))
			l, q, other := r.libraryLoop(random), r.queue(), r.queue()
			call, want := l.callAfter(50+random.IntN(40)), len(l.commands)
			earlier, later := random.IntN(call), call+1+random.IntN(9)
			var aside sync.WaitGroup
			if seed%4 == 0 { // long enough for the borrower to yield
				l.hooks[l.callAfter(5)] = func(context.Context) error {
					time.Sleep(7 * time.Millisecond)
					return nil
				}
			}
			switch seed % 6 {
			case 0:
				l.hooks[call], want = func(context.Context) error { return errPlanned }, call
			case 1:
				l.hooks[call], want = func(context.Context) error {
					assert.False(r, l.commands[call-1].Cancel())
					assert.True(r, l.commands[later].Cancel())
					return nil
				}, later
			case 2:
				l.hooks[call] = func(context.Context) error {
					ctx, _ := hostqueue.HostFuncContext() // it must be this call's, and not that of the first on the goroutine
					err := l.commands[call-1].Event().Wait(ctx)
					assert.ErrorIs(r, l.commands[call].Event().Wait(ctx), hostqueue.ErrDeadlock)
					return err
				}
			case 3:
				l.hooks[call] = func(ctx context.Context) error {
					return other.Run(ctx, r.idle().After(l.commands[earlier].Event()))
				}
			case 4:
				want = -1
				aside.Go(func() {
					<-l.start
					time.Sleep(time.Duration(seed) * time.Microsecond)
					l.commands[len(l.commands)-1-earlier].Cancel()
				})
			default:
				aside.Go(func() {
					<-l.start
					for i := earlier; i < len(l.commands); i += 37 {
						l.commands[i].Event().OnStatus(event.Complete, func(event.Status, error) {})
						<-l.commands[i].Event().Done()
					}
				})
			}
			for _, c := range l.commands {
				r.enqueue(q, c)
			}
			close(l.start)
			aside.Wait()
			until(func() bool { return ended(l.commands[len(l.commands)-1].Event()) }) // progress needs no further call
			if succeeded := l.check(); want >= 0 {
				require.Equal(r, want, succeeded, "seed %d", seed)
			}
			require.NoError(r, errors.Join(q.Close(), other.Close()))
		}
	}
	onEachDevice(t, meddle)
	t.Run("a stream that is often full", func(t *testing.T) {
		withoutDevice(t)
		onDevice(t, fakegpu.New("fake:shallow", fakegpu.Options{Depth: 7}).Platform(), meddle)
	})
}

func TestAContextMayBeClosedAmidLibraryCalls(t *testing.T) {
	withoutDevice(t)
	defer watchdog(t.Name())()
	for seed := range uint64(max(scaled(50), 5)) {
		device := fakegpu.New("fake", fakegpu.Options{})
		r := newRig(t, device.Platform())
		l, q, reached := r.libraryLoop(rand.New(rand.NewPCG(seed, 0))), r.queue(), make(chan struct{})
		l.hooks[l.callAfter(20)] = func(context.Context) error {
			close(reached)
			return nil
		}
		r.enqueue(q, l.commands...)
		close(l.start)
		<-reached
		r.close()
		for _, c := range l.commands {
			require.True(t, ended(c.Event()))
		}
		until(func() bool { return device.Live() == 0 })
	}
}
