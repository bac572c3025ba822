package prefetch

import (
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

var memory [64 * lineBytes]byte

func TestAListHasEachLineThatAnObjectTouches(t *testing.T) {
	aligned := memory[-uintptr(unsafe.Pointer(&memory))%lineBytes:]
	first := uintptr(unsafe.Pointer(&aligned[0]))
	l := Add(nil, aligned[1:1])
	l = Add(l, aligned[lineBytes-1:lineBytes+1])
	l = Add(l, One((*[lineBytes]byte)(aligned[4*lineBytes:])))
	assert.Equal(t, List{{first, first + lineBytes + 1}, {first + 4*lineBytes, first + 5*lineBytes}}, l)
}

func TestAnAddressThatIsNotMappedDoesNoHarm(t *testing.T) {
	unmapped := Span{0, 4 * lineBytes}
	assert.NotPanics(t, List{unmapped}.Fetch)
	assert.NotPanics(t, func() { toRead(unmapped) })
}
