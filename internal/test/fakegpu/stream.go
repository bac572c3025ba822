package fakegpu

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gpuq-go/gpuq/internal/hal"
)

// stream passes its operations on to one of the host's, each with a guard that plays the GPU's part.
type stream struct {
	feeding sync.Mutex // a library's work may come at the same time as a Signal

	object
	inner hal.Stream
	rose  chan struct{}

	accepted, reached atomic.Uint64
	unstarted         atomic.Int64
	lentAs            atomic.Uintptr // the handle under which it is lent, or 0
	submitting        sync.Mutex     // these two only detect calls that overlap
	waiting           sync.Mutex
	timings           []timing
}

type timing struct {
	asked, measured *hal.Timing
	after           uint64 // the last signal before it
}

// NewStream implements [hal.Device].
func (d *Device) NewStream(options hal.StreamOptions) (hal.Stream, error) {
	if err := d.enterWithRoom(NewStream); err != nil {
		return nil, err
	}
	inner, err := d.host.NewStream(options)
	s := &stream{inner: inner, rose: make(chan struct{}, 1)}
	s.open(d)
	return s, err
}

func (s *stream) Submit(ops []hal.Op) (n int, err error) {
	must(s.submitting.TryLock(), "Submit overlaps Submit or Resolve")
	defer s.submitting.Unlock()
	var batch []hal.Op
	for err = s.device.loss(); err == nil && n < len(ops) && s.unstarted.Load() < int64(s.device.options.Depth); n++ {
		must(!s.released.Load(), "a closed stream is given work")
		if err = s.admit(&ops[n]); err != nil {
			break
		}
		if ops[n].Verb != hal.VerbReplay {
			batch = s.add(batch, ops[n])
			continue
		}
		r := ops[n].Replay.(*recording)
		for _, op := range r.shuffled() {
			batch = s.add(batch, op, &r.object)
		}
	}
	s.device.largest.Store(max(s.device.largest.Load(), int64(n)))
	s.run(batch)
	return n, err
}

func (s *stream) run(ops []hal.Op) {
	s.feeding.Lock()
	defer s.feeding.Unlock()
	_, _ = s.inner.Submit(ops) // the host takes everything
}

func (s *stream) add(batch []hal.Op, op hal.Op, uses ...*object) []hal.Op {
	s.unstarted.Add(1)
	g := &guard{stream: s, uses: uses}
	return append(s.translate(batch, op, g), hal.Op{Guard: (*ending)(g)})
}

func (s *stream) admit(op *hal.Op) error {
	must(s.lentAs.Load() == 0 || op.Verb == hal.VerbSignal, "a stream that is lent is given work")
	switch {
	case op.Verb == hal.VerbLibrary:
		return s.device.enter(Signal)
	case op.Verb == hal.VerbReplay:
		return s.device.enter(Operation)
	case op.Verb > hal.VerbSignal:
		return hal.UnknownVerb(op.Verb)
	case op.Verb == hal.VerbSignal:
		return s.device.enter(Signal)
	case op.Verb == hal.VerbWait && s.device.options.RefusesWaits:
		s.device.lose(ErrInjected) // so that its streams may be closed
		return fmt.Errorf("%w: the wait is refused", ErrInjected)
	case op.Verb == hal.VerbWait:
		return s.device.enter(Signal)
	case op.Verb == hal.VerbLaunch && op.Launch.Kernel.Info().Symbol == s.device.options.Refuses:
		return fmt.Errorf("%w: the launch is refused", ErrInjected)
	case op.Verb == hal.VerbLaunch:
		return s.device.enterWithRoom(Operation)
	}
	return s.device.enter(Operation)
}

