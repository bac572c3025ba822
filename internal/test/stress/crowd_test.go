package stress

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/hostqueue"
)

const crowdSize = 60

// crowdDesigns give each of a server's clients its queue.
var crowdDesigns = map[string]func(*rig) func() *hostqueue.Queue{
	"a queue each": func(r *rig) func() *hostqueue.Queue { return func() *hostqueue.Queue { return r.queue() } },
	"in order": func(r *rig) func() *hostqueue.Queue {
		return sync.OnceValue(func() *hostqueue.Queue { return r.queue() })
	},
	"out of order": func(r *rig) func() *hostqueue.Queue {
		return sync.OnceValue(func() *hostqueue.Queue { return r.queue(hostqueue.OutOfOrder()) })
	},
}

func inEachCrowdDesign(t *testing.T, test func(r *rig, queueFor func() *hostqueue.Queue)) {
	for name, design := range crowdDesigns {
		t.Run(name, func(t *testing.T) { onEachDevice(t, func(r *rig) { test(r, design(r)) }) })
	}
}

// request returns commands that leave in answer what three launches make of query.
func (r *rig) request(x buffer, query, answer []uint32) []*command.Command {
	return []*command.Command{command.Write(x, query), r.advance(x, 0), r.advance(x, 1), r.advance(x, 2), command.Read(answer, x)}
}

func TestACrowdGetsRightAnswersDespiteCancellations(t *testing.T) {
	inEachCrowdDesign(t, func(r *rig, queueFor func() *hostqueue.Queue) {
		var clients sync.WaitGroup
		for range crowdSize {
			q := queueFor()
			clients.Go(func() {
				x := r.alloc(4)
				for i := range uint32(max(scaled(100), 12)) {
					query, answer, ctx := slices.Repeat([]uint32{i}, 4), make([]uint32, 4), background
					if rand.IntN(8) == 0 {
						var cancel context.CancelFunc
						ctx, cancel = context.WithTimeout(ctx, rand.N(time.Millisecond))
						defer cancel()
					}
					err := q.Run(ctx, r.request(x, query, answer)...)
					if errors.Is(err, context.DeadlineExceeded) {
						clear(query) // the race detector sees if gpuq still touches them
						clear(answer)
						x = r.alloc(4) // kernels may still be using the old one
					} else if !assert.NoError(r, err) || !assert.Equal(r, advanced(i, 3), answer[3]) {
						return
					}
				}
				assert.NoError(r, q.Finish(background))
			})
		}
		clients.Wait()
	})
}

// A request is overtaken by those that begin after it and return before it. Goroutines that have been woken run in no fixed
// order, which makes for a round or two of that. With several processors the system may also stop the thread that a few
// goroutines are queued on, so only one processor bounds the worst case.
func TestNobodyInACrowdStarves(t *testing.T) {
	withoutDevice(t)
	ways := map[string]func(*hostqueue.Queue, []*command.Command) error{
		"Run": func(q *hostqueue.Queue, cmds []*command.Command) error { return q.Run(background, cmds...) },
		"Enqueue": func(q *hostqueue.Queue, cmds []*command.Command) error {
			for i, c := range cmds {
				if i > 0 {
					c.After(cmds[i-1].Event())
				}
				if _, err := q.Enqueue(c); err != nil {
					return err
				}
			}
			return cmds[len(cmds)-1].Event().Wait(background)
		},
	}
	for name, design := range crowdDesigns {
		for way, serve := range ways {
			for processors, quantile := range map[int]float64{1: 1, 4: 0.9} {
				t.Run(fmt.Sprintf("%s, %s, GOMAXPROCS %d", name, way, processors), func(t *testing.T) {
					defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(processors))
					onDevice(t, find(t, "fake"), func(r *rig) {
						counts := r.overtakings(design(r), serve)
						require.LessOrEqual(t, counts[int(quantile*float64(len(counts)-1))], 8*crowdSize)
					})
				})
			}
		}
	}
}

// overtakings runs a closed loop, and returns by how many places each request has fallen back, in rising order.
func (r *rig) overtakings(queueFor func() *hostqueue.Queue, serve func(*hostqueue.Queue, []*command.Command) error) (counts []int) {
	const rounds = 30
	var begun atomic.Int64
	var mu sync.Mutex
	var clients sync.WaitGroup
	start, awaitNaps := make(chan struct{}), napsHoldTheProcessor()
	for range crowdSize {
		q, x := queueFor(), r.cell(0)
		clients.Go(func() {
			<-start
			for word := []uint32{0}; begun.Load() < rounds*crowdSize; {
				awaitNaps()
				ticket := int(begun.Add(1))
				assert.NoError(r, serve(q, r.request(x, word, word)))
				mu.Lock()
				counts = append(counts, len(counts)+1-ticket)
				mu.Unlock()
			}
		})
	}
	close(start)
	clients.Wait()
	slices.Sort(counts)
	return counts
}

// napsHoldTheProcessor returns a function that, on one processor, spins while a goroutine is in a system call. Go gives a
// napping poller's processor to another thread, and a busy system may then leave the poller asleep for any number of rounds.
func napsHoldTheProcessor() (await func()) {
	if runtime.GOMAXPROCS(0) > 1 {
		return func() {}
	}
	inSystemCalls := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines/not-in-go:goroutines"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	others := inSystemCalls()
	return func() {
		for inSystemCalls() > others {
			continue
		}
	}
}
