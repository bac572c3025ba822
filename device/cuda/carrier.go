package cuda

import (
	"errors"
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/goroutine"
)

// maxCarriers bounds the groups that run side by side. Further ones go out stream by stream.
const maxCarriers = 32

// carrier is a stream that runs groups. A member's own would not do: its later work would wait for the other members too.
type carrier struct {
	*stream
	user  goroutine.ID  // the last that has taken it
	taken bool          // by a goroutine that is launching a group; the rest is then that one's
	point uint64        // of the Signal behind its last group, or unsignaled
	ends  []streamPoint // that group's last Signals
}

type carrierPool struct {
	mu       sync.Mutex
	carriers []*carrier
	count    int // those that are being made too
}

// carriedWork says that a stream's work up to point has gone out on a carrier.
type carriedWork struct {
	carrier *stream
	point   uint64
}

// precedes reports whether a group that waits for entry needs all of the carrier's last one anyway.
func (c *carrier) precedes(entry []streamPoint) bool {
	return len(c.ends) > 0 && !slices.ContainsFunc(c.ends, func(p streamPoint) bool { return !p.isCoveredBy(entry) })
}

// choose returns a carrier that will delay the group for nothing that it does not need, or nil if a new one is better. It prefers
// the first ones, whose caches are the fullest. But while several goroutines submit, each keeps to its own if it can, since
// the driver patches a graph far more slowly when another core did so last.
func (p *carrierPool) choose(user goroutine.ID, entry []streamPoint) *carrier {
	var idle *carrier
	contended := slices.ContainsFunc(p.carriers, func(c *carrier) bool { return c.taken })
	for _, c := range p.carriers {
		switch {
		case c.taken:
		case c.precedes(entry):
			return c
		case contended && c.user != user && idle != nil: // one of the others' is enough
		case c.knownReached() < c.point: // it is busy
		case c.user == user || !contended:
			return c
		default:
			idle = c
		}
	}
	if p.count < maxCarriers/2 {
		return nil
	}
	return idle
}

// take returns nil if no carrier suits the group, and there can be no more.
func (p *carrierPool) take(d *device, entry []streamPoint) *carrier {
	user := goroutine.Current()
	p.mu.Lock()
	if c := p.choose(user, entry); c != nil {
		c.taken, c.user = true, user
		p.mu.Unlock()
		return c
	}
	if p.count == maxCarriers {
		p.mu.Unlock()
		return nil
	}
	p.count++
	p.mu.Unlock()
	opened, err := d.NewStream(hal.StreamOptions{})
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.count--
		return nil
	}
	c := &carrier{stream: opened.(*stream), taken: true, user: user}
	p.carriers = append(p.carriers, c)
	return c
}

func (p *carrierPool) put(c *carrier) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c.taken = false
}

// carry launches a group as one graph, and reports whether it did. Its only error is the loss of the device.
func (d *device) carry(g *contents) (launched bool, err error) {
	c := d.sharing.carriers.take(d, g.entry)
	if c == nil {
		return false, nil
	}
	defer d.sharing.carriers.put(c)
	c.mu.Lock()
	err = d.inContext(func() error {
		launched, err = c.run(g)
		return err
	})
	c.mu.Unlock()
	if !launched {
		if !errors.Is(err, hal.ErrDeviceLost) {
			err = nil
		}
		return false, err
	}
	for _, end := range c.ends {
		s := end.stream
		s.mu.Lock()
		s.signaled, s.endsWith = end.point, 0
		s.carried.Store(&carriedWork{c.stream, end.point})
		s.mu.Unlock()
	}
	return true, nil
}

func (c *carrier) run(g *contents) (launched bool, err error) {
	if full, err := c.isFull(); full || err != nil {
		return false, err
	}
	calls := c.calls
	defer func() {
		if c.calls == calls {
			return
		}
		if c.point = c.signaled + 1; c.signal(c.point, false) != nil {
			c.point = unsignaled // it is never known to be idle again
		}
		if c.device.needsFlush {
			_ = c.queryFault() // the members' Waits report a fault
		}
	}()
	for _, p := range g.entry {
		if !p.isCoveredBy(c.ends) {
			if err := c.waitFor(p.stream, p.point); err != nil {
				return false, err
			}
		}
	}
	defer c.plan.clear()
	g.fillPlan(&c.plan, &c.device.builtins)
	c.ends = c.ends[:0]
	if launched, err = c.replayAs(shapeOf(c.plan.launches, c.plan.edges), &c.plan); launched {
		for _, m := range g.members {
			c.ends = append(c.ends, streamPoint{m.stream, g.ops[m.last-1].Point})
		}
	}
	return launched, err
}

// rejoin puts the stream's own CUstream behind its work on a carrier.
func (s *stream) rejoin() error {
	last := s.carried.Load()
	if last == nil {
		return nil
	}
	if s.knownReached() < last.point {
		if err := s.call(cu.streamWaitValue64, s.handle, addressOf(&s.progress.timeline), uintptr(last.point), waitAtLeast); err != nil {
			return err
		}
	}
	s.carried.Store(nil)
	return nil
}