// translate appends what the host's stream does for op.
func (s *stream) translate(batch []hal.Op, op hal.Op, g *guard) []hal.Op {
	must(op.Guard == nil, "a GPU is given a guard")
	if op.Guard = g; op.Timing != nil {
		s.timings = append(s.timings, timing{op.Timing, new(hal.Timing), s.accepted.Load()})
		op.Timing = s.timings[len(s.timings)-1].measured
	}
	switch op.Verb {
	case hal.VerbLaunch:
		l, k := *op.Launch, op.Launch.Kernel.(*kernel)
		l.Kernel, l.Args, g.uses = k.Kernel, slices.Clone(l.Args), append(g.uses, &k.module.object)
		for i := range l.Args {
			l.Args[i].Region, l.Args[i].Value = g.reveal(l.Args[i].Region), slices.Clone(l.Args[i].Value)
		}
		op.Launch = &l
	case hal.VerbCopy:
		c := *op.Copy
		if _, plain := c.Src.Memory.(hal.Slice); plain { // an eager device reads it as early as it may
			c.Src = hal.Slice(slices.Clone(c.Src.Bytes())).Region()
		}
		op.Copy = &hal.Copy{Dst: g.reveal(c.Dst), Src: g.reveal(c.Src), Rect: c.Rect}
	case hal.VerbFill:
		must(len(op.Fill.Pattern) <= s.device.info.MaxFillPattern, "a fill's pattern is too long")
		op.Fill = &hal.Fill{Dst: g.reveal(op.Fill.Dst), Pattern: op.Fill.Pattern}
	case hal.VerbLibrary:
		op.Verb = hal.VerbNop
	case hal.VerbWait:
		other := op.Other.(*stream)
		must(other != s && other.device == s.device, "a stream waits for itself, or for another device")
		must(other.accepted.Load() >= op.Point, "a stream waits for a point that is not submitted")
		g.uses = append(g.uses, &other.object)
		return append(batch, hal.Op{Verb: hal.VerbWait, Other: other.inner, Point: op.Point}, hal.Op{Guard: g})
	case hal.VerbSignal:
		must(s.accepted.Swap(op.Point) < op.Point, "a signal does not rise")
		g.signal = op.Point
		return append(batch, hal.Op{Guard: g}, hal.Op{Verb: hal.VerbSignal, Point: op.Point})
	}
	return append(batch, op)
}

// guard is one operation's turn on the device.
type guard struct {
	stream *stream
	uses   []*object
	signal uint64
}

// reveal returns r as the host device knows it.
func (g *guard) reveal(r hal.Region) hal.Region {
	switch m := r.Memory.(type) {
	case *memory:
		must(m.device == g.stream.device, "an operation uses another device's memory")
		r.Memory, g.uses = m.inner, append(g.uses, &m.object)
	case hal.Slice:
		must(g.stream.device.options.Access != hal.HostStaged, "a staged device is given a slice")
	}
	return r
}

func (g *guard) Begin() bool {
	s, d := g.stream, g.stream.device
	d.running.RLock()
	s.unstarted.Add(-1)
	freed := slices.ContainsFunc(g.uses, func(o *object) bool { return o.released.Load() })
	if d.inject(Execute) != nil || d.lost.Load() != nil {
		return false
	}
	must(!freed, "memory, a module or a stream is freed before an operation that uses it")
	if g.signal != 0 {
		s.reached.Store(g.signal)
		select {
		case s.rose <- struct{}{}:
		default:
		}
	}
	return true
}

func (g *guard) Fail(err error) { g.stream.device.lose(err) }

// ending follows a guard's operation on the host's stream.
type ending guard

func (e *ending) Begin() bool {
	e.stream.device.running.RUnlock()
	return false
}

func (*ending) Fail(error) {}

func (s *stream) Reached() uint64 { return s.reached.Load() }

func (s *stream) Wait(point uint64) error {
	must(s.waiting.TryLock(), "two Waits overlap")
	defer s.waiting.Unlock()
	must(s.accepted.Load() >= point, "Wait is for a point that is not submitted")
	err := s.device.enter(Wait)
	for err == nil && s.Reached() < point {
		select {
		case <-s.rose:
		case <-s.device.broken:
			err = s.device.loss()
		}
	}
	return err
}

func (s *stream) Resolve(t *hal.Timing) error {
	must(s.submitting.TryLock(), "Resolve overlaps Submit or Resolve")
	defer s.submitting.Unlock()
	must(len(s.timings) > 0 && s.timings[0].asked == t, "times are resolved out of order")
	must(s.Reached() > s.timings[0].after, "times are resolved before a later signal is reached")
	*t, s.timings = *s.timings[0].measured, s.timings[1:]
	return s.device.enter(Resolve)
}

func (s *stream) Close() error {
	must(s.unstarted.Load() == 0 || s.device.loss() != nil, "a stream is closed with work on it")
	return s.release()
}
