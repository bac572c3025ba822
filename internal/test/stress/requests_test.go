package stress

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuq-go/gpuq/command"
	"github.com/gpuq-go/gpuq/hostqueue"
	"github.com/gpuq-go/gpuq/internal/tool/testkernels"
)

// requester is a client of a server. Its requests pass values among two buffers and two slices, and it keeps a model of them.
type requester struct {
	*rig
	buffers [2]buffer
	slices  [2][]uint32

	inBuffers, inSlices [2]uint32 // what each of their elements should be
}

const requestWords = 40

type requestStep struct {
	kind          requestKind
	buffer, slice int
	salt          uint32
}

type requestKind int

const (
	requestWrite requestKind = iota
	requestRead
	requestLaunch
	requestHostFunc
	requestFailure
)

func (r *rig) newRequester() *requester {
	c := &requester{rig: r}
	for i := range c.buffers {
		c.buffers[i], c.slices[i] = r.alloc(requestWords), make([]uint32, requestWords)
		r.alone(command.Fill(c.buffers[i], 0))
	}
	return c
}

// drawRequest draws half of its requests from kinds that need no host step.
func drawRequest(random *rand.Rand) []requestStep {
	kinds := []requestKind{requestWrite, requestRead, requestLaunch, requestLaunch, requestLaunch, requestLaunch}
	if random.IntN(2) == 0 {
		kinds = append(kinds, requestHostFunc, requestFailure)
	}
	steps := make([]requestStep, 1+random.IntN(12))
	for i := range steps {
		steps[i] = requestStep{kinds[random.IntN(len(kinds))], random.IntN(2), random.IntN(2), random.Uint32()}
	}
	return steps
}

// commands also does them in the model, up to the first that fails.
func (c *requester) commands(steps []requestStep) (cmds []*command.Command, err error) {
	for _, step := range steps {
		x, host := c.buffers[step.buffer], c.slices[step.slice]
		inX, inHost := &c.inBuffers[step.buffer], &c.inSlices[step.slice]
		if err != nil {
			inX, inHost = new(uint32), new(uint32)
		}
		switch step.kind {
		case requestWrite:
			cmds, *inX = append(cmds, command.Write(x, host)), *inHost
		case requestRead:
			cmds, *inHost = append(cmds, command.Read(host, x)), *inX
		case requestLaunch:
			cmds, *inX = append(cmds, c.advance(x, step.salt)), testkernels.Advance(*inX, step.salt)
		case requestHostFunc:
			*inHost += step.salt
			cmds = append(cmds, hostFunc(func() {
				for i := range host {
					host[i] += step.salt
				}
			}))
		case requestFailure:
			cmds, err = append(cmds, command.HostFunc(func(context.Context) error { return errPlanned })), errPlanned
		}
	}
	return cmds, err
}

// serve repeats each request, as a server's worker does, and reports whether all was right.
func (c *requester) serve(q *hostqueue.Queue, steps []requestStep) bool {
	for range 8 {
		cmds, want := c.commands(steps)
		if !assert.ErrorIs(c, q.Run(background, cmds...), want) {
			return false
		}
		for i, host := range c.slices {
			if !assert.Equal(c, slices.Repeat(c.inSlices[i:i+1], requestWords), host, "%+v", steps) {
				return false
			}
		}
	}
	return true
}

func TestACrowdsRandomRequestsAgreeWithTheirModel(t *testing.T) {
	inEachCrowdDesign(t, func(r *rig, queueFor func() *hostqueue.Queue) {
		var clients sync.WaitGroup
		for seed := range uint64(crowdSize) {
			q, c, random := queueFor(), r.newRequester(), rand.New(rand.NewPCG(seed, 0))
			clients.Go(func() {
				for range max(scaled(12), 2) {
					if !c.serve(q, drawRequest(random)) {
						return
					}
				}
				c.serve(q, []requestStep{{kind: requestRead}, {kind: requestRead, buffer: 1, slice: 1}})
			})
		}
		clients.Wait()
	})
}
