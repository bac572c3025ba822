package cuda

import (
	"bytes"
	"encoding/binary"
	"unsafe"

	"github.com/gpuq-go/gpuq/internal/hal"
	"github.com/gpuq-go/gpuq/internal/sys/dynlib"
)

// launchParams is a launch as the driver takes it. It points into itself by plain addresses, so it must be on the
// heap, where Go moves nothing. It is reused, so that a launch allocates nothing. It holds no Go pointer, so
// that the collector need not read the thousands that cached graphs have.
type launchParams struct {
	node  kernelNodeParams
	size  int        // how many words the arguments take: the address of each, and then each padded to whole words
	room  [16]uint64 // those words, if they fit
	spill int        // otherwise their place in the owner's spills, from 1
}

// spills has the words of those launchParams of one graph or stream that lack room.
type spills [][]uint64

func (p *launchParams) words(s *spills) []uint64 {
	if p.size <= len(p.room) {
		return p.room[:p.size]
	}
	if p.spill == 0 {
		*s = append(*s, nil)
		p.spill = len(*s)
	}
	words := &(*s)[p.spill-1]
	if cap(*words) < p.size {
		*words = make([]uint64, p.size)
	}
	return (*words)[:p.size]
}

// pack copies l's geometry and arguments, and reports whether they differ from those that it held.
func (p *launchParams) pack(l *hal.Launch, function uintptr, s *spills) (changed bool) {
	n, args := &p.node, l.Args
	if n.function != function || n.grid != l.Groups || n.block != l.Local || n.sharedBytes != l.SharedBytes {
		n.function, n.grid, n.block, n.sharedBytes, changed = function, l.Groups, l.Local, l.SharedBytes, true
	}
	size := len(args)
	for i := range args {
		size += wordsOf(&args[i])
	}
	changed, p.size = changed || size != p.size, size
	words, at := p.words(s), len(args)
	n.kernelParams = addressOf(unsafe.SliceData(words))
	for i := range args {
		arg, word := &args[i], &words[at]
		words[i], at = uint64(addressOf(word)), at+wordsOf(arg)
		var value uint64
		switch {
		case arg.Kind.IsAddress():
			value = arg.Region.Address()
		case len(arg.Value) == 4: // most values are, and comparing and copying them as bytes takes two calls
			value = uint64(binary.LittleEndian.Uint32(arg.Value))
		case len(arg.Value) == 8:
			value = binary.LittleEndian.Uint64(arg.Value)
		default:
			held := unsafe.Slice((*byte)(unsafe.Pointer(word)), len(arg.Value))
			changed = changed || !bytes.Equal(held, arg.Value)
			copy(held, arg.Value)
			continue
		}
		changed, *word = changed || *word != value, value
	}
	return changed
}

// wordsOf returns how many words an argument is padded to.
func wordsOf(arg *hal.Arg) int { return max(1, (len(arg.Value)+7)/8) }

// addressOf turns a pointer into an argument for the driver. The caller keeps *p alive, and off the stack.
func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// noteLaunch is called before k is put on the stream. Held kernels need none, since they neither print nor poll, and a
// recording knows for itself.
func (s *stream) noteLaunch(k *kernel) {
	s.output.pending = s.output.pending || k.module.prints
	if !k.info.Footprint.NeverWaits {
		s.notePolling()
	}
}

func (s *stream) launch(l *hal.Launch) error {
	k := l.Kernel.(*kernel)
	s.params.pack(l, k.function, &s.spills)
	s.noteLaunch(k)
	if l.Cooperative {
		return s.launchPacked(cu.launchCooperativeKernel, &s.params.node)
	}
	return s.launchPacked(cu.launchKernel, &s.params.node)
}

func (s *stream) launchPacked(f dynlib.Func, p *kernelNodeParams) error {
	return s.call(f, p.function, uintptr(p.grid[0]), uintptr(p.grid[1]), uintptr(p.grid[2]),
		uintptr(p.block[0]), uintptr(p.block[1]), uintptr(p.block[2]), uintptr(p.sharedBytes), s.handle, p.kernelParams, 0)
}
