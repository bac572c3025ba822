package streampool

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/gpuq-go/gpuq/internal/sys/spinwait"
)

const (
	// maxDoze is long enough for a request among hundreds. Only the driver can tell of a fault, so a longer wait goes there.
	maxDoze = 20 * time.Millisecond
	// The poller naps once it has woken nobody for so long.
	pollerSpin = 20 * time.Microsecond
)

// poller is one goroutine that reads the timelines of many streams, where [Stream.Await] takes a thread for each.
type poller struct {
	mu      sync.Mutex
	added   []dozer
	running bool
}

type dozer struct {
	stream    *Stream // retained
	point     uint64
	until     time.Duration
	cancelled <-chan struct{}
	wake      chan struct{}
}

// Doze sleeps until point is reached, cancelled is closed, or some milliseconds have passed.
func (s *Stream) Doze(point uint64, cancelled <-chan struct{}) {
	if s.Native.Reached() >= point || !s.Retain() {
		return
	}
	d := dozer{s, point, spinwait.Now() + maxDoze, cancelled, make(chan struct{})}
	p := &s.pool.poller
	p.mu.Lock()
	p.added = append(p.added, d)
	if !p.running {
		p.running = true
		go p.run()
	}
	p.mu.Unlock()
	<-d.wake // a select would lock cancelled, which all of a server's requests may share
}

func (p *poller) run() {
	var dozers []dozer
	for lastWake := spinwait.Now(); ; {
		p.mu.Lock()
		dozers = append(dozers, p.added...)
		clear(p.added)
		p.added, p.running = p.added[:0], len(dozers) > 0
		p.mu.Unlock()
		if len(dozers) == 0 {
			return
		}
		now, before := spinwait.Now(), len(dozers)
		dozers = slices.DeleteFunc(dozers, func(d dozer) bool {
			done := d.stream.Native.Reached() >= d.point || now > d.until || spinwait.IsClosed(d.cancelled)
			if done {
				close(d.wake)
				d.stream.Release()
			}
			return done
		})
		if len(dozers) < before {
			lastWake = now
			runtime.Gosched() // those that were woken are queued on this processor
		} else if now-lastWake > pollerSpin {
			runtime.Gosched()
			spinwait.Nap(10 * time.Microsecond)
		}
	}
}
