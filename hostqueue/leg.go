package hostqueue

import (
	"slices"
	"sync"

	"github.com/gpuq-go/gpuq/internal/core/cmdstate"
	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/prefetch"
)

// leg is the end of one loan, some launches, and the start of the next loan.
type leg struct {
	from, to *loan
	nodes    []*cmdstate.Node // the launches, and then the next loan's
	ops      []hal.Op         // a VerbLibrary, one for each launch, and perhaps a Signal
	taken    int              // by the stream
	touched  prefetch.List    // what running it reads and writes, besides the leg itself

	opRoom      [3]hal.Op
	nodeRoom    [2]*cmdstate.Node
	touchedRoom [2 * cmdstate.SpansPerCommand]prefetch.Span
}

// Legs and loans would otherwise be most of what a loop of loans leaves for the collector, each run of which holds up the borrower
// for about a millisecond.
var (
	spareLegs  = sync.Pool{New: func() any { return new(leg) }}
	spareLoans = sync.Pool{New: func() any { return new(loan) }}
)

// recycle is for a leg that has run whole. The loan that it has ended is still in use if it began the series, or if the user's
// function has kept it as its context.
func (l *leg) recycle() {
	if ended := l.from; ended.node.Joint && ended != ended.ahead.first {
		*ended = loan{}
		spareLoans.Put(ended)
	}
	*l = leg{}
	spareLegs.Put(l)
}

// lowerLeg returns nil unless plain launches and a plain loan follow. A launch may be lowered again if it is not used.
func (s *scheduler) lowerLeg(from *loan) *leg {
	isPlain := func(n *cmdstate.Node) bool {
		return n != nil && n.Seq == n.Prev.Seq+1 && n.Epoch == from.node.Epoch && len(n.Deps) == 0 && n.Profile == nil && !isObserved(n)
	}
	end, launches := from.node.Next, 0
	for ; isPlain(end) && end.Kind == cmdstate.Launch && launches < minBatch; end = end.Next {
		launches++
	}
	if !isPlain(end) || end.Route != cmdstate.Lends {
		return nil
	}
	next := spareLegs.Get().(*leg)
	next.from = from
	next.ops, next.nodes = append(next.opRoom[:0], hal.Op{Verb: hal.VerbLibrary}), next.nodeRoom[:0]
	for n := from.node.Next; n != end; n = n.Next {
		if n.Route != cmdstate.OnDevice || !n.Action.Resources().Bind() {
			return nil
		}
		ops, route := n.Action.Lower(&s.target, next.ops, false)
		if route != cmdstate.OnDevice || len(ops) != len(next.ops)+1 {
			return nil
		}
		next.ops, next.nodes = ops, append(next.nodes, n)
	}
	if !end.Action.Resources().Bind() {
		return nil
	}
	next.to, next.nodes = s.newLoan(end, from.stream), append(next.nodes, end)
	next.to.ahead = from.ahead
	next.listTouched()
	return next
}

func (l *leg) listTouched() {
	l.touched = prefetch.Add(l.touchedRoom[:0], prefetch.One(l.to))
	for i := 1; i < len(l.ops); i++ {
		l.touched = prefetch.Add(l.touched, prefetch.One(&l.nodes[i-1].Event))
		if launch := l.ops[i].Launch; launch != nil {
			l.touched = listLaunch(l.touched, launch)
		}
	}
	l.touched = l.to.node.ListMemory(l.touched)
}

// listLaunch adds what a back end reads of a launch. The values of its arguments lie together, so the first stands for them.
func listLaunch(list prefetch.List, l *hal.Launch) prefetch.List {
	list = prefetch.Add(prefetch.Add(list, prefetch.One(l)), l.Args)
	for i := range l.Args {
		if value := l.Args[i].Value; value != nil {
			return prefetch.Add(list, value)
		}
	}
	return list
}

func (l *leg) hasListeners() bool {
	return l.from.node.Event.Interest() != 0 || slices.ContainsFunc(l.nodes, func(n *cmdstate.Node) bool { return n.Event.Interest() != 0 })
}
