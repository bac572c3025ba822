package hip

import (
	"maps"
	"reflect"
	"slices"
	"sort"
	"sync"

	"github.com/gpuq-go/gpuq/platform"
)

// allocations holds what this package allocated or registered, until it is freed.
var allocations = allocationTable{onDevice: map[platform.AnyBuffer]*primary{}}

type allocationTable struct {
	mu       sync.RWMutex
	onDevice map[platform.AnyBuffer]*primary // what Free takes
	onHost   []hostRange                     // disjoint, by address
}

// hostRange is memory that a slice can point into and that is not pageable.
type hostRange struct {
	start, end uintptr
	kind       hostKind
	primary    *primary
	buffer     platform.AnyBuffer
	bytes      *platform.Buffer[byte]
}

// hold keeps memory that the host sees. Commands keep their buffers, but a host function does not keep its slices.
type hold func()

func (h hold) release() {
	if h != nil {
		h()
	}
}

// retain returns nil for Go's own memory, and for a buffer that the user has closed.
func (r hostRange) retain() (h hold) {
	if r.kind != registeredHost {
		h, _ = r.bytes.Retain()
	}
	return h
}

type hostKind uint8

const (
	pinnedHost hostKind = iota + 1
	registeredHost
	managedHost
)

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }

func boundsOf[T any](host []T) (start, end uintptr) {
	if len(host) > 0 {
		start = reflect.ValueOf(&host[0]).Pointer()
	}
	return start, start + uintptr(len(host)*sizeOf[T]())
}

// overlapping returns the index of the first range that ends after start, and whether it begins before end.
func (t *allocationTable) overlapping(start, end uintptr) (int, bool) {
	i := sort.Search(len(t.onHost), func(i int) bool { return t.onHost[i].end > start })
	return i, i < len(t.onHost) && t.onHost[i].start < end
}

// rangeOf returns the first range that host overlaps, if any, and whether that holds all of it.
func rangeOf[T any](host []T) (r hostRange, inside bool) {
	start, end := boundsOf(host)
	allocations.mu.RLock()
	defer allocations.mu.RUnlock()
	if i, ok := allocations.overlapping(start, end); ok {
		r = allocations.onHost[i]
	}
	return r, r.kind != 0 && r.start <= start && end <= r.end
}

func addHostRange[T any](p *primary, kind hostKind, buffer *platform.Buffer[T]) error {
	bytes, err := platform.Cast[byte](buffer)
	if err != nil || buffer.Len() == 0 {
		return err
	}
	start, end := boundsOf(buffer.Host())
	allocations.mu.Lock()
	defer allocations.mu.Unlock()
	i, _ := allocations.overlapping(start, end)
	allocations.onHost = slices.Insert(allocations.onHost, i, hostRange{start, end, kind, p, buffer, bytes})
	return nil
}

// takeHostRange removes the range of this kind that begins at start. It retains it first, or a reset might miss it.
func (t *allocationTable) takeHostRange(start uintptr, kind hostKind) (r hostRange, h hold) {
	t.mu.Lock()
	defer t.mu.Unlock()
	i, ok := t.overlapping(start, start+1)
	if !ok || t.onHost[i].start != start || t.onHost[i].kind != kind {
		return r, nil
	}
	r = t.onHost[i]
	t.onHost = slices.Delete(t.onHost, i, i+1)
	return r, r.retain()
}

func (t *allocationTable) add(p *primary, buffer platform.AnyBuffer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.onDevice[buffer] = p
}

// take removes what Free takes, and returns its owner.
func (t *allocationTable) take(buffer platform.AnyBuffer) (*primary, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	p, ok := t.onDevice[buffer]
	if !ok {
		return nil, ErrorInvalidValue.because("the buffer is freed already, is a view, or did not come from a Malloc")
	}
	delete(t.onDevice, buffer)
	return p, nil
}

// forget removes p's allocations, and retains the host's memory among them.
func (t *allocationTable) forget(p *primary) (holds []hold) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.onDevice, func(_ platform.AnyBuffer, owner *primary) bool { return owner == p })
	t.onHost = slices.DeleteFunc(t.onHost, func(r hostRange) bool {
		if r.primary == p {
			holds = append(holds, r.retain())
		}
		return r.primary == p
	})
	return holds
}
