// Package prefetch brings memory that another core has written into this core's cache, ahead of its use. Loads that miss
// the cache one after another take many times as long as the same ones side by side.
package prefetch

import "unsafe"

const lineBytes = 64

// Span is the addresses from start up to end. It keeps no object alive, since a prefetch of any address is harmless.
type Span struct{ start, end uintptr }

func spanOf[T any](s []T) Span {
	start := uintptr(unsafe.Pointer(unsafe.SliceData(s)))
	if len(s) == 0 {
		return Span{}
	}
	return Span{start &^ (lineBytes - 1), start + uintptr(len(s))*unsafe.Sizeof(s[0])}
}

// ToWrite starts to load the elements of s, and takes them from other cores' caches. It does not wait for them.
func ToWrite[T any](s []T) { toWrite(spanOf(s)) }

// ToRead is ToWrite that leaves other cores their copies.
func ToRead[T any](s []T) { toRead(spanOf(s)) }

// One returns *p as a slice, without touching it.
func One[T any](p *T) []T { return unsafe.Slice(p, 1) }

// List is memory that one core notes while it has it at hand, for another to fetch.
type List []Span

// Add returns l with the elements of s.
func Add[T any](l List, s []T) List {
	if len(s) == 0 {
		return l
	}
	return append(l, spanOf(s))
}

// Fetch is ToWrite for all that l lists.
func (l List) Fetch() {
	for _, s := range l {
		toWrite(s)
	}
}
