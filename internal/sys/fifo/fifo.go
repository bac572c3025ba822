// Package fifo is a first-in, first-out list whose contents are one slice, and which reuses its storage.
package fifo

// keptCapacity bounds what an empty list holds on to after a burst.
const keptCapacity = 8192

// List is a queue of items. Its zero value is empty, and ready to use.
type List[T any] struct {
	items []T
	head  int // how many of items have been dropped
}

// Len returns the number of items.
func (l *List[T]) Len() int { return len(l.items) - l.head }

// Items returns the items, oldest first. They may be changed in place until the next Push or Drop.
func (l *List[T]) Items() []T { return l.items[l.head:] }

// Room returns the storage that the next n items will take, as far as the list has it already.
func (l *List[T]) Room(n int) []T { return l.items[len(l.items):min(len(l.items)+n, cap(l.items))] }

// Push appends an item.
func (l *List[T]) Push(item T) {
	switch {
	case len(l.items) < cap(l.items):
	case l.head > len(l.items)/2: // most of the storage is free, so move the items to its start
		n := copy(l.items, l.items[l.head:])
		clear(l.items[n:])
		l.items, l.head = l.items[:n], 0
	default: // append would grow a long list by only a quarter, and so copy it five times over
		l.items, l.head = append(make([]T, 0, 2*len(l.items)), l.Items()...), 0
	}
	l.items = append(l.items, item)
}

// Drop removes the n oldest items.
func (l *List[T]) Drop(n int) {
	clear(l.items[l.head : l.head+n])
	l.advance(n)
}

func (l *List[T]) advance(n int) {
	l.head += n
	if l.head < len(l.items) {
		return
	}
	l.items, l.head = l.items[:0], 0
	if cap(l.items) > keptCapacity {
		l.items = nil
	}
}

// Pop removes and returns the oldest item. It is quicker than Drop(1).
func (l *List[T]) Pop() T {
	var zero T
	item := l.items[l.head]
	l.items[l.head] = zero
	l.advance(1)
	return item
}

// Truncate removes all but the n oldest items.
func (l *List[T]) Truncate(n int) {
	clear(l.items[l.head+n:])
	l.items = l.items[:l.head+n]
}
