package cmdstate

import "github.com/gpuq-go/gpuq/internal/sys/prefetch"

// SpansPerCommand is room for what ListMemory adds for a launch.
const SpansPerCommand = 5

// ListMemory returns l with what the queue reads and writes of n. The caller holds n's claim, or its queue's lock.
func (n *Node) ListMemory(l prefetch.List) prefetch.List {
	l = prefetch.Add(l, prefetch.One(n))
	if n.Action == nil {
		return l
	}
	return n.Action.ListMemory(l)
}

// ListMemory implements [Action].
func (b *Base) ListMemory(l prefetch.List) prefetch.List {
	return prefetch.Add(prefetch.Add(l, prefetch.One(b)), b.resources.Uses)
}

// Prefetch loads what starting or ending some commands touches, under their queue's lock. Each pass follows the pointers that the
// one before it has asked for. The last pass builds its list in room, which it returns for the next call.
func Prefetch(nodes []*Node, room prefetch.List) prefetch.List {
	for _, n := range nodes {
		prefetch.ToWrite(prefetch.One(n))
	}
	for _, n := range nodes {
		if n.Action != nil {
			prefetch.ToRead(prefetch.One(n.Action.Resources()))
		}
	}
	room = room[:0]
	for _, n := range nodes {
		if n.Action != nil {
			room = n.Action.ListMemory(room)
		}
	}
	room.Fetch()
	return room
}
